/* SPDX-License-Identifier: MIT */
/* What gputap top shows. */
#ifndef GPUTAP_TOP_H
#define GPUTAP_TOP_H

#include "util/blocks.h"
#include "util/session.h"

/* The smallest terminal. */
#define TOP_COLUMNS 60
#define TOP_LINES 10

struct top {
	struct blocks blocks;
	uint64_t interval_from_ns;
	uint64_t interval_ns; /* of the one that is shown; 0 before the first */
	char *message; /* the latest */
	uint64_t message_ns;
	bool all; /* every metric, and more reasons and IPs */
	int first_row; /* drawing keeps it in range */
	int next_gpu_row; /* where the GPU after the first in view begins, or 0 */
};

bool top_fits(void);
/* The rows between the title and the last line. */
int top_body_rows(void);
void top_draw(struct top *top, const struct session *session);

#endif /* GPUTAP_TOP_H */
