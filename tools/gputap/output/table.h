/* SPDX-License-Identifier: MIT */
/* The format for people: tables with aligned columns, and lines of values as perf stat has them. */
#ifndef GPUTAP_OUTPUT_TABLE_H
#define GPUTAP_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#include "base/vector.h"

#define MAX_TABLE_COLUMNS 16
/* The space between two columns. */
#define TABLE_GAP 2

struct table_column {
	const char *heading;
	bool align_left;
	bool hidden;
	int width; /* on a terminal; it grows with each wider cell */
	struct vector cells; /* char: their texts in a row, each with its terminator */
};

/* All zeros is an empty table. Its columns can be filled in any order. */
struct table {
	struct table_column columns[MAX_TABLE_COLUMNS];
	size_t column_count;
};

struct table_column *table_add_column(struct table *table, const char *heading, bool align_left);
/* Appends a cell to @column, and takes over @text, which must be escaped already. */
void table_add_cell(struct table_column *column, char *text);
/* Removes the cells of @column, so that it can be filled again. */
void table_clear_column(struct table_column *column);
/* By how much the table could grow, and still fit the screen of @file. Negative if too wide. */
int table_spare_width(const struct table *table, FILE *file);
/* Prints the headings and rows. Each column that is not hidden must have a cell for each row. */
void table_print(const struct table *table, FILE *file);
void table_free(struct table *table);

/* Prints a line such as "  1,234 MHz  name  (note)", wrapped if need be. @note may be NULL. */
void table_print_value(FILE *file, const char *value, const char *unit, const char *name,
		       const char *note);
/* Prints a line of a summary, whose @value is aligned with those of table_print_value(). */
void table_print_summary(FILE *file, const char *value, const char *text);

#endif /* GPUTAP_OUTPUT_TABLE_H */
