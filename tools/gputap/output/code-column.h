/* SPDX-License-Identifier: MIT */
/* The column of a table that says where a row's code is: "mix.h:8 in reduce" or "reduce+0x210". */
#ifndef GPUTAP_CODE_COLUMN_H
#define GPUTAP_CODE_COLUMN_H

#include "output/labels.h"
#include "util/rows.h"

/* The width of a table that goes to no terminal, as into a log. */
#define DEFAULT_TABLE_COLUMNS 132

struct code_column {
	const struct row **rows;
	size_t count;
	struct labels kernels, files;
	bool with_ips; /* for the rows with no offset, if the table has no column of IPs */
};

void code_column_init(struct code_column *column);
/* @row must outlive the column. */
void code_column_add(struct code_column *column, const struct row *row);
/*
 * Shorten names so that each row fits @columns, and return the columns of the widest. That is more
 * than @columns if they are too few, since line numbers and offsets are never cut.
 */
int code_column_fit(struct code_column *column, int columns);
/* Safe text for a row that was added; to free(). */
char *code_column_text(const struct code_column *column, const struct row *row);
/* If names were shortened, print a line that says how to see them whole. */
void code_column_explain(const struct code_column *column);
void code_column_free(struct code_column *column);

#endif /* GPUTAP_CODE_COLUMN_H */
