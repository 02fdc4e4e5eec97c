// SPDX-License-Identifier: MIT
/*
 * The counters of a profile: summed readings for each place.
 *
 * A counter sees the whole GPU, so recorders that ran together counted the same work. Unlike a
 * stream's records, readings have no positions by which to find the repeats. So time decides: it
 * counts from the first capture that has it.
 */
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/counter-key.h"
#include "profile/profile.h"
#include "profile/programs/ranges.h"
#include "profile/sum.h"

/* A value of the map counter_set, whose keys are struct counter_key. */
struct counter {
	struct gputap_profile_counter public;
	struct gputap_counter_info info;
	size_t rank; /* in order of first appearance */
	/* The real time that has been counted, as ranges that are sorted and do not overlap. */
	struct vector counted;
	/* The range that is still growing, and is not yet among those. Its tag is its capture. */
	struct range current;
};

static int find_counter(struct gputap_profile *profile,
			const struct gputap_capture_reading *reading, uint64_t time_ns,
			struct counter **found)
{
	const struct counter_key *kept_key;
	struct counter_key key;
	struct counter *counter;
	int result;

	counter_key_init(&key, reading);
	key.time_ns = time_ns;
	result = map_add(&profile->counter_set, &key, sizeof(key), sizeof(**found), found);
	if (result <= 0)
		return result;

	counter = *found;
	kept_key = map_key(counter);
	counter->info = counter_of_key(kept_key, reading->counter);
	counter->public.size = sizeof(counter->public);
	counter->public.host = kept_key->host;
	counter->public.counter = &counter->info;
	counter->public.time_ns = time_ns;
	counter->rank = vector_count(&profile->counters);
	/* With intervals, the counter of all the time only finds the repeats. */
	if (profile->opts.interval_ns && !time_ns)
		return 0;
	return vector_push(&profile->counters, &counter);
}

static bool overlaps_counted(const struct counter *counter, const struct range *range)
{
	const size_t before_end = vector_count_below(&counter->counted, range->to);
	const struct range *ranges = vector_items(&counter->counted);

	return before_end && ranges[before_end - 1].to > range->from;
}

/* Moves the current range to its place among the counted ones. */
static int close_current(struct counter *counter)
{
	const struct range range = counter->current;
	const size_t count = vector_count(&counter->counted);
	const size_t index = vector_count_below(&counter->counted, range.from);
	struct range *ranges;
	int err;

	counter->current = (struct range){};
	if (range.from == range.to || overlaps_counted(counter, &range))
		return 0;
	err = vector_resize(&counter->counted, count + 1, sizeof(range));
	if (err)
		return err;
	ranges = vector_items(&counter->counted);
	memmove(&ranges[index + 1], &ranges[index], (count - index) * sizeof(range));
	ranges[index] = range;
	return 0;
}

/*
 * Returns 1 if no earlier capture has any of @range, which counts from now on; else 0 or a negative
 * errno. The ranges of one capture are joined, to save memory.
 */
static int count_time(struct counter *counter, const struct range *range)
{
	struct range *current = &counter->current, joined = *range;
	int err = current->tag != range->tag ? close_current(counter) : 0;

	if (err || overlaps_counted(counter, range))
		return err;
	joined.from = MIN(current->from, range->from);
	joined.to = MAX(current->to, range->to);
	if (current->from < current->to && !overlaps_counted(counter, &joined)) {
		*current = joined;
		return 1;
	}
	err = close_current(counter);
	*current = *range;
	return err ?: 1;
}

int sum_reading(struct gputap_reading *sum, const struct gputap_reading *more)
{
	int err = sum_count(&sum->value, more->value);

	if (!err)
		err = sum_count(&sum->base, more->base);
	if (!err)
		err = sum_count(&sum->enabled_ns, more->enabled_ns);
	if (!err)
		err = sum_count(&sum->running_ns, more->running_ns);
	return err;
}

int counter_totals_add(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t input, uint64_t realtime_offset, uint64_t time_ns)
{
	struct range range = { .from = reading->from_ns + realtime_offset, .tag = input };
	struct counter *counter;
	int result;

	/* Keep the end from wrapping around. Only a capture with absurd clocks comes near that. */
	range.from = MIN(range.from, INT64_MAX);
	range.to = range.from + MAX(reading->to_ns - reading->from_ns, 1);

	result = find_counter(profile, reading, 0, &counter);
	if (result)
		return result;
	result = count_time(counter, &range);
	if (!result)
		profile->info.repeated_readings++;
	if (result <= 0)
		return result;
	result = find_counter(profile, reading, time_ns, &counter);
	if (result)
		return result;
	return sum_reading(&counter->public.reading, &reading->reading) ?: 1;
}

static int compare_places(const struct counter *a, const struct counter *b)
{
	const int order = ORDER(a->public.time_ns, b->public.time_ns) ?:
				  strcmp(a->public.host, b->public.host);

	return order ?: strcmp(a->info.device.text, b->info.device.text);
}

static int compare_keys(const void *left, const void *right)
{
	const struct counter *a = *(struct counter *const *)left;
	const struct counter *b = *(struct counter *const *)right;
	int order = compare_places(a, b);

	if (!order)
		order = strcmp(a->info.name, b->info.name);
	if (!order)
		order = strcmp(a->info.unit, b->info.unit);
	if (!order)
		order = ORDER(a->info.conversion, b->info.conversion);
	return order ?: ORDER(a->info.scale, b->info.scale);
}

static int add_counter(void *sum, void *item)
{
	struct counter *total = *(struct counter **)sum;
	const struct counter *counter = *(struct counter **)item;

	total->rank = MIN(total->rank, counter->rank);
	return sum_reading(&total->public.reading, &counter->public.reading);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct counter *a = *(struct counter *const *)left;
	const struct counter *b = *(struct counter *const *)right;

	return compare_places(a, b) ?: ORDER(a->rank, b->rank);
}

int counter_totals_finish(struct gputap_profile *profile)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct counter *),
					    .compare = compare_keys,
					    .add = add_counter };
	struct counter *counter;
	int err;

	map_for_each(counter, &profile->counter_set) {
		if (profile->opts.flags & GPUTAP_PROFILE_SUM_HOSTS)
			counter->public.host = "";
		if (profile->opts.flags & GPUTAP_PROFILE_SUM_DEVICES)
			counter->info.device = (struct gputap_address){};
	}
	err = sum_equal_items(&profile->counters, &ops);
	vector_sort(&profile->counters, compare_ranks);
	profile->info.counter_count = vector_count(&profile->counters);
	return err;
}

static void free_counter(void *value)
{
	struct counter *counter = value;

	vector_free(&counter->counted);
}

void counter_totals_free(struct gputap_profile *profile)
{
	map_free(&profile->counter_set, free_counter);
	vector_free(&profile->counters);
}

const struct gputap_profile_counter *gputap_profile_counter(const struct gputap_profile *profile,
							    size_t index)
{
	struct counter *const *counter = vector_at(&profile->counters, index);

	return counter ? &(*counter)->public : NULL;
}
