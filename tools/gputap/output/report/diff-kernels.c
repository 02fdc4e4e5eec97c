// SPDX-License-Identifier: MIT
/* How each kernel changed between two profiles, as a table or as fields for a writer. */
#include <limits.h>
#include <math.h>

#include "base/util.h"
#include "output/report/diff.h"
#include "output/report/labels.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/profile/gate.h"
#include "util/profile/launches.h"
#include "util/quantity.h"
#include "util/text.h"

#define REASONS_SHOWN 2
/* A reason is named if its change is at least this part of all the kernel's samples. */
#define NOTABLE_CHANGE 0.05
#define MIN_NAME_WIDTH 15

struct kernel_table {
	struct table table;
	enum gputap_measure measure;
	bool has_cycles;
	struct table_column *before, *after, *change, *launches, *each, *name, *stalls;
};

static struct quantity format_value(enum gputap_measure measure, uint64_t value)
{
	return measure == GPUTAP_MEASURE_TIME ? format_time(value) : format_count(value);
}

/* All of them, with a time or not. */
static uint64_t launches_of(const struct gputap_kernel_run *run)
{
	return measured_launches(run, GPUTAP_MEASURE_SAMPLES);
}

static struct quantity format_each(enum gputap_measure measure, const struct gputap_kernel_run *run)
{
	const uint64_t launches = MAX(measured_launches(run, measure), 1);

	return format_value(measure, (run->value + launches / 2) / launches);
}

static char *launches_text(const struct gputap_kernel_change *kernel)
{
	const uint64_t before = launches_of(&kernel->before), after = launches_of(&kernel->after);

	if (kernel->kind == GPUTAP_LAUNCH_IDLE || (!before && !after))
		return xstrdup("");
	if (before == after)
		return xstrdup(format_count(after).text);
	return xasprintf("%s -> %s", format_count(before).text, format_count(after).text);
}

static char *each_text(const struct gputap_kernel_change *kernel, enum gputap_measure measure)
{
	if (kernel->kind == GPUTAP_LAUNCH_IDLE || !launches_of(&kernel->before) ||
	    !launches_of(&kernel->after))
		return xstrdup("");
	return xasprintf("%s -> %s", format_each(measure, &kernel->before).text,
			 format_each(measure, &kernel->after).text);
}

/* Such as "sbid -75.0%, send +20.0%": the reasons with the largest changes. */
static char *stalls_text(const struct gputap_kernel_change *kernel, bool has_cycles)
{
	double before[GPUTAP_STALL_COUNTS], after[GPUTAP_STALL_COUNTS], all[2] = {};
	char *text = xstrdup("");
	int shown, i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		before[i] = has_cycles ? kernel->before.stall_cycles[i] :
					 (double)kernel->before.stalls[i];
		after[i] = has_cycles ? kernel->after.stall_cycles[i] :
					(double)kernel->after.stalls[i];
		all[0] += before[i];
		all[1] += after[i];
	}
	for (shown = 0; shown < REASONS_SHOWN && all[0] && all[1]; shown++) {
		char *earlier = text, *change;
		int top = 0;

		for (i = 1; i < GPUTAP_STALL_COUNTS; i++)
			if (fabs(after[i] - before[i]) > fabs(after[top] - before[top]))
				top = i;
		if (fabs(after[top] - before[top]) < NOTABLE_CHANGE * MAX(all[0], all[1]))
			break;
		change = change_text(before[top], after[top]);
		text = xasprintf("%s%s%s %s", earlier, shown ? ", " : "", gputap_stall_name(top),
				 change);
		free(change);
		free(earlier);
		after[top] = before[top];
	}
	return text;
}

static void add_numbers(const struct kernel_table *view, const struct gputap_kernel_change *kernel)
{
	table_add_cell(view->before,
		       xstrdup(format_value(view->measure, kernel->before.value).text));
	table_add_cell(view->after, xstrdup(format_value(view->measure, kernel->after.value).text));
	table_add_cell(view->change,
		       change_text((double)kernel->before.value, (double)kernel->after.value));
	table_add_cell(view->stalls, stalls_text(kernel, view->has_cycles));
}

static const char *name_of(const struct gputap_kernel_change *kernel)
{
	return kernel->name ?: GPUTAP_UNKNOWN_NAME;
}

static bool is_contended(const struct gputap_kernel_change *kernel)
{
	return kernel->before.contended_samples || kernel->after.contended_samples;
}

/* Takes a vector of const struct gputap_kernel_change *. Returns whether names were shortened. */
static bool add_names(struct kernel_table *view, const struct vector *kernels)
{
	const struct gputap_kernel_change *const *kernel;
	struct labels labels = { .kind = LABEL_NAME };
	const int room = view->name->width + table_spare_width(&view->table, stdout);
	bool shortened;

	vector_for_each(kernel, kernels)
		labels_add(&labels, name_of(*kernel));
	labels_fit(&labels, MAX(room, MIN_NAME_WIDTH));
	vector_for_each(kernel, kernels)
		table_add_cell(view->name,
			       xasprintf("%s%s", is_contended(*kernel) ? "[contended] " : "",
					 labels_get(&labels, name_of(*kernel))));
	shortened = labels.shortened;
	labels_free(&labels);
	return shortened;
}

