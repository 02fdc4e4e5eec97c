/* SPDX-License-Identifier: MIT */
/* What the rows of a report by caller say of their CPU stacks. */
#ifndef GPUTAP_OUTPUT_REPORT_CALLERS_H
#define GPUTAP_OUTPUT_REPORT_CALLERS_H

#include "base/map.h"
#include "output/report/report.h"

/* Returns a text to free(), into which the new fields point. */
char *describe_caller(struct fields *fields, const struct gputap_breakdown_row *row);

/* The stacks of a table, numbered as they first appear. It starts as zeros. */
struct stack_legend {
	struct map numbers;
	bool has_estimate;
};

/* Escaped text to free(): the number of the row's stack, and its most telling function. */
char *caller_cell(struct stack_legend *legend, const struct gputap_breakdown_row *row);
/* What goes before the row's share: a mark if that is an estimate. */
const char *share_mark(struct stack_legend *legend, const struct gputap_breakdown_row *row);
/* Prints each stack in full, and frees @legend. */
void stack_legend_finish(struct stack_legend *legend);

#endif /* GPUTAP_OUTPUT_REPORT_CALLERS_H */
