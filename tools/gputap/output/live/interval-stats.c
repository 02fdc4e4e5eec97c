// SPDX-License-Identifier: MIT
/* The recorder's consumer that sums each interval, with a row for each tile or set of counters. */
#include <math.h>
#include <string.h>

#include "base/reading.h"
#include "base/util.h"
#include "output/live/interval-stats.h"
#include "util/alloc.h"
#include "util/loss.h"
#include "util/message.h"

static struct interval_stats *find_row(const struct stats_table *table,
				       const struct gputap_recorder_source *source, uint32_t tile)
{
	struct interval_stats *stats;

	vector_for_each(stats, &table->rows)
		if (stats->source == source && stats->place.tile == tile)
			return stats;
	return NULL;
}

const struct interval_stats *stats_table_find_gpu(const struct stats_table *table,
						  const char *address)
{
	const struct interval_stats *stats;

	vector_for_each(stats, &table->rows)
		if (stats->family && !strcmp(stats->place.device, address))
			return stats;
	return NULL;
}

static struct interval_stats *add_row(struct stats_table *table,
				      const struct gputap_recorder_source *source, uint32_t tile)
{
	struct interval_stats stats = { .source = source,
					.place = { .device = source->address.text, .tile = tile } };

	if (source->device) {
		stats.family = xstrdup(gputap_device_info(source->device)->name);
		stats.driver = xstrdup(gputap_device_info(source->device)->driver);
	}
	xalloc_check(vector_push(&table->rows, &stats));
	return vector_at(&table->rows, vector_count(&table->rows) - 1);
}

static void forget_values(struct interval_stats *stats)
{
	free(stats->list.values);
	free(stats->value_totals);
	gputap_group_destroy(stats->group);
	stats->list = (struct total_list){};
	stats->value_totals = NULL;
	stats->group = NULL;
}

/* A bare "oa" can come back from a gap with another set. */
static int copy_group(struct interval_stats *stats, const struct gputap_group *group)
{
	char *text;
	int err;

	if (stats->group && !strcmp(stats->place.set, gputap_group_info(group)->name))
		return 0;
	forget_values(stats);
	stats->sums = (struct stream_sums){};
	stats->later = (struct stream_sums){};
	stats->place.set = NULL;
	err = gputap_group_save(group, &text);
	if (err)
		return err;
	err = gputap_group_restore(text, strlen(text), &stats->group);
	if (!err)
		stats->place.set = gputap_group_info(stats->group)->name;
	free(text);
	return err;
}

static void copy_counters(struct interval_stats *stats, const struct gputap_recorder_source *source)
{
	size_t i;

	stats->counter_count = source->counter_count;
	stats->counters = xalloc(calloc(stats->counter_count, sizeof(*stats->counters)));
	stats->readings = xalloc(calloc(stats->counter_count, sizeof(*stats->readings)));
	for (i = 0; i < stats->counter_count; i++) {
		struct gputap_counter_info *info = &stats->counters[i];

		*info = *source->counters[i];
		info->name = xstrdup(info->name);
		info->group = xstrdup(info->group);
		info->unit = xstrdup(info->unit);
	}
}

int stats_table_add_source(struct stats_table *table, const struct gputap_recorder_source *source)
{
	uint32_t i;
	int err = 0;

	if (source->kind == GPUTAP_SOURCE_COUNTERS) {
		if (!find_row(table, source, GPUTAP_TILE_UNKNOWN))
			copy_counters(add_row(table, source, GPUTAP_TILE_UNKNOWN), source);
		return 0;
	}
	for (i = 0; !err && i < source->streamer->stream_count; i++) {
		const struct gputap_stream_info *stream = source->streamer->streams[i];
		struct interval_stats *stats = find_row(table, source, stream->tile);

		if (!stats)
			stats = add_row(table, source, stream->tile);
		if (source->kind == GPUTAP_SOURCE_OA)
			err = copy_group(stats, source->group);
		else
			stats->stream = *stream;
	}
	return err;
}

static int begin_source(void *table, const struct gputap_recorder_source *source)
{
	return stats_table_add_source(table, source);
}

static const void *report_at(const struct gputap_batch *batch, uint64_t index)
{
	return (const char *)batch->data + index * batch->stream->record_bytes;
}

