// SPDX-License-Identifier: MIT
/* The rows come first, since a live run knows its summary only at the end. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "output/format-text.h"
#include "output/totals-format.h"
#include "util/alloc.h"
#include "util/text.h"

static int indent(const struct totals *totals)
{
	return totals->nested ? 4 : 2;
}

static void print_begin(const struct totals *totals)
{
	fprintf(totals->file, "{\n%*s\"version\": %d", indent(totals), "", REPORT_VERSION);
	format_array_begin(totals->file, indent(totals), "rows");
}

static json_t *value_of(const struct total *total)
{
	if (total_state(total) != TOTAL_MEASURED)
		return json_null();
	return total->type == GPUTAP_VALUE_DOUBLE ? json_real(total->value.f64) :
						    format_number(total->value.u64);
}

static void print_block(const struct totals *totals, const struct totals_place *place,
			const struct total *values, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		json_t *row = xalloc(json_object());

		format_set(row, "metric", text_to_json(values[i].name));
		format_set(row, "value", value_of(&values[i]));
		format_set(row, "unit", format_string(values[i].unit));
		format_set(row, "state", json_string(total_state_name(total_state(&values[i]))));
		format_set_place(row, place->host, place->device, place->tile);
		format_set(row, "set", format_string(place->set));
		if (totals->columns & TOTALS_TIME)
			format_set(row, "time_ns", format_number(place->time_ns));
		if (values[i].running)
			format_set(row, "running_percent", json_real(values[i].running));
		format_array_element(totals->file, indent(totals), totals->rows + i, row);
	}
}

static void print_count(const struct totals *totals, const char *key, uint64_t count)
{
	fprintf(totals->file, ",\n%*s\"%s\": %" PRIu64, indent(totals), "", key, count);
}

static void print_end(const struct totals *totals, const struct totals_summary *summary)
{
	format_array_end(totals->file, indent(totals), totals->rows);
	print_count(totals, "records", summary->records);
	print_count(totals, "lost_records", summary->lost_records);
	print_count(totals, "hardware_overflows", summary->hardware_overflows);
	print_count(totals, "lost_reports", summary->hardware_overflows - summary->lost_buffers);
	print_count(totals, "lost_buffers", summary->lost_buffers);
	if (summary->duration_ns)
		print_count(totals, "duration_ns", summary->duration_ns);
	fprintf(totals->file, ",\n%*s\"truncated\": %s", indent(totals), "",
		summary->truncated ? "true" : "false");
	format_gaps(totals->file, indent(totals), summary->gaps, summary->gap_count);
	fputs(totals->nested ? "\n  }\n}\n" : "\n}\n", totals->file);
}

const struct totals_printer totals_json = {
	.name = "json",
	.begin = print_begin,
	.block = print_block,
	.end = print_end,
};
