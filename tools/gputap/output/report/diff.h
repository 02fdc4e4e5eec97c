/* SPDX-License-Identifier: MIT */
/* The views of gputap diff. Each prints to standard output. */
#ifndef GPUTAP_OUTPUT_REPORT_DIFF_H
#define GPUTAP_OUTPUT_REPORT_DIFF_H

#include <gputap-capture.h>

#include "output/writer.h"

#define DIFF_TABLE_ROWS 20

struct diff {
	const struct gputap_profile_info *before, *after;
	const struct gputap_comparison *kernels;
	const struct gputap_breakdown *lines; /* NULL if only kernels are wanted */
};

/* diff.c. A NULL @format is a table. */
void diff_print(const struct diff *diff, const struct writer_format *format);
/* "+12.5%", "new" or "gone", to free(). */
char *change_text(double before, double after);

/* diff-kernels.c. The list has that @name in the writer's open object. */
void diff_print_kernels(const struct gputap_comparison *comparison);
void diff_write_kernels(const struct gputap_comparison *comparison, struct writer *writer,
			const char *name);

#endif /* GPUTAP_OUTPUT_REPORT_DIFF_H */
