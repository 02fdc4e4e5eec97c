// SPDX-License-Identifier: MIT
/*
 * OA metrics and counters over time. Each bin holds summed deltas or readings, and becomes a value
 * only at the end, since the values of ratios could not be added when bins get wider.
 */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/counter-key.h"
#include "profile/profile.h"
#include "profile/sum.h"

struct oa_key {
	char host[HOST_BYTES];
	struct gputap_address device;
	uint64_t tile;
	struct gputap_group *group;
};

/* A value of the map series_sources. Its key is a struct oa_key or a struct counter_key. */
struct series_source {
	const char *host, *device;
	uint32_t tile;
	struct gputap_group *group; /* NULL for a counter */
	struct gputap_counter_info counter;
	struct vector bins; /* struct gputap_oa_deltas, or for a counter struct gputap_reading */
};

static size_t bin_bytes(const struct series_source *source)
{
	return source->group ? sizeof(struct gputap_oa_deltas) : sizeof(struct gputap_reading);
}

/* Adds empty bins until there are at least @count. */
static int extend_bins(struct series_source *source, size_t count)
{
	const size_t old_count = vector_count(&source->bins);
	int err;

	if (count <= old_count)
		return 0;
	err = vector_resize(&source->bins, count, bin_bytes(source));
	if (!err)
		memset(vector_at(&source->bins, old_count), 0,
		       (count - old_count) * bin_bytes(source));
	return err;
}

int series_add_reading(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t bin)
{
	const struct counter_key *kept_key;
	struct series_source *source;
	struct counter_key key;
	int result;

	counter_key_init(&key, reading);
	result = map_add(&profile->timeline.series_sources, &key, sizeof(key), sizeof(*source),
			 &source);
	if (result < 0)
		return result;
	if (result) {
		kept_key = map_key(source);
		source->host = kept_key->host;
		source->device = kept_key->device.text;
		source->tile = GPUTAP_TILE_UNKNOWN;
		source->counter = counter_of_key(kept_key, reading->counter);
		profile->timeline.series_count++;
	}
	result = extend_bins(source, bin + 1);
	if (result)
		return result;
	return sum_reading(vector_at(&source->bins, bin), &reading->reading);
}

int series_add_oa_slice(struct gputap_profile *profile, const struct gputap_observation *seen,
			size_t bin)
{
	const struct gputap_capture_stream *stream = seen->item->stream;
	struct oa_key key = { .device = stream->info->device, .tile = stream->info->tile };
	struct gputap_group *const *group;
	struct series_source *source;
	const struct oa_key *kept_key;
	int result;

	if (!stream->definitions)
		return 0;
	result = oa_group_find(profile, stream->definitions, &group);
	if (result)
		return result;
	key.group = *group;
	snprintf(key.host, sizeof(key.host), "%s", stream->host);

	result = map_add(&profile->timeline.series_sources, &key, sizeof(key), sizeof(*source),
			 &source);
	if (result < 0)
		return result;
	if (result) {
		kept_key = map_key(source);
		source->host = kept_key->host;
		source->device = kept_key->device.text;
		source->tile = stream->info->tile;
		source->group = *group;
		profile->timeline.series_count += gputap_group_info(*group)->metric_count;
	}
	result = extend_bins(source, bin + 1);
	if (result)
		return result;
	return gputap_reader_accumulate(seen->reader, vector_at(&source->bins, bin));
}

/* Both kinds of bin consist of uint64_t sums alone, so they are added word by word. */
static void halve_bins(struct series_source *source)
{
	const size_t words = bin_bytes(source) / sizeof(uint64_t);
	const size_t count = vector_count(&source->bins);
	uint64_t *sums = vector_items(&source->bins);
	size_t bin, word;

	for (bin = 0; bin < count; bin++) {
		const uint64_t *from = sums + bin * words;
		uint64_t *to = sums + bin / 2 * words;

		for (word = 0; word < words; word++)
			to[word] = bin % 2 ? to[word] + from[word] : from[word];
	}
	vector_truncate(&source->bins, howmany(count, 2));
}

void series_halve_bins(struct timeline *timeline)
{
	struct series_source *source;

	map_for_each(source, &timeline->series_sources)
		halve_bins(source);
}

static bool is_idle_in(const struct series_source *source, size_t bin)
{
	const struct gputap_oa_deltas *deltas = vector_at(&source->bins, bin);

	return deltas && oa_set_state(source->group, deltas, false) == GPUTAP_TOTAL_IDLE;
}