static void add_columns(struct kernel_table *view)
{
	view->before = table_add_column(&view->table, "Before", false);
	view->after = table_add_column(&view->table, "After", false);
	view->change = table_add_column(&view->table, "Change", false);
	view->launches = table_add_column(&view->table, "Launches", false);
	view->each = table_add_column(&view->table, "Each launch", false);
	view->name = table_add_column(&view->table, "Kernel", true);
	view->stalls = table_add_column(&view->table, "Stalls that changed", true);
}

void diff_print_kernels(const struct gputap_comparison *comparison)
{
	const struct gputap_comparison_info *info = gputap_comparison_info(comparison);
	const struct gputap_kernel_change total = { .before = info->before, .after = info->after };
	struct kernel_table view = { .measure = info->measure,
				     .has_cycles = info->before.cycles && info->after.cycles };
	const struct gputap_kernel_change *kernel;
	struct vector shown = {};
	size_t left_out = 0, i;
	bool shortened;

	add_columns(&view);
	view.launches->hidden = !launches_of(&total.before) && !launches_of(&total.after);
	view.each->hidden = view.launches->hidden;
	add_numbers(&view, &total);
	table_add_cell(view.launches, xstrdup(""));
	table_add_cell(view.each, xstrdup(""));
	table_add_cell(view.name, xstrdup("all kernels"));
	for (i = 0; (kernel = gputap_comparison_kernel(comparison, i)); i++) {
		if (!kernel->before.value && !kernel->after.value)
			continue;
		if (vector_count(&shown) >= DIFF_TABLE_ROWS && kernel->kind != GPUTAP_LAUNCH_IDLE) {
			left_out++;
			continue;
		}
		xalloc_check(vector_append(&shown, &kernel, 1, sizeof(void *)));
		add_numbers(&view, kernel);
		table_add_cell(view.launches, launches_text(kernel));
		table_add_cell(view.each, each_text(kernel, info->measure));
	}
	shortened = add_names(&view, &shown);

	printf("Kernels, by %s:\n", info->measure == GPUTAP_MEASURE_TIME ?
					    "their time on the GPU" :
					    measure_name(info->measure));
	table_print(&view.table, stdout);
	if (left_out)
		printf("... and %s more; '--by kernel --format csv' shows every kernel.\n",
		       format_count(left_out).text);
	if (shortened)
		print_wrapped(stdout, "", "Names are shortened; '--format csv' has them whole.");
	vector_free(&shown);
	table_free(&view.table);
}

/* The names of the columns that end in _before and _after. */
struct stall_columns {
	char names[GPUTAP_STALL_COUNTS][2][32];
};

static void describe_pair(struct fields *fields, const char *name_before, const char *name_after,
			  uint64_t before, uint64_t after)
{
	fields_add(fields, name_before, value_if(before || after, value_count(before)));
	fields_add(fields, name_after, value_if(before || after, value_count(after)));
}

/* It begins with the columns of a line. */
static struct fields describe_kernel(const struct gputap_kernel_change *kernel,
				     const struct stall_columns *columns)
{
	const struct gputap_kernel_run *before = &kernel->before, *after = &kernel->after;
	const bool is_idle = kernel->kind == GPUTAP_LAUNCH_IDLE;
	struct fields fields = {};
	int i;

	fields_add(&fields, "kernel", value_text(kernel->name));
	fields_add(&fields, "file", value_text(NULL));
	fields_add(&fields, "line", value_text(NULL));
	fields_add(&fields, "before", value_count(before->samples));
	fields_add(&fields, "after", value_count(after->samples));
	fields_add(&fields, "change", value_signed((int64_t)(after->samples - before->samples)));
	fields_add(&fields, "attribution",
		   value_if(is_contended(kernel),
			    value_text(gputap_attribution_name(GPUTAP_ATTRIBUTION_CONTENDED))));
	describe_pair(&fields, "cycles_before", "cycles_after", before->cycles, after->cycles);
	describe_pair(&fields, "launches_before", "launches_after",
		      is_idle ? 0 : launches_of(before), is_idle ? 0 : launches_of(after));
	fields_add(&fields, "gpu_time_ns_before",
		   value_if(before->time.count, value_count(before->time.total_ns)));
	fields_add(&fields, "gpu_time_ns_after",
		   value_if(after->time.count, value_count(after->time.total_ns)));
	fields_add(&fields, "mean_ns_before",
		   value_if(before->time.count, value_count(mean_ns(&before->time))));
	fields_add(&fields, "mean_ns_after",
		   value_if(after->time.count, value_count(mean_ns(&after->time))));
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		fields_add(&fields, columns->names[i][0], value_count(before->stalls[i]));
		fields_add(&fields, columns->names[i][1], value_count(after->stalls[i]));
	}
	return fields;
}

void diff_write_kernels(const struct gputap_comparison *comparison, struct writer *writer,
			const char *name)
{
	const struct gputap_kernel_change *kernel;
	struct stall_columns columns;
	struct fields fields;
	size_t i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		snprintf(columns.names[i][0], sizeof(columns.names[i][0]), "%s_before",
			 gputap_stall_name(i));
		snprintf(columns.names[i][1], sizeof(columns.names[i][1]), "%s_after",
			 gputap_stall_name(i));
	}
	fields = describe_kernel(&(struct gputap_kernel_change){}, &columns);
	writer->format->begin_list(writer, name, &fields);
	for (i = 0; (kernel = gputap_comparison_kernel(comparison, i)); i++) {
		fields = describe_kernel(kernel, &columns);
		writer_row(writer, &fields);
	}
	writer_end_rows(writer);
}
