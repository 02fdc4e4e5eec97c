/* SPDX-License-Identifier: MIT */
/* What gputap top shows. */
#ifndef GPUTAP_TOP_SCREEN_H
#define GPUTAP_TOP_SCREEN_H

#include "output/live/interval-stats.h"
#include "util/live/frontend.h"

/* The smallest terminal. */
#define TOP_COLUMNS 60
#define TOP_LINES 10

struct top {
	struct stats_table table;
	uint64_t interval_from_ns;
	uint64_t interval_ns; /* the length of the interval that is shown; 0 before the first */
	char *message; /* the latest warning or notice, which the last line shows for a while */
	uint64_t message_ns;
	char *log_advice; /* how to give a process a log */
	bool shows_all; /* every metric, and more rows, in place of the short view */
	int first_row; /* drawing keeps it in range */
	int next_gpu_row; /* where the GPU after the first in view begins, or 0 */
};

bool top_fits(void);
/* The rows between the title and the last line. */
int top_body_rows(void);
void top_draw(struct top *top, const struct frontend *frontend);

#endif /* GPUTAP_TOP_SCREEN_H */
