// SPDX-License-Identifier: MIT
/* The time of each kernel, of copies and of the idle GPU as a table, the longest first. */
#include <limits.h>

#include "base/util.h"
#include "output/report/code-column.h"
#include "output/report/places.h"
#include "output/report/report.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/profile/launches.h"
#include "util/profile/request.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

struct times_table {
	struct table table;
	struct table_column *total, *count, *mean, *spread, *shortest, *longest, *place, *kernel;
	struct places places;
	bool has_untimed;
};

static void add_columns(struct times_table *times)
{
	struct table *table = &times->table;

	times->total = table_add_column(table, "GPU time", false);
	times->count = table_add_column(table, "Timed", false);
	times->mean = table_add_column(table, "Mean", false);
	times->spread = table_add_column(table, "Spread", false);
	times->shortest = table_add_column(table, "Min", false);
	times->longest = table_add_column(table, "Max", false);
	times->place = table_add_column(table, "Where", true);
	times->kernel = table_add_column(table, "Kernel", true);
	times->place->hidden = !places_differ(&times->places);
}

static void add_time(struct table_column *column, uint64_t ns)
{
	table_add_cell(column, xstrdup(format_time(ns).text));
}

static void add_row(struct times_table *times, const struct gputap_breakdown_row *row)
{
	const struct gputap_gpu_time *time = &row->stats->time;
	const bool has_untimed = time->count < row->launches;

	add_time(times->total, time->total_ns);
	table_add_cell(times->count,
		       xasprintf("%s%s", has_untimed ? "*" : "", format_count(time->count).text));
	add_time(times->mean, mean_ns(time));
	table_add_cell(times->spread,
		       time->count > 1 ?
			       xasprintf("%.1f%%", percent(stddev_ns(time), mean_ns(time))) :
			       xstrdup(""));
	add_time(times->shortest, time->min_ns);
	add_time(times->longest, time->max_ns);
	table_add_cell(times->place, place_name(&times->places, row));
	times->has_untimed |= has_untimed;
}

static size_t count_timed_rows(const struct gputap_breakdown *breakdown)
{
	const struct gputap_breakdown_row *row;
	size_t count = 0;

	while ((row = gputap_breakdown_row(breakdown, count)) && row->stats &&
	       row->stats->time.count)
		count++;
	return count;
}

/* A name is worth more than the shortest and the longest time. */
static void add_kernels(struct times_table *times, struct code_column *code)
{
	struct table *table = &times->table;

	if (code_column_fit(code, INT_MAX) >
	    times->kernel->width + table_spare_width(table, stdout)) {
		times->shortest->hidden = true;
		times->longest->hidden = true;
		code_column_fit(code, times->kernel->width + table_spare_width(table, stdout));
	}
	code_column_fill(code, times->kernel);
}

void report_print_times(const struct report *report)
{
	struct gputap_breakdown *breakdown = profile_break_down(report->profile, GPUTAP_BY_KERNEL);
	struct times_table times = {};
	size_t all, count, i;
	struct code_column code;

	gputap_breakdown_sort_by_time(breakdown);
	all = count_timed_rows(breakdown);
	count = MIN(all, report->row_limit);
	times.places = places_of(breakdown, all);
	add_columns(&times);
	for (i = 0; i < count; i++)
		add_row(&times, gputap_breakdown_row(breakdown, i));
	code_column_init(&code, breakdown, count);
	add_kernels(&times, &code);

	putchar('\n');
	table_print(&times.table, stdout);
	if (count < all)
		printf("... and %s more; '--rows all' shows every row.\n",
		       format_count(all - count).text);
	if (times.has_untimed)
		print_wrapped(stdout, "* ", "Further launches of this kernel have no time.");
	code_column_explain(&code);

	code_column_free(&code);
	table_free(&times.table);
	gputap_breakdown_destroy(breakdown);
}
