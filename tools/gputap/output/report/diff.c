// SPDX-License-Identifier: MIT
/* The changes between two profiles: the document as a whole, and its part about lines. */
#include <inttypes.h>

#include "base/util.h"
#include "output/recording.h"
#include "output/report/code-column.h"
#include "output/report/diff.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/profile/gate.h"
#include "util/quantity.h"

/* Enough for "+1000.0%", so that most tables have the same layout. */
#define MIN_CHANGE_WIDTH 8

struct diff_table {
	struct table table;
	struct table_column *before, *after, *change, *code, *moved;
};

char *change_text(double before, double after)
{
	if (!before)
		return xstrdup(after ? "new" : "+0.0%");
	if (!after)
		return xstrdup("gone");
	return xasprintf("%+.1f%%", 100 * after / before - 100);
}

static void add_counts(const struct diff_table *diff, const struct gputap_breakdown_row *row)
{
	table_add_cell(diff->before, xstrdup(format_count(row->samples_before).text));
	table_add_cell(diff->after, xstrdup(format_count(row->samples).text));
	table_add_cell(diff->change,
		       change_text((double)weight_of(row->cycles_before, row->samples_before),
				   (double)weight_of(row->cycles, row->samples)));
	if (row->line_before && row->line_before != row->line) {
		diff->moved->hidden = false;
		table_add_cell(diff->moved, xasprintf("line %" PRIu32, row->line_before));
	} else {
		table_add_cell(diff->moved, xstrdup(""));
	}
}

static void print_lines(const struct gputap_breakdown *changes)
{
	const struct gputap_breakdown_info *info = gputap_breakdown_info(changes);
	const size_t row_count = MIN(info->row_count, DIFF_TABLE_ROWS);
	const struct gputap_breakdown_row total = { .samples = info->samples,
						    .samples_before = info->samples_before,
						    .cycles = info->cycles,
						    .cycles_before = info->cycles_before };
	struct diff_table diff = {};
	struct code_column code;
	size_t i;

	diff.before = table_add_column(&diff.table, "Before", false);
	diff.after = table_add_column(&diff.table, "After", false);
	diff.change = table_add_column(&diff.table, "Change", false);
	diff.code = table_add_column(&diff.table, "Code", true);
	diff.moved = table_add_column(&diff.table, "Was", true);
	diff.moved->hidden = true;
	diff.change->width = MIN_CHANGE_WIDTH;

	add_counts(&diff, &total);
	table_add_cell(diff.code, xstrdup("all samples"));
	for (i = 0; i < row_count; i++)
		add_counts(&diff, gputap_breakdown_row(changes, i));
	diff.before->width = MAX(diff.before->width, diff.after->width);
	diff.after->width = diff.before->width;

	code_column_init(&code, changes, row_count);
	code.with_marks = true;
	code_column_fit(&code, diff.code->width + table_spare_width(&diff.table, stdout));
	code_column_fill(&code, diff.code);

	puts("\nLines, by samples:");
	table_print(&diff.table, stdout);
	if (row_count < info->row_count)
		printf("... and %s more; '--format csv' shows every row.\n",
		       format_count(info->row_count - row_count).text);
	code_column_explain(&code);
	code_column_free(&code);
	table_free(&diff.table);
}

static struct fields describe_row(const struct gputap_breakdown_row *row)
{
	const bool has_cycles = row->cycles || row->cycles_before;
	struct fields fields = {};

	fields_add(&fields, "kernel", value_text(row->kernel));
	fields_add(&fields, "file", value_text(row->file));
	fields_add(&fields, "line", value_if(row->file, value_count(row->line)));
	fields_add(&fields, "before", value_count(row->samples_before));
	fields_add(&fields, "after", value_count(row->samples));
	fields_add(&fields, "change", value_signed((int64_t)(row->samples - row->samples_before)));
	fields_add(&fields, "attribution", value_text(gputap_attribution_name(row->attribution)));
	fields_add(&fields, "cycles_before", value_if(has_cycles, value_count(row->cycles_before)));
	fields_add(&fields, "cycles_after", value_if(has_cycles, value_count(row->cycles)));
	fields_add(&fields, "line_before",
		   value_if(row->line_before, value_count(row->line_before)));
	return fields;
}

static void write_lines(const struct gputap_breakdown *lines, struct writer *writer)
{
	struct fields fields = describe_row(&(struct gputap_breakdown_row){});
	const struct gputap_breakdown_row *row;
	size_t i;

	writer_begin_rows(writer, &fields);
	for (i = 0; (row = gputap_breakdown_row(lines, i)); i++) {
		fields = describe_row(row);
		writer_row(writer, &fields);
	}
	writer_end_rows(writer);
}

static void write_side(struct writer *writer, const char *name,
		       const struct gputap_profile_info *info)
{
	const struct recording recording = recording_of(info, GPUTAP_UNIT_STALL);

	writer_begin_object(writer, name);
	write_recording(writer, &recording);
	writer_end_object(writer);
}

static void write_document(const struct diff *diff, struct writer *writer)
{
	const struct gputap_comparison_info *info = gputap_comparison_info(diff->kernels);
	struct fields fields = {};

	fields_add(&fields, "before", value_count(diff->before->samples));
	fields_add(&fields, "after", value_count(diff->after->samples));
	fields_add(&fields, "measure", value_text(measure_name(info->measure)));
	fields_add(&fields, "total_before", value_count(info->before.value));
	fields_add(&fields, "total_after", value_count(info->after.value));
	writer_begin_object(writer, "diff");
	writer_members(writer, &fields);
	write_side(writer, "recording_before", diff->before);
	write_side(writer, "recording_after", diff->after);
	if (!diff->lines || !writer_is_flat(writer))
		diff_write_kernels(diff->kernels, writer, diff->lines ? "kernels" : "rows");
	if (diff->lines)
		write_lines(diff->lines, writer);
	writer_end_object(writer);
}

void diff_print(const struct diff *diff, const struct writer_format *format)
{
	struct writer writer = { .file = stdout, .format = format };

	if (format) {
		write_document(diff, &writer);
		return;
	}
	diff_print_kernels(diff->kernels);
	if (diff->lines)
		print_lines(diff->lines);
}
