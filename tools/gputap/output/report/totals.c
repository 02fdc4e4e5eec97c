// SPDX-License-Identifier: MIT
/* Passes the OA metrics and counters of a profile to the view of totals. */
#include "output/report/report.h"
#include "output/totals.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/quantity.h"

static struct totals_place oa_place(const struct gputap_profile_totals *oa)
{
	return (struct totals_place){ oa->host,
				      oa->device,
				      oa->tile,
				      oa->set,
				      .time_ns = oa->time_ns,
				      .of_kernel = oa->kernel ? oa : NULL };
}

static struct totals_place counter_place(const struct gputap_profile_counter *counter)
{
	return (struct totals_place){ .host = counter->host,
				      .device = counter->counter->device.text,
				      .tile = GPUTAP_TILE_UNKNOWN,
				      .time_ns = counter->time_ns };
}

/* The totals of whole GPUs, and then those of kernels. NULL past the last. */
static const struct gputap_profile_totals *oa_at(const struct report *report, size_t index)
{
	if (index < report->info->totals_count)
		return gputap_profile_totals(report->profile, index);
	index -= report->info->totals_count;
	return index < report->row_limit ? gputap_profile_kernel_totals(report->profile, index) :
					   NULL;
}

/* The TOTALS_* columns that are needed to tell the rows apart. */
static unsigned int find_columns(const struct report *report)
{
	const struct gputap_profile_counter *counter;
	struct totals_place first = {};
	unsigned int columns = report->info->kernel_totals_count ? TOTALS_KERNEL : 0;
	const struct gputap_profile_totals *oa;
	size_t i;

	for (i = 0; (oa = oa_at(report, i)); i++) {
		struct totals_place place = oa_place(oa);

		if (!i)
			first = place;
		columns |= totals_columns(&first, &place);
	}
	/* Counters need no column for the tile or the set, since their names differ. */
	for (i = 0; (counter = gputap_profile_counter(report->profile, i)); i++) {
		struct totals_place place = counter_place(counter);
		struct gputap_total total;

		first.host = first.host ?: place.host;
		if (!first.device && *place.device)
			first.device = place.device;
		columns |= totals_columns(&first, &place) &
			   (TOTALS_HOST | (*place.device ? TOTALS_DEVICE : 0));
		gputap_total_from_reading(counter->counter, &counter->reading, &total);
		if (total.running)
			columns |= TOTALS_RUNNING;
	}
	return columns;
}

static int print_oa(const struct report *report, struct totals *totals)
{
	const struct gputap_profile_totals *oa;
	bool apart = false;
	int err = 0;
	size_t i;

	for (i = 0; !err && (oa = oa_at(report, i)); i++) {
		struct totals_place place = oa_place(oa);
		struct total_list list;

		apart |= oa->apart;
		err = totals_of_set(oa, &list);
		if (!err)
			totals_print_list(totals, &place, &list);
		free(list.values);
	}
	if (report->info->kernel_totals_count > report->row_limit)
		print_notice(
			"the metrics of %s more kernels are left out; '--rows all' shows them",
			format_count(report->info->kernel_totals_count - report->row_limit).text);
	if (apart)
		print_notice(
			"some totals of one set stay apart, because their GPUs or their definitions differ");
	return err;
}

/* Prints a block for each place. The counters of one place follow each other. */
static void print_counters(const struct report *report, struct totals *totals)
{
	const struct gputap_profile_counter *counter;
	struct totals_place place = {};
	struct total_list list = {};
	size_t i;

	list.values = xalloc(calloc(report->info->counter_count + 1, sizeof(*list.values)));
	for (i = 0; (counter = gputap_profile_counter(report->profile, i)); i++) {
		const struct totals_place next = counter_place(counter);

		if (list.count &&
		    (totals_columns(&place, &next) || place.time_ns != next.time_ns)) {
			totals_print_list(totals, &place, &list);
			list.count = 0;
		}
		place = next;
		gputap_total_from_reading(counter->counter, &counter->reading,
					  &list.values[list.count++]);
	}
	if (list.count)
		totals_print_list(totals, &place, &list);
	free(list.values);
}

int report_totals(const struct report *report, struct writer *writer)
{
	const struct gputap_profile_info *info = report->info;
	struct totals totals = {
		.file = stdout,
		.format = writer ? writer->format : NULL,
		.columns = find_columns(report) | (report->has_intervals ? TOTALS_TIME : 0),
		.writer = writer,
		.filters_time = report->filters_time,
	};
	struct totals_summary summary = {
		.counts = info->oa,
		.recording = recording_of(info, GPUTAP_UNIT_OA),
		.counters_only = info->counter_count && !info->oa_stream_count,
		.truncated = info->truncated_count,
		.gap_count = info->gap_count,
		.gaps = info->gaps,
	};
	int err;

	totals_begin(&totals);
	err = print_oa(report, &totals);
	print_counters(report, &totals);
	totals_end(&totals, &summary);
	return err;
}
