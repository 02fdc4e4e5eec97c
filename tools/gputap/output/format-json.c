// SPDX-License-Identifier: MIT
/* One object, printed element by element so that no tree of all rows is built. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "output/format-text.h"
#include "output/format.h"
#include "util/alloc.h"

#define INDENT 2

static json_t *address(bool known, uint64_t value)
{
	return known ? json_sprintf("0x%" PRIx64, value) : json_null();
}

static json_t *row_object(const struct report *report, const struct row *row)
{
	uint64_t launches = report_launches(report, row);
	json_t *object = xalloc(json_object());
	unsigned int i;

	format_set_place(object, row->host, row->device, row->tile);
	format_set(object, "ip", address(row->has_ip, row->stalls.ip));
	format_set(object, "kernel", format_string(row->kernel));
	format_set(object, "offset", address(row->has_offset, row->offset));
	format_set(object, "file", format_string(row->file));
	format_set(object, "line", row->file ? format_number(row->line) : json_null());
	if (report->key == BY_KERNEL)
		format_set(object, "launches", launches ? format_number(launches) : json_null());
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
		format_array_element(stdout, INDENT, i, row_object(report, &report->all.items[i]));
	format_array_end(stdout, INDENT, report->rows);
	fputs(report->totals_follow ? ",\n  \"totals\": " : "\n}\n", stdout);
}
