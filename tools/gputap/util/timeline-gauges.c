// SPDX-License-Identifier: MIT
/* A timeline's OA streams and counters. Bins hold raw sums, as ratios cannot be averaged. */
#include <math.h>
#include <string.h>

#include "base/reading.h"
#include "output/totals.h"
#include "util/alloc.h"
#include "util/timeline.h"

struct gauge {
	char *key, *place;
	struct gputap_group *group; /* NULL for a counter */
	struct gputap_counter_info counter; /* with copies of its name and unit */
	size_t words; /* of a bin, which is a gputap_oa_deltas or a gputap_reading */
	size_t bins;
	uint64_t *sums;
};

/* Takes over @key and @place. */
static struct gauge *find_gauge(struct timeline *t, char *key, char *place)
{
	struct gauge *gauge;
	size_t i;

	for (i = 0; i < t->gauge_count; i++) {
		if (!strcmp(t->gauges[i]->key, key) && !strcmp(t->gauges[i]->place, place)) {
			free(key);
			free(place);
			return t->gauges[i];
		}
	}
	gauge = xalloc(malloc(sizeof(*gauge)));
	*gauge = (struct gauge){ .key = key, .place = place };
	t->gauges = cli_grow(t->gauges, t->gauge_count, sizeof(void *));
	t->gauges[t->gauge_count++] = gauge;
	return gauge;
}

static void *bin_of(struct gauge *gauge, size_t bin)
{
	const size_t bytes = gauge->words * sizeof(uint64_t);

	for (; gauge->bins <= bin; gauge->bins++) {
		gauge->sums = cli_grow(gauge->sums, gauge->bins, bytes);
		memset(gauge->sums + gauge->bins * gauge->words, 0, bytes);
	}
	return gauge->sums + bin * gauge->words;
}

static char *place_name(const char *host, const char *device, uint32_t tile)
{
	if (tile && tile != GPUTAP_TILE_UNKNOWN)
		return xasprintf("%s %s tile %u", host, device, tile);
	return xasprintf("%s %s", host, device);
}

int gauges_add(struct timeline *t, const struct gputap_observation *seen, uint32_t bin)
{
	const struct gputap_capture_reading *reading = seen->item->reading;
	const struct gputap_capture_stream *stream = seen->item->stream;
	struct gauge *gauge;
	int err = 0;

	if (reading) {
		gauge = find_gauge(t, xasprintf("%s", reading->counter->name),
				   place_name(reading->host, reading->counter->device.text, 0));
		if (!gauge->words) {
			gauge->counter = *reading->counter;
			gauge->counter.unit = xasprintf("%s", reading->counter->unit);
			gauge->words = sizeof(struct gputap_reading) / sizeof(uint64_t);
		}
		reading_add(bin_of(gauge, bin), &reading->reading);
		return 0;
	}

	if (!stream->definitions)
		return 0;
	gauge = find_gauge(t, xasprintf("%s", stream->definitions),
			   place_name(stream->host, stream->info->device.text, stream->info->tile));
	gauge->words = sizeof(struct gputap_oa_deltas) / sizeof(uint64_t);
	if (!gauge->group)
		err = gputap_group_restore(gauge->key, strlen(gauge->key), &gauge->group);
	return err ?: gputap_reader_accumulate(seen->reader, bin_of(gauge, bin));
}

void gauges_widen(struct timeline *t)
{
	size_t i, bin, word;

	for (i = 0; i < t->gauge_count; i++) {
		struct gauge *g = t->gauges[i];

		for (bin = 0; bin < g->bins; bin++)
			for (word = 0; word < g->words; word++)
				g->sums[bin / 2 * g->words + word] =
					g->sums[bin * g->words + word] +
					(bin % 2 ? g->sums[bin / 2 * g->words + word] : 0);
		g->bins = (g->bins + 1) / 2;
	}
}

/* Gives the values of each metric in turn, for @bins bins. */
static double *evaluate(struct gauge *gauge, struct gputap_metric **metrics, uint32_t count,
			size_t bins)
{
	union gputap_value *row = xalloc(calloc(count, sizeof(*row)));
	double *values = xalloc(calloc(count * bins + 1, sizeof(*values)));
	size_t bin, i;

	for (bin = 0; bin < bins; bin++) {
		bool measured = !gputap_group_evaluate(gauge->group, bin_of(gauge, bin), row);

		for (i = 0; i < count; i++) {
			bool real = gputap_metric_info(metrics[i])->value_type ==
				    GPUTAP_VALUE_DOUBLE;

			values[i * bins + bin] = !measured ? NAN :
						 real	   ? row[i].f64 :
							     (double)row[i].u64;
		}
	}
	free(row);
	return values;
}

static void walk_metrics(struct gauge *gauge, size_t bins,
			 void (*fn)(void *, const struct series *), void *context)
{
	uint32_t count = gputap_group_info(gauge->group)->metric_count, i;
	struct gputap_metric **metrics = xalloc(calloc(count, sizeof(void *)));
	double *values;

	gputap_group_metrics(gauge->group, &count, metrics);
	values = evaluate(gauge, metrics, count, bins);
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		fn(context,
		   &(struct series){ info->name, info->unit, gauge->place, values + i * bins });
	}
	free(values);
	free(metrics);
}

static void walk_counter(struct gauge *gauge, size_t bins,
			 void (*fn)(void *, const struct series *), void *context)
{
	double *values = xalloc(calloc(bins + 1, sizeof(*values)));
	size_t bin;

	for (bin = 0; bin < bins; bin++)
		if (gputap_reading_convert(bin_of(gauge, bin), gauge->counter.conversion,
					   gauge->counter.scale, &values[bin]))
			values[bin] = NAN;
	fn(context, &(struct series){ gauge->key, gauge->counter.unit, gauge->place, values });
	free(values);
}

void timeline_walk_series(const struct timeline *t,
			  void (*fn)(void *context, const struct series *series), void *context)
{
	size_t i;

	for (i = 0; i < t->gauge_count; i++)
		(t->gauges[i]->group ? walk_metrics : walk_counter)(t->gauges[i], t->bins, fn,
								    context);
}

void gauges_free(struct timeline *t)
{
	while (t->gauge_count) {
		struct gauge *gauge = t->gauges[--t->gauge_count];

		gputap_group_destroy(gauge->group);
		free((char *)gauge->counter.unit);
		free(gauge->key);
		free(gauge->place);
		free(gauge->sums);
		free(gauge);
	}
	free(t->gauges);
}
