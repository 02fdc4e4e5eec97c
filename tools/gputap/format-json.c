// SPDX-License-Identifier: MIT
/* One object, printed element by element so that no tree of all rows is built. */
#include <inttypes.h>

#include "format-text.h"
#include "format.h"

#define INDENT 2

static json_t *row_object(const struct gputap_profile_row *row)
{
	static const char *const symbol_keys[] = { "kernel", "offset", "file", "line" };
	json_t *object = cli_need(json_object());
	unsigned int i;

	format_set_place(object, row->host, row->device, row->tile);
	format_set(object, "ip", json_sprintf("0x%" PRIx64, row->stalls.ip));
	for (i = 0; i < ARRAY_SIZE(symbol_keys); i++)
		format_set(object, symbol_keys[i], json_null());
	format_set(object, "samples", format_number(row->samples));
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		format_set(object, gputap_stall_name(i),
			   row->measured & (1u << i) ? format_number(row->stalls.count[i]) :
						       json_null());
	return object;
}

void format_json(const struct report *report)
{
	const struct gputap_profile_info *info = report->info;
	size_t i;

	printf("{\n  \"version\": %d,\n", REPORT_VERSION);
	printf("  \"records\": %" PRIu64 ",\n", info->records);
	printf("  \"lost_records\": %" PRIu64 ",\n", info->lost_records);
	printf("  \"hardware_overflows\": %" PRIu64 ",\n", info->hardware_overflows);
	printf("  \"truncated\": %s", info->truncated_count ? "true" : "false");
	format_gaps(stdout, INDENT, info->gaps, info->gap_count);
	format_array_begin(stdout, INDENT, "rows");
	for (i = 0; i < report->rows; i++)
		format_array_element(stdout, INDENT, i,
				     row_object(gputap_profile_row(report->profile, i)));
	format_array_end(stdout, INDENT, report->rows);
	fputs(report->totals_follow ? ",\n  \"totals\": " : "\n}\n", stdout);
}
