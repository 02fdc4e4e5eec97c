// SPDX-License-Identifier: MIT
/* The stalls of a report, as fields for a writer. A new column goes at the end of describe_row(). */
#include <stdlib.h>

#include "output/captions.h"
#include "output/report/callers.h"
#include "output/report/causes.h"
#include "output/report/properties.h"
#include "output/recording.h"
#include "output/report/report.h"
#include "util/profile/launches.h"

/* The texts of a row that the row itself does not hold. */
struct row_texts {
	struct module_name module;
	char items[SIZES_TEXT_BYTES], group_items[SIZES_TEXT_BYTES];
	struct cause_texts cause;
	char *stack;
};

void describe_samples(struct fields *fields, const struct gputap_breakdown_row *row)
{
	unsigned int stall;

	fields_add(fields, "samples", value_count(row->samples));
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++) {
		const bool measured = row->measured & (1u << stall);

		fields_add(fields, gputap_stall_name(stall),
			   value_if(measured, value_count(row->stalls.count[stall])));
	}
}

static void describe_launches(struct fields *fields, const struct gputap_breakdown_row *row,
			      struct row_texts *texts)
{
	static const struct gputap_launch_stats no_stats;
	const struct gputap_launch_stats *stats = row->stats ?: &no_stats;
	const struct gputap_gpu_time *time = &stats->time;
	const bool is_timed = time->count;

	fields_add(fields, "gpu_time_ns", value_if(is_timed, value_count(time->total_ns)));
	fields_add(fields, "timed", value_if(is_timed, value_count(time->count)));
	fields_add(fields, "mean_ns", value_if(is_timed, value_count(mean_ns(time))));
	fields_add(fields, "stddev_ns", value_if(is_timed, value_count(stddev_ns(time))));
	fields_add(fields, "min_ns", value_if(is_timed, value_count(time->min_ns)));
	fields_add(fields, "max_ns", value_if(is_timed, value_count(time->max_ns)));
	fields_add(fields, "items", value_text(format_sizes(texts->items, stats->shape.items)));
	fields_add(fields, "group_items",
		   value_text(format_sizes(texts->group_items, stats->shape.group_items)));
	fields_add(fields, "shape_launches",
		   value_if(stats->shape_launches, value_count(stats->shape_launches)));
}

/* The fields point into @row and @texts. */
static struct fields describe_row(const struct report *report,
				  const struct gputap_breakdown_row *row, struct row_texts *texts)
{
	static const struct gputap_process no_process;
	const struct gputap_process *process = row->process ?: &no_process;
	struct fields fields = {};

	fields_add(&fields, "host", value_text(row->host));
	fields_add(&fields, "device", value_text(row->device));
	fields_add(&fields, "tile", value_tile(row->tile));
	fields_add(&fields, "ip", value_if(row->has_ip, value_address(row->stalls.ip)));
	fields_add(&fields, "kernel", value_text(row->kernel));
	fields_add(&fields, "offset", value_if(row->has_offset, value_address(row->offset)));
	fields_add(&fields, "file", value_text(row->file));
	fields_add(&fields, "line", value_if(row->file, value_count(row->line)));
	describe_samples(&fields, row);

	texts->module = module_name(row->code ? row->code->module : 0);
	fields_add(&fields, "attribution", value_text(gputap_attribution_name(row->attribution)));
	fields_add(&fields, "pid", value_if(process->pid, value_count(process->pid)));
	fields_add(&fields, "command", value_text(process->command));
	fields_add(&fields, "module", value_text(texts->module.text));
	fields_add(&fields, "launches", value_if(row->launches, value_count(row->launches)));
	fields_add(&fields, "cycles", value_if(report->info->cycles, value_count(row->cycles)));
	fields_add(&fields, "phase", value_text(row->phase));
	describe_launches(&fields, row, texts);
	describe_properties(&fields, row->code);
	describe_cause(&fields, report, row, &texts->cause);
	texts->stack = report->key == GPUTAP_BY_CALLER ? describe_caller(&fields, row) : NULL;
	if (report->has_intervals)
		fields_add(&fields, "time_ns", value_count(row->time_ns));
	return fields;
}

void report_write_stalls(const struct report *report, struct writer *writer)
{
	const struct gputap_profile_info *info = report->info;
	const struct recording recording = recording_of(info, GPUTAP_UNIT_STALL);
	const struct gputap_breakdown_row *row;
	struct row_texts texts;
	struct fields fields = {};
	size_t first = 0, i; /* `first` begins the interval of the row */

	fields_add(&fields, "records", value_count(info->records));
	fields_add(&fields, "lost_records", value_count(info->lost_records));
	fields_add(&fields, "hardware_overflows", value_count(info->hardware_overflows));
	fields_add(&fields, "truncated", value_flag(info->truncated_count));
	fields_add(&fields, "contended_samples", value_count(info->contended_samples));
	fields_add(&fields, "other_samples", value_count(info->other_samples));
	fields_add(&fields, "unwatched_samples", value_count(info->unwatched_samples));
	writer_begin_object(writer, "stalls");
	writer_members(writer, &fields);
	write_recording(writer, &recording);
	writer_gaps(writer, info->gaps, info->gap_count);

	fields = describe_row(report, &(struct gputap_breakdown_row){}, &texts);
	writer_begin_rows(writer, &fields);
	free(texts.stack);
	for (i = 0; (row = gputap_breakdown_row(report->breakdown, i)); i++) {
		if (row->time_ns != gputap_breakdown_row(report->breakdown, first)->time_ns)
			first = i;
		if (i - first >= report->row_limit)
			continue;
		fields = describe_row(report, row, &texts);
		writer_row(writer, &fields);
		free(texts.cause.waiters);
		free(texts.cause.candidates);
		free(texts.stack);
	}
	writer_end_rows(writer);
}
