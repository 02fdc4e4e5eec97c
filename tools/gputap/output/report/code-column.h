/* SPDX-License-Identifier: MIT */
/* The column of a table that says where a row's code is: "mix.h:8 in reduce" or "reduce+0x210". */
#ifndef GPUTAP_OUTPUT_REPORT_CODE_COLUMN_H
#define GPUTAP_OUTPUT_REPORT_CODE_COLUMN_H

#include <gputap-capture.h>

#include "output/report/labels.h"
#include "output/table.h"

struct code_column {
	const struct gputap_breakdown *breakdown;
	size_t row_count;
	struct labels kernels, files;
	bool with_ips; /* show the IP in each row that has no offset, as no other column has it */
	bool with_marks; /* mark the rows that are in doubt, and name the process of an other one */
};

/* Escaped text to free(): the row's process, or that it has several or none. */
char *process_cell(const struct gputap_breakdown_row *row);

/* The column is for the first @row_count rows of @breakdown. */
void code_column_init(struct code_column *code, const struct gputap_breakdown *breakdown,
		      size_t row_count);
/*
 * Shortens names so that each row fits in @width, and returns the width of the widest. That can be
 * more, since line numbers and offsets are never cut.
 */
int code_column_fit(struct code_column *code, int width);
/* Appends a cell for each row to @column, as they were last fitted. */
void code_column_fill(const struct code_column *code, struct table_column *column);
/* If names were shortened, prints a line that says how to see them whole. */
void code_column_explain(const struct code_column *code);
void code_column_free(struct code_column *code);

#endif /* GPUTAP_OUTPUT_REPORT_CODE_COLUMN_H */
