// SPDX-License-Identifier: MIT
/* Words the code of each row, and divides the width between file names and kernel names. */
#include <inttypes.h>
#include <limits.h>

#include "base/util.h"
#include "output/captions.h"
#include "output/report/code-column.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/text.h"

/* Enough for GPUTAP_SOURCE_STRING, and for the start and the end of a name. */
#define MIN_LABEL_WIDTH 15
/* The longest name that Linux gives a process. */
#define COMMAND_WIDTH 15

char *process_cell(const struct gputap_breakdown_row *row)
{
	char *command, *text;

	if (!row->process)
		return xstrdup(row->has_several_processes ? GPUTAP_SEVERAL_NAME :
							    GPUTAP_UNKNOWN_NAME);
	command = text_fit(row->process->command, COMMAND_WIDTH);
	text = process_caption(command, row->process->pid);
	free(command);
	return text;
}

static const char *kernel_of(const struct gputap_breakdown_row *row)
{
	return row->kernel ?: GPUTAP_UNKNOWN_NAME;
}

void code_column_init(struct code_column *code, const struct gputap_breakdown *breakdown,
		      size_t row_count)
{
	size_t i;

	*code = (struct code_column){ .breakdown = breakdown,
				      .row_count = row_count,
				      .kernels.kind = LABEL_NAME,
				      .files.kind = LABEL_PATH };
	for (i = 0; i < row_count; i++) {
		const struct gputap_breakdown_row *row = gputap_breakdown_row(breakdown, i);

		labels_add(&code->kernels, kernel_of(row));
		if (row->file)
			labels_add(&code->files, row->file);
	}
}

static char *other_text(const struct code_column *code, const struct gputap_breakdown_row *row)
{
	char *process = process_cell(row), *text;

	if (code->with_ips && row->has_ip)
		text = xasprintf("[other] %s 0x%" PRIx64, process, row->stalls.ip);
	else
		text = xasprintf("[other] %s", process);
	free(process);
	return text;
}

/* Escaped text, to free(). */
static char *cell_text(const struct code_column *code, size_t index, bool with_kernel)
{
	const struct gputap_breakdown_row *row = gputap_breakdown_row(code->breakdown, index);
	const char *kernel = with_kernel ? labels_get(&code->kernels, kernel_of(row)) : "";
	const char *mark = code->with_marks && is_in_doubt(row) ? "[contended] " : "";
	char address[32] = "", module[16] = "";

	if (code->with_marks && row->attribution == GPUTAP_ATTRIBUTION_OTHER)
		return other_text(code, row);
	if (row->has_offset)
		snprintf(address, sizeof(address), "+0x%" PRIx64, row->offset);
	else if (code->with_ips && row->has_ip)
		snprintf(address, sizeof(address), " 0x%" PRIx64, row->stalls.ip);
	if (row->has_namesake)
		snprintf(module, sizeof(module), " [%s]", module_name(row->code->module).text);
	if (!row->file)
		return xasprintf("%s%s%s%s", mark, kernel, address, module);
	return xasprintf("%s%s:%" PRIu32 " in %s%s%s", mark, labels_get(&code->files, row->file),
			 row->line, kernel, address, module);
}

static int widest_cell(const struct code_column *code, bool with_kernel)
{
	int widest = 0;
	size_t i;

	for (i = 0; i < code->row_count; i++) {
		char *text = cell_text(code, i, with_kernel);
		const int width = text_columns(text);

		widest = MAX(widest, width);
		free(text);
	}
	return widest;
}

int code_column_fit(struct code_column *code, int width)
{
	const int kernel_width = labels_fit(&code->kernels, INT_MAX);
	const int file_width = labels_fit(&code->files, INT_MAX);
	const int whole_width = widest_cell(code, true);
	int for_names, for_files, for_kernels;

	if (whole_width <= width)
		return whole_width;

	/* Files and kernels each get half of the width for names, and what the other does not need. */
	for_names = width - (widest_cell(code, false) - file_width);
	for_files = MAX(for_names / 2, for_names - kernel_width);
	labels_fit(&code->files, MAX(for_files, MIN_LABEL_WIDTH));
	for_kernels = width - widest_cell(code, false);
	labels_fit(&code->kernels, MAX(for_kernels, MIN_LABEL_WIDTH));
	return widest_cell(code, true);
}

void code_column_fill(const struct code_column *code, struct table_column *column)
{
	size_t i;

	for (i = 0; i < code->row_count; i++)
		table_add_cell(column, cell_text(code, i, true));
}

void code_column_explain(const struct code_column *code)
{
	if (code->kernels.shortened || code->files.shortened)
		print_wrapped(stdout, "", "Names are shortened; '--format csv' has them whole.");
}

void code_column_free(struct code_column *code)
{
	labels_free(&code->kernels);
	labels_free(&code->files);
}
