// SPDX-License-Identifier: MIT
/* Value, unit and name, as perf stat has them. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/totals-format.h"
#include "util/alloc.h"
#include "util/quantity.h"
#include "util/text.h"

#define DEFAULT_COLUMNS 80
#define VALUE_COLUMNS 18
#define UNIT_COLUMNS 8
#define NAME_COLUMN (VALUE_COLUMNS + 1 + UNIT_COLUMNS + 1)

static char *real_text(double value)
{
	double size = fabs(value);
	uint64_t hundredths;

	/* What is not 0 must not be rounded to it. */
	if (size >= 1e12 || (size > 0 && size < 0.01))
		return xasprintf("%.3g", value);
	hundredths = (uint64_t)(size * 100 + 0.5);
	return xasprintf("%s%s.%02" PRIu64, value < 0 ? "-" : "",
			 format_count(hundredths / 100).text, hundredths % 100);
}

char *total_text(const struct total *total)
{
	if (total_state(total) != TOTAL_MEASURED)
		return xasprintf("<%s>", total_state_name(total_state(total)));
	if (total->type == GPUTAP_VALUE_DOUBLE)
		return real_text(total->value.f64);
	return xasprintf("%s", format_count(total->value.u64).text);
}

/* A unit that is a phrase follows the name, and what passes the margin goes on the next line. */
static void print_row(FILE *file, const struct total *total)
{
	char *value = total_text(total), *name = text_escape(total->name);
	char *unit = text_escape(total->unit ?: "");
	const int width = screen_columns(file, DEFAULT_COLUMNS);
	bool phrase = strlen(unit) > UNIT_COLUMNS;
	int length = (int)strlen(name), column;

	column = fprintf(file, "%*s %-*s", VALUE_COLUMNS, value, UNIT_COLUMNS, phrase ? "" : unit);
	if (column + 1 + length > width)
		column = fprintf(file, "\n%*s", MAX(width - 1 - length, 0), "") - 1;
	column += fprintf(file, " %s", name);
	if (phrase && column + strlen("  # ") + strlen(unit) > (size_t)width)
		fprintf(file, "\n%*s", NAME_COLUMN, "");
	if (phrase)
		fprintf(file, "  # %s", unit);
	/* Rounded down, since a counter that shared must not show 100%. */
	if (total->running)
		fprintf(file, "  (%.2f%%)", (double)(unsigned int)(total->running * 100) / 100);
	fputc('\n', file);
	free(unit);
	free(name);
	free(value);
}

static void print_block(const struct totals *totals, const struct totals_place *place,
			const struct total *values, size_t count)
{
	char *name = totals_place_name(totals, place), label[32] = "";
	size_t i;

	if (totals->columns & TOTALS_TIME)
		snprintf(label, sizeof(label), "%.3f s: ", (double)place->time_ns / NSEC_PER_SEC);
	if (totals->blocks)
		fputc('\n', totals->file);
	print_wrapped(totals->file, label, name);
	fputc('\n', totals->file);
	for (i = 0; i < count; i++)
		print_row(totals->file, &values[i]);
	free(name);
}

static void print_count(FILE *file, uint64_t count, const char *what)
{
	fprintf(file, "%*s %s\n", VALUE_COLUMNS, format_count(count).text, what);
}

static void print_end(const struct totals *totals, const struct totals_summary *summary)
{
	uint64_t reports = summary->hardware_overflows - summary->lost_buffers;
	FILE *file = totals->file;

	if (totals->blocks)
		fputc('\n', file);
	if (!summary->counters_only)
		print_count(file, summary->records,
			    summary->truncated ? "reports (truncated)" : "reports");
	else if (summary->truncated)
		fprintf(file, "%*s\n", VALUE_COLUMNS, "(truncated)");
	if (summary->lost_records)
		print_count(file, summary->lost_records, "reports that the reader missed");
	if (reports)
		print_count(file, reports, "reports that the hardware dropped");
	if (summary->lost_buffers)
		print_count(file, summary->lost_buffers, "buffers that the hardware lost");
	if (summary->duration_ns)
		fprintf(file, "%*.3f seconds elapsed\n", VALUE_COLUMNS,
			(double)summary->duration_ns / NSEC_PER_SEC);
}

const struct totals_printer totals_table = {
	.name = "table",
	.block = print_block,
	.end = print_end,
};