static const char *media_set_of(const struct series_source *source)
{
	const struct gputap_oa_info *oa = gputap_group_oa_info(source->group);

	return oa && oa->format == GPUTAP_OA_MPEC8U32_B8_C8 ? oa->set : NULL;
}

/* Adds an annotation for each run of idle bins. */
static int annotate_idle(struct gputap_profile *profile, const struct series_source *source)
{
	struct gputap_annotation idle = { .kind = GPUTAP_ANNOTATION_IDLE,
					  .text = source->device,
					  .host = source->host,
					  .device = source->device };
	size_t bin;
	int err = 0;

	for (bin = 0; bin < vector_count(&source->bins) && !err; bin++) {
		if (!is_idle_in(source, bin))
			continue;
		idle.from_ns = bin * profile->info.bin_ns;
		while (is_idle_in(source, bin))
			bin++;
		idle.to_ns = bin * profile->info.bin_ns;
		err = annotations_add(profile, &idle);
	}
	return err;
}

int series_finish(struct gputap_profile *profile)
{
	struct series_source *source;

	map_for_each(source, &profile->timeline.series_sources) {
		int err = extend_bins(source, profile->info.bin_count);

		/* The video engines can sleep while the rest of the GPU works. */
		if (!err && source->group && !media_set_of(source))
			err = annotate_idle(profile, source);
		if (err)
			return err;
	}
	return 0;
}

/* Fills the @count @totals of one bin: one for each metric, or a counter's only one. */
static int evaluate_bin(const struct series_source *source, size_t bin, struct gputap_total *totals,
			size_t count)
{
	const void *sums = vector_at(&source->bins, bin);
	int result = 0;

	if (source->group)
		result = gputap_total_from_oa(&source->group, 1, sums, false, totals, &count);
	else
		gputap_total_from_reading(&source->counter, sums, totals);
	return MIN(result, 0);
}

/* Stores @total as the *@value of one bin of @series. */
static void set_value(struct gputap_series *series, double *value, const struct gputap_total *total)
{
	series->name = total->name;
	series->unit = total->unit;
	if (total->state == GPUTAP_TOTAL_MEASURED) {
		series->state = GPUTAP_TOTAL_MEASURED;
		*value = total->type == GPUTAP_VALUE_DOUBLE ? total->value.f64 :
							      (double)total->value.u64;
		return;
	}
	if (total->state == GPUTAP_TOTAL_IDLE && series->state != GPUTAP_TOTAL_MEASURED)
		series->state = GPUTAP_TOTAL_IDLE;
	*value = NAN;
}

static int report_source(const struct series_source *source, gputap_series_fn fn, void *context)
{
	const size_t count = source->group ? gputap_group_info(source->group)->metric_count : 1;
	const size_t bins = vector_count(&source->bins);
	struct gputap_series *series = calloc(count + 1, sizeof(*series));
	struct gputap_total *totals = calloc(count + 1, sizeof(*totals));
	double *values = calloc(count * bins + 1, sizeof(*values));
	int err = series && totals && values ? 0 : gputap_fail_memory();
	size_t bin, i;

	for (i = 0; i < count && !err; i++)
		series[i] = (struct gputap_series){ .size = sizeof(*series),
						    .host = source->host,
						    .device = source->device,
						    .tile = source->tile,
						    .state = GPUTAP_TOTAL_NOT_MEASURED,
						    .values = values + i * bins,
						    .media_set = media_set_of(source) };
	for (bin = 0; bin < bins && !err; bin++) {
		err = evaluate_bin(source, bin, totals, count);
		for (i = 0; i < count && !err; i++)
			set_value(&series[i], &values[i * bins + bin], &totals[i]);
	}
	for (i = 0; i < count && !err; i++)
		fn(context, &series[i]);
	free(values);
	free(totals);
	free(series);
	return err;
}

int gputap_profile_series(const struct gputap_profile *profile, gputap_series_fn fn, void *context)
{
	const struct series_source *source;

	if (!profile || !fn)
		return gputap_fail_null();
	map_for_each(source, &profile->timeline.series_sources) {
		const int err = report_source(source, fn, context);

		if (err)
			return err;
	}
	return 0;
}

static void free_source(void *value)
{
	struct series_source *source = value;

	vector_free(&source->bins);
}

void series_free(struct timeline *timeline)
{
	map_free(&timeline->series_sources, free_source);
}
