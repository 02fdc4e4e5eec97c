// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "output/format-text.h"
#include "output/totals-format.h"

static void print_header(const struct totals *totals)
{
	/* In the order of the bits of TOTALS_*. */
	static const char *const names[] = { "host", "device",	"tile",
					     "set",  "time_ns", "running_percent" };
	unsigned int i;

	fputs("metric,value,unit", totals->file);
	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (totals->columns & (1u << i))
			fprintf(totals->file, ",%s", names[i]);
	fputc('\n', totals->file);
}

static void next_cell(FILE *file, const char *text)
{
	fputc(',', file);
	format_cell(file, text);
}

static void print_place(FILE *file, unsigned int columns, const struct totals_place *place)
{
	if (columns & TOTALS_HOST)
		next_cell(file, place->host);
	if (columns & TOTALS_DEVICE)
		next_cell(file, place->device);
	if (columns & TOTALS_TILE)
		fputc(',', file);
	if ((columns & TOTALS_TILE) && place->tile != GPUTAP_TILE_UNKNOWN)
		fprintf(file, "%" PRIu32, place->tile);
	if (columns & TOTALS_SET)
		next_cell(file, place->set);
	if (columns & TOTALS_TIME)
		fprintf(file, ",%" PRIu64, place->time_ns);
}

static void print_value(FILE *file, const struct total *total)
{
	fputc(',', file);
	if (total_state(total) != TOTAL_MEASURED)
		return;
	if (total->type == GPUTAP_VALUE_DOUBLE)
		fprintf(file, "%.*g", REAL_DIGITS, total->value.f64);
	else
		fprintf(file, "%" PRIu64, total->value.u64);
}

static void print_running(FILE *file, const struct total *total)
{
	fputc(',', file);
	if (total->running)
		fprintf(file, "%.*g", REAL_DIGITS, total->running);
}

static void print_block(const struct totals *totals, const struct totals_place *place,
			const struct total *values, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		format_cell(totals->file, values[i].name);
		print_value(totals->file, &values[i]);
		next_cell(totals->file, values[i].unit);
		print_place(totals->file, totals->columns, place);
		if (totals->columns & TOTALS_RUNNING)
			print_running(totals->file, &values[i]);
		fputc('\n', totals->file);
	}
}

const struct totals_printer totals_csv = {
	.name = "csv",
	.begin = print_header,
	.block = print_block,
};
