// SPDX-License-Identifier: MIT
/* The table writer. Widths count the columns of a terminal, not bytes. */
#include <assert.h>
#include <string.h>

#include "base/util.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/text.h"

/* The width of output that goes to no terminal, as into a log. */
#define DEFAULT_TABLE_WIDTH 132
#define DEFAULT_VALUE_LINE_WIDTH 80

#define VALUE_WIDTH 18
#define UNIT_WIDTH 8
#define NAME_INDENT (VALUE_WIDTH + 1 + UNIT_WIDTH + 1)

struct table_column *table_add_column(struct table *table, const char *heading, bool align_left)
{
	struct table_column *column = &table->columns[table->column_count];

	assert(table->column_count < MAX_TABLE_COLUMNS);
	table->column_count++;
	*column = (struct table_column){ .heading = heading,
					 .align_left = align_left,
					 .width = text_columns(heading) };
	return column;
}

void table_add_cell(struct table_column *column, char *text)
{
	const int width = text_columns(text);

	column->width = MAX(column->width, width);
	xalloc_check(vector_append(&column->cells, text, strlen(text) + 1, 1));
	free(text);
}

void table_clear_column(struct table_column *column)
{
	vector_free(&column->cells);
	column->width = text_columns(column->heading);
}

int table_spare_width(const struct table *table, FILE *file)
{
	int spare = screen_columns(file, DEFAULT_TABLE_WIDTH) + TABLE_GAP;
	size_t i;

	for (i = 0; i < table->column_count; i++)
		if (!table->columns[i].hidden)
			spare -= table->columns[i].width + TABLE_GAP;
	return spare;
}

/* Prints one of @texts in each column. */
static void print_line(const struct table *table, const char *const *texts, FILE *file)
{
	/* Spaces are printed only before the next text, so that no line ends in them. */
	int spaces = 0;
	size_t i;

	for (i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];
		int padding;

		if (column->hidden)
			continue;
		padding = column->width - text_columns(texts[i]);
		for (spaces += column->align_left ? 0 : padding; spaces > 0; spaces--)
			fputc_unlocked(' ', file);
		fputs_unlocked(texts[i], file);
		spaces = TABLE_GAP + (column->align_left ? padding : 0);
	}
	fputc_unlocked('\n', file);
}

void table_print(const struct table *table, FILE *file)
{
	const char *texts[MAX_TABLE_COLUMNS] = {};
	size_t offsets[MAX_TABLE_COLUMNS] = {}; /* of each column's next cell */
	size_t i;

	for (i = 0; i < table->column_count; i++)
		texts[i] = table->columns[i].heading;
	print_line(table, texts, file);
	while (offsets[0] < vector_count(&table->columns[0].cells)) {
		for (i = 0; i < table->column_count; i++) {
			texts[i] = vector_at(&table->columns[i].cells, offsets[i]) ?: "";
			offsets[i] += strlen(texts[i]) + 1;
		}
		print_line(table, texts, file);
	}
}

void table_free(struct table *table)
{
	while (table->column_count)
		table_clear_column(&table->columns[--table->column_count]);
}

void table_print_value(FILE *file, const char *value, const char *unit, const char *name,
		       const char *note)
{
	const int width = screen_columns(file, DEFAULT_VALUE_LINE_WIDTH);
	char *safe_name = text_escape(name), *safe_unit = text_escape(unit ?: "");
	const int name_length = (int)strlen(safe_name);
	/* A unit that is too long for its column follows the name, as a comment. */
	const bool unit_follows = strlen(safe_unit) > UNIT_WIDTH;
	int column;

	column = fprintf(file, "%*s %-*s", VALUE_WIDTH, value, UNIT_WIDTH,
			 unit_follows ? "" : safe_unit);
	if (column + 1 + name_length > width)
		column = fprintf(file, "\n%*s", MAX(width - 1 - name_length, 0), "") - 1;
	column += fprintf(file, " %s", safe_name);
	if (unit_follows && column + strlen("  # ") + strlen(safe_unit) > (size_t)width)
		fprintf(file, "\n%*s", NAME_INDENT, "");
	if (unit_follows)
		fprintf(file, "  # %s", safe_unit);
	if (note)
		fprintf(file, "  (%s)", note);
	fputc('\n', file);
	free(safe_unit);
	free(safe_name);
}

void table_print_summary(FILE *file, const char *value, const char *text)
{
	fprintf(file, "%*s%s%s\n", VALUE_WIDTH, value, *text ? " " : "", text);
}
