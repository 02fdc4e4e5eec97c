// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/code-column.h"
#include "util/alloc.h"
#include "util/text.h"

/* Enough for GPUTAP_SOURCE_STRING, and for the start and the end of a name. */
#define MIN_LABEL_COLUMNS 15

static const char *kernel_of(const struct row *row)
{
	return row->kernel ?: UNKNOWN_NAME;
}

void code_column_init(struct code_column *column)
{
	*column = (struct code_column){};
	labels_init(&column->kernels, LABEL_NAME);
	labels_init(&column->files, LABEL_PATH);
}

void code_column_add(struct code_column *column, const struct row *row)
{
	column->rows = cli_grow(column->rows, column->count, sizeof(void *));
	column->rows[column->count++] = row;
	labels_add(&column->kernels, kernel_of(row));
	if (row->file)
		labels_add(&column->files, row->file);
}

static char *text_with(const struct code_column *column, const struct row *row, const char *kernel)
{
	char offset[32] = "";

	if (row->has_offset)
		snprintf(offset, sizeof(offset), "+0x%" PRIx64, row->offset);
	else if (column->with_ips && row->has_ip)
		snprintf(offset, sizeof(offset), " 0x%" PRIx64, row->stalls.ip);
	if (!row->file)
		return xasprintf("%s%s", kernel, offset);
	return xasprintf("%s:%" PRIu32 " in %s%s", labels_get(&column->files, row->file), row->line,
			 kernel, offset);
}

char *code_column_text(const struct code_column *column, const struct row *row)
{
	return text_with(column, row, labels_get(&column->kernels, kernel_of(row)));
}

static int widest_row(const struct code_column *column, bool with_kernels)
{
	int widest = 0;
	size_t i;

	for (i = 0; i < column->count; i++) {
		char *text = with_kernels ? code_column_text(column, column->rows[i]) :
					    text_with(column, column->rows[i], "");

		widest = MAX(widest, text_columns(text));
		free(text);
	}
	return widest;
}

int code_column_fit(struct code_column *column, int columns)
{
	const int kernel_columns = labels_fit(&column->kernels, INT_MAX);
	const int file_columns = labels_fit(&column->files, INT_MAX);
	int room = widest_row(column, true);

	if (room <= columns)
		return room;

	/* Files and kernels each get half of what the numbers leave, and what the other spares. */
	room = columns - (widest_row(column, false) - file_columns);
	labels_fit(&column->files, MAX(MAX(room / 2, room - kernel_columns), MIN_LABEL_COLUMNS));
	labels_fit(&column->kernels, MAX(columns - widest_row(column, false), MIN_LABEL_COLUMNS));
	return widest_row(column, true);
}

void code_column_explain(const struct code_column *column)
{
	if (column->kernels.shortened || column->files.shortened)
		print_wrapped(stdout, "", "Names are shortened; '--format csv' has them whole.");
}

void code_column_free(struct code_column *column)
{
	labels_free(&column->kernels);
	labels_free(&column->files);
	free(column->rows);
}
