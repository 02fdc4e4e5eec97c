// SPDX-License-Identifier: MIT
/* Words the first rows of a breakdown by line. The code has the width that the rest leaves. */
#include "base/util.h"
#include "output/live/hot-code.h"
#include "output/report/code-column.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/stalls.h"

static size_t limit_rows(const struct gputap_breakdown *breakdown, size_t rows)
{
	return MIN(rows, gputap_breakdown_info(breakdown)->row_count);
}

bool hot_code_has_names(const struct gputap_breakdown *breakdown, size_t rows)
{
	const struct gputap_breakdown_row *row;
	size_t i;

	for (i = 0; i < rows && (row = gputap_breakdown_row(breakdown, i)); i++)
		if (row->kernel || row->process || is_in_doubt(row))
			return true;
	return false;
}

static void add_columns(struct table *table, const struct gputap_breakdown *breakdown, size_t rows)
{
	struct table_column *share = table_add_column(table, " Share", false);
	struct table_column *leader = table_add_column(table, "Leading stall", true);
	struct table_column *process = table_add_column(table, "Process", true);
	const uint64_t samples = gputap_breakdown_info(breakdown)->samples;
	size_t i;

	process->hidden = true;
	for (i = 0; i < rows; i++) {
		const struct gputap_breakdown_row *row = gputap_breakdown_row(breakdown, i);
		const enum gputap_stall stall = leading_stall(row->stalls.count);

		table_add_cell(share, xasprintf("%.1f%%", percent(row->samples, samples)));
		table_add_cell(leader, xasprintf("%s %.0f%%", gputap_stall_name(stall),
						 percent(row->stalls.count[stall], row->samples)));
		table_add_cell(process, process_cell(row));
		/* The code of an other row is its process. */
		if (row->attribution != GPUTAP_ATTRIBUTION_OTHER &&
		    (row->process || row->has_several_processes))
			process->hidden = false;
	}
}

char *hot_code_table(const struct gputap_breakdown *breakdown, size_t rows, int columns)
{
	struct table table = {};
	struct code_column code;
	char *text = NULL;
	size_t bytes, i;
	FILE *file;

	rows = limit_rows(breakdown, rows);
	add_columns(&table, breakdown, rows);
	for (i = 0; i < table.column_count; i++)
		if (!table.columns[i].hidden)
			columns -= table.columns[i].width + TABLE_GAP;
	code_column_init(&code, breakdown, rows);
	code.with_ips = true;
	code.with_marks = true;
	code_column_fit(&code, columns);
	code_column_fill(&code, table_add_column(&table, "Code", true));

	file = xalloc(open_memstream(&text, &bytes));
	table_print(&table, file);
	xalloc_check(fclose(file));
	code_column_free(&code);
	table_free(&table);
	return text;
}

const char *hot_code_caveat(const struct gputap_breakdown *breakdown, size_t rows)
{
	const struct gputap_breakdown_row *row;
	size_t i;

	for (i = 0; i < rows && (row = gputap_breakdown_row(breakdown, i)); i++) {
		if (row->attribution == GPUTAP_ATTRIBUTION_CONTENDED)
			return "contended: another busy process may have code at the same addresses.";
		if (row->attribution == GPUTAP_ATTRIBUTION_UNKNOWN && row->kernel)
			return "gputap did not see who used the GPU, so the names go by address alone.";
	}
	return NULL;
}
