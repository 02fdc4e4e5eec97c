// SPDX-License-Identifier: MIT
/* The stalls of a report, as fields for a writer. A new column goes at the end of describe_row(). */
#include "output/report/report.h"

static struct fields describe_row(const struct report *report, const struct writer *writer,
				  const struct gputap_breakdown_row *row)
{
	const uint64_t launches = report_launches(report, row);
	struct fields fields = {};
	unsigned int stall;

	fields_add(&fields, "host", value_text(row->host));
	fields_add(&fields, "device", value_text(row->device));
	fields_add(&fields, "tile", value_tile(row->tile));
	fields_add(&fields, "ip", value_if(row->has_ip, value_address(row->stalls.ip)));
	fields_add(&fields, "kernel", value_text(row->kernel));
	fields_add(&fields, "offset", value_if(row->has_offset, value_address(row->offset)));
	fields_add(&fields, "file", value_text(row->file));
	fields_add(&fields, "line", value_if(row->file, value_count(row->line)));
	/* CSV has the same columns by every key. */
	if (report->key == GPUTAP_BY_KERNEL && !writer_is_flat(writer))
		fields_add(&fields, "launches", value_if(launches, value_count(launches)));
	fields_add(&fields, "samples", value_count(row->samples));
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++) {
		const bool measured = row->measured & (1u << stall);

		fields_add(&fields, gputap_stall_name(stall),
			   value_if(measured, value_count(row->stalls.count[stall])));
	}
	return fields;
}

void report_write_stalls(const struct report *report, struct writer *writer)
{
	const struct gputap_profile_info *info = report->info;
	struct fields fields = {};
	size_t i;

	fields_add(&fields, "records", value_count(info->records));
	fields_add(&fields, "lost_records", value_count(info->lost_records));
	fields_add(&fields, "hardware_overflows", value_count(info->hardware_overflows));
	fields_add(&fields, "truncated", value_flag(info->truncated_count));
	writer_begin_object(writer, "stalls");
	writer_members(writer, &fields);
	writer_gaps(writer, info->gaps, info->gap_count);

	fields = describe_row(report, writer, &(struct gputap_breakdown_row){});
	writer_begin_rows(writer, &fields);
	for (i = 0; i < report->row_count; i++) {
		fields = describe_row(report, writer, gputap_breakdown_row(report->breakdown, i));
		writer_row(writer, &fields);
	}
	writer_end_rows(writer);
}
