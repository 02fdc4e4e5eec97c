// SPDX-License-Identifier: MIT
/*
 * The parts of a gap that no other capture makes up. Without the module, one rank's recorder has a
 * GPU, and each of the others has a gap for that time.
 *
 * A gap does not say what went unsampled. So a capture makes up for it only while it has no gap on
 * that GPU itself, and only if it has stalls and every source that the capture with the gap has.
 */
#include "base/error.h"
#include "profile/merge.h"
#include "profile/programs/ranges.h"

/* A set of sources has a bit for the stalls of each tile, one for its OA, and one for counters. */
#define TILE_BITS 16
#define STALL_SOURCES ((1ULL << TILE_BITS) - 1)
#define COUNTER_SOURCE (1ULL << 2 * TILE_BITS)

/* The key of merge.coverage. Its value is a vector of struct sampled_time, with different sources. */
struct coverage_key {
	const struct machine *machine;
	struct gputap_address device;
};

/* In input.devices, the times are those of its gaps. In merge.coverage, those that were sampled. */
struct sampled_time {
	uint64_t sources;
	struct vector times; /* struct range */
};

int gaps_survey(struct input *input, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream ? item->stream->info : NULL;
	struct sampled_time *known;
	const char *device;
	int result;

	if (item->gap)
		device = item->gap->device.text;
	else if (item->reading)
		device = item->reading->counter->device.text;
	else if (stream)
		device = stream->device.text;
	else
		return 0;
	result = map_add(&input->devices, device, strlen(device), sizeof(*known), &known);
	if (result < 0)
		return result;

	if (item->gap)
		return ranges_add(&known->times, item->gap->from_ns, item->gap->to_ns);
	if (!stream)
		known->sources |= COUNTER_SOURCE;
	else if (stream->unit == GPUTAP_UNIT_STALL)
		known->sources |= 1ULL << stream->tile % TILE_BITS;
	else
		known->sources |= 1ULL << (TILE_BITS + stream->tile % TILE_BITS);
	return 0;
}

static struct coverage_key key_of(const struct input *input, const char *device)
{
	struct coverage_key key = { .machine = input->capture->machine };

	memcpy(key.device.text, device, strnlen(device, sizeof(key.device.text)));
	return key;
}

/* Finds or adds the item of @list that has just these @sources. NULL if memory ran out. */
static struct sampled_time *find_sources(struct vector *list, uint64_t sources)
{
	struct sampled_time *item, added = { .sources = sources };

	vector_for_each(item, list)
		if (item->sources == sources)
			return item;
	return vector_push(list, &added) ? NULL : vector_at(list, vector_count(list) - 1);
}

static int add_device(struct merge *merge, const struct input *input, struct sampled_time *own)
{
	const struct coverage_key key = key_of(input, map_key(own));
	uint64_t from_ns = input->from_ns;
	struct sampled_time *sampled;
	const struct range *gap;
	struct vector *list;
	int err = map_add(&merge->coverage, &key, sizeof(key), sizeof(*list), &list);

	if (err < 0)
		return err;
	sampled = find_sources(list, own->sources);
	if (!sampled)
		return gputap_fail_memory();

	ranges_join(&own->times);
	vector_for_each(gap, &own->times) {
		err = ranges_add(&sampled->times, from_ns, MIN(gap->from, input->to_ns));
		if (err)
			return err;
		from_ns = gap->to;
	}
	return ranges_add(&sampled->times, from_ns, input->to_ns);
}

int gaps_find_coverage(struct merge *merge)
{
	struct sampled_time *item;
	struct input *const *input;
	struct vector *list;
	int err = 0;

	vector_for_each(input, &merge->by_machine) {
		/* Format 1 does not tell its boot, and a capture that is cut short can lack a gap. */
		if (!(*input)->capture->could_watch || (*input)->capture->is_truncated)
			continue;
		map_for_each(item, &(*input)->devices)
			if (!err && (item->sources & STALL_SOURCES))
				err = add_device(merge, *input, item);
	}
	map_for_each(list, &merge->coverage)
		vector_for_each(item, list)
			ranges_join(&item->times);
	return err;
}

/* Of the times in @list that have all @sources, the first to begin of those that end after @ns. */
static const struct range *next_sampled(const struct vector *list, uint64_t sources, uint64_t ns)
{
	const struct range *first = NULL, *range;
	const struct sampled_time *item;

	vector_for_each(item, list) {
		const size_t begun = vector_count_below(&item->times, ns + 1);

		range = begun ? vector_at(&item->times, begun - 1) : NULL;
		if (!range || range->to <= ns)
			range = vector_at(&item->times, begun);
		if (range && !(sources & ~item->sources) && (!first || range->from < first->from))
			first = range;
	}
	return first;
}

bool gaps_next_part(const struct merge *merge, struct gputap_gap *part, uint64_t end_ns)
{
	const char *device = part->device.text;
	const struct coverage_key key = key_of(merge->input, device);
	const struct vector *list = map_find(&merge->coverage, &key, sizeof(key));
	const struct sampled_time *own = map_find(&merge->input->devices, device, strlen(device));

	while (part->from_ns < end_ns) {
		const struct range *sampled =
			list && own ? next_sampled(list, own->sources, part->from_ns) : NULL;

		if (!sampled || sampled->from > part->from_ns) {
			part->to_ns = sampled ? MIN(sampled->from, end_ns) : end_ns;
			return true;
		}
		part->from_ns = sampled->to;
	}
	return false;
}

static void free_times(void *value)
{
	struct sampled_time *item = value;

	vector_free(&item->times);
}

static void free_list(void *value)
{
	struct sampled_time *item;

	vector_for_each(item, (struct vector *)value)
		free_times(item);
	vector_free(value);
}

void gaps_free(struct merge *merge)
{
	size_t i;

	for (i = 0; i < merge->input_count; i++)
		map_free(&merge->inputs[i].devices, free_times);
	map_free(&merge->coverage, free_list);
}