/* How many reports of the batch the GPU took before @time_ns. */
static uint64_t count_reports_before(const struct gputap_batch *batch, uint64_t time_ns)
{
	const struct gputap_stream_info *stream = batch->stream;
	uint64_t count = batch->records;
	uint32_t last_ticks;
	double ticks_after;

	if (!count || batch->last_report_ns < time_ns)
		return count;
	last_ticks = gputap_oa_timestamp(stream->layout, report_at(batch, count - 1));
	ticks_after = (double)(batch->last_report_ns - time_ns) * (double)stream->clock_hz /
		      NSEC_PER_SEC;
	while (count && last_ticks - (uint32_t)gputap_oa_timestamp(stream->layout,
								   report_at(batch, count - 1)) <=
				ticks_after)
		count--;
	return count;
}

/* Each report adds the time since the one before it. */
static int add_reports(struct stream_sums *sums, const struct gputap_batch *batch, uint64_t first,
		       uint64_t end)
{
	sums->records += end - first;
	return gputap_oa_accumulate(batch->stream->layout,
				    first ? report_at(batch, first - 1) : batch->previous,
				    report_at(batch, first),
				    (end - first) * batch->stream->record_bytes, &sums->deltas);
}

/* The first report after the end of an interval still belongs to it, as it covers that end. */
static int stage_reports(struct stats_table *table, const struct gputap_batch *batch)
{
	const struct gputap_recorder_info *times = table->times;
	const uint64_t end_ns = times ? times->interval_end_ns ?: times->end_ns : 0;
	const uint64_t first = times ? count_reports_before(batch, times->start_ns) : 0;
	struct stream_sums *sums = &table->staged_sums;
	uint64_t end = batch->records;
	int err;

	if (end_ns && sums->covered_ns >= end_ns)
		end = first;
	else if (end_ns)
		end = MAX(first, MIN(end, count_reports_before(batch, end_ns) + 1));
	sums->early_records += first;
	sums->covered_ns = MAX(sums->covered_ns, batch->last_report_ns);
	err = add_reports(sums, batch, first, end);
	if (err)
		return err;
	return add_reports(&table->staged_later, batch, end, batch->records);
}

static int stage_batch(void *context, const struct gputap_recorder_source *source,
		       const struct gputap_batch *batch)
{
	const size_t bytes = batch->records * batch->stream->record_bytes;
	struct stats_table *table = context;
	struct interval_stats *stats = find_row(table, source, batch->stream->tile);
	struct stream_sums *sums = &table->staged_sums;
	int err, i;

	table->staged_row = stats;
	*sums = stats->sums;
	table->staged_later = stats->later;
	if (!sums->records)
		sums->from_ns = batch->prev_time_ns;
	if (batch->records)
		sums->to_ns = batch->time_ns;
	sums->lost |= loss_leaves_out_time(batch->lost_records, batch->lost_buffers);
	if (source->kind == GPUTAP_SOURCE_OA)
		return stage_reports(table, batch);
	sums->records += batch->records;
	if (table->namer)
		ip_reservoir_stage(&stats->reservoir, batch->data, batch->records);
	err = gputap_stall_accumulate(stats->stream.layout, batch->data, bytes, sums->stalls);
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		sums->stall_cycles[i] += (sums->stalls[i] - stats->sums.stalls[i]) *
					 batch->stream->period_cycles;
	return err;
}

static int commit_batch(void *context,
			const struct gputap_recorder_source *source __attribute__((unused)))
{
	struct stats_table *table = context;

	table->staged_row->sums = table->staged_sums;
	table->staged_row->later = table->staged_later;
	ip_reservoir_commit(&table->staged_row->reservoir);
	return 0;
}

/* Counters are matched by name, since a GPU may come back from a gap with other ones. */
static int add_reading(void *table, const struct gputap_recorder_source *source,
		       const struct gputap_counter_info *counter,
		       const struct gputap_reading *reading,
		       uint64_t from_ns __attribute__((unused)),
		       uint64_t to_ns __attribute__((unused)))
{
	struct interval_stats *stats = find_row(table, source, GPUTAP_TILE_UNKNOWN);
	size_t i;

	for (i = 0; i < stats->counter_count; i++)
		if (!strcmp(stats->counters[i].name, counter->name))
			reading_add(&stats->readings[i], reading);
	return 0;
}

static int add_binary(void *context, const uint8_t id[16], const void *data, size_t bytes)
{
	const struct stats_table *table = context;

	return gputap_namer_add_binary(table->namer, id, data, bytes);
}

static int add_event(void *context, const struct gputap_event *event)
{
	const struct stats_table *table = context;

	return gputap_namer_add_event(table->namer, event);
}

void stats_table_init(struct stats_table *table, bool finds_hot_code)
{
	*table = (struct stats_table){};
	table->consumer = (struct gputap_recorder_consumer){
		.size = sizeof(table->consumer),
		.context = table,
		.begin = begin_source,
		.stage = stage_batch,
		.commit = commit_batch,
		.reading = add_reading,
	};
	if (!finds_hot_code)
		return;
	xalloc_check(gputap_namer_create(GPUTAP_PROFILE_SUM_ATTRIBUTIONS, &table->namer));
	table->consumer.binary = add_binary;
	table->consumer.event = add_event;
}

static int evaluate(struct interval_stats *stats)
{
	struct total_list *list = &stats->list;
	size_t i;

	free(list->values);
	if (stats->group)
		return totals_of_oa(&stats->group, 1, &stats->ended.deltas, stats->ended.lost,
				    list);

	list->count = stats->counter_count;
	list->values = xalloc(calloc(list->count + 1, sizeof(*list->values)));
	for (i = 0; i < list->count; i++) {
		gputap_total_from_reading(&stats->counters[i], &stats->readings[i],
					  &list->values[i]);
		stats->readings[i] = (struct gputap_reading){};
	}
	return 0;
}

static void add_to_totals(struct interval_stats *stats)
{
	const struct total_list *list = &stats->list;
	size_t i;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++) {
		stats->stall_totals[i] += stats->ended.stalls[i];
		stats->stall_cycle_totals[i] += (double)stats->ended.stall_cycles[i];
	}
	if (!stats->value_totals) {
		stats->value_totals = xalloc(calloc(list->count + 1, sizeof(double)));
		for (i = 0; i < list->count; i++)
			stats->value_totals[i] = NAN;
	}
	for (i = 0; i < list->count; i++) {
		const enum gputap_total_state state = list->values[i].state;
		double *sum = &stats->value_totals[i];

		if (isnan(*sum) && (state == GPUTAP_TOTAL_MEASURED || state == GPUTAP_TOTAL_IDLE))
			*sum = 0;
		if (state == GPUTAP_TOTAL_MEASURED)
			*sum += total_real(&list->values[i]);
	}
}

static int report_library_error(int err)
{
	if (err)
		print_error("%s", gputap_last_error());
	return err;
}

static void drop_hot_code(struct interval_stats *stats)
{
	gputap_breakdown_destroy(stats->hot_code);
	stats->hot_code = NULL;
}

static int find_hot_code(struct gputap_namer *namer, struct interval_stats *stats)
{
	const struct gputap_stall_row *rows;
	struct gputap_sums *sums = NULL;
	size_t count;
	int err;

	drop_hot_code(stats);
	if (!namer || stats->source->kind != GPUTAP_SOURCE_STALL || !stats->ended.records)
		return 0;
	err = ip_reservoir_take(&stats->reservoir, stats->stream.layout, &sums);
	if (!err) {
		rows = gputap_sums_rows(sums, &count);
		err = gputap_namer_resolve(namer, &stats->stream, stats->ended.from_ns,
					   stats->ended.to_ns, rows, count, GPUTAP_BY_LINE,
					   &stats->hot_code);
	}
	gputap_sums_destroy(sums);
	return report_library_error(err);
}

int stats_table_forget(struct stats_table *table, uint64_t ns)
{
	struct interval_stats *stats;

	vector_for_each(stats, &table->rows)
		drop_hot_code(stats);
	return report_library_error(gputap_namer_forget(table->namer, ns));
}

int stats_table_end_interval(struct stats_table *table)
{
	struct interval_stats *stats;
	int err;

	vector_for_each(stats, &table->rows) {
		stats->ended = stats->sums;
		stats->sums = stats->later;
		stats->later = (struct stream_sums){};
		stats->early_records += stats->ended.early_records;
		err = evaluate(stats);
		if (err)
			return err;
		err = find_hot_code(table->namer, stats);
		if (err)
			return err;
		add_to_totals(stats);
	}
	return 0;
}

uint64_t stats_table_unused_reports(const struct stats_table *table)
{
	const struct interval_stats *stats;
	uint64_t reports = 0;

	/* The last of the early reports begins the first pair. */
	vector_for_each(stats, &table->rows)
		reports += stats->early_records - !!stats->early_records + stats->sums.records;
	return reports;
}

void stats_table_free(struct stats_table *table)
{
	struct interval_stats *stats;

	vector_for_each(stats, &table->rows) {
		while (stats->counter_count--) {
			free((char *)stats->counters[stats->counter_count].name);
			free((char *)stats->counters[stats->counter_count].group);
			free((char *)stats->counters[stats->counter_count].unit);
		}
		free(stats->counters);
		free(stats->readings);
		free(stats->family);
		free(stats->driver);
		forget_values(stats);
		ip_reservoir_free(&stats->reservoir);
		drop_hot_code(stats);
	}
	gputap_namer_destroy(table->namer);
	vector_free(&table->rows);
}
