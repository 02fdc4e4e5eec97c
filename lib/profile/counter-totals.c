// SPDX-License-Identifier: MIT
/*
 * The counters of a profile: summed readings for each place.
 *
 * A counter sees the whole GPU, so recorders that ran together counted the same work. Their readings
 * share no positions as a stream's records do, and time decides: the first capture to have it wins.
 */
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "profile/ranges.h"
#include "base/error.h"
#include "base/util.h"

struct counter {
	struct gputap_profile_counter public;
	struct gputap_counter_info info;
	char host[HOST_BYTES];
	char name[NAME_BYTES];
	char unit[UNIT_BYTES];
	size_t rank; /* in order of first appearance */
	/* These are in real time. */
	void *taken; /* a tree of ranges that are counted */
	struct range run; /* the latest, which is not in it yet; tagged with its capture */
};

static int compare_places(const struct counter *a, const struct counter *b)
{
	return strcmp(a->public.host, b->public.host) ?:
		       strcmp(a->info.device.text, b->info.device.text);
}

static int compare_keys(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;
	int result = compare_places(a, b) ?: strcmp(a->info.name, b->info.name);

	if (!result)
		result = strcmp(a->info.unit, b->info.unit);
	if (!result)
		result = ORDER(a->info.conversion, b->info.conversion);
	return result ?: ORDER(a->info.scale, b->info.scale);
}

static int find_counter(struct gputap_profile *profile,
			const struct gputap_capture_reading *reading, struct counter **counter)
{
	struct counter key = { .public.host = reading->host, .info = *reading->counter }, *made;
	struct counter **found = tfind(&key, &profile->counter_set, compare_keys);

	if (found) {
		*counter = *found;
		return 0;
	}
	made = malloc(sizeof(*made));
	if (!made)
		return gputap_fail_memory();
	*made = key;
	snprintf(made->host, sizeof(made->host), "%s", reading->host);
	snprintf(made->name, sizeof(made->name), "%s", key.info.name);
	snprintf(made->unit, sizeof(made->unit), "%s", key.info.unit);
	made->info.name = made->name;
	made->info.unit = made->unit;
	made->public.size = sizeof(made->public);
	made->public.host = made->host;
	made->public.counter = &made->info;
	made->rank = buffer_count(&profile->counters, struct counter *);
	if (!tsearch(made, &profile->counter_set, compare_keys)) {
		free(made);
		return gputap_fail_memory();
	}
	*counter = made;
	return buffer_append(&profile->counters, &made, sizeof(struct counter *));
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->from >= b->to) - (a->to <= b->from);
}

static bool is_taken(const struct counter *counter, const struct range *range)
{
	return tfind(range, &counter->taken, compare_ranges);
}

static int end_run(struct counter *counter)
{
	struct range *copy;

	if (counter->run.from == counter->run.to)
		return 0;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = counter->run;
	if (!copy || !tsearch(copy, &counter->taken, compare_ranges)) {
		free(copy);
		return gputap_fail_memory();
	}
	counter->run = (struct range){};
	return 0;
}

/* 1 if nothing had @range, which is taken now, or 0. A capture's ranges join, to save memory. */
static int take_time(struct counter *counter, const struct range *range)
{
	struct range *run = &counter->run, joined;
	int err = run->tag != range->tag ? end_run(counter) : 0;

	if (err || is_taken(counter, range))
		return err;
	joined = (struct range){ MIN(run->from, range->from), MAX(run->to, range->to), range->tag,
				 0 };
	if (run->from < run->to && !is_taken(counter, &joined)) {
		*run = joined;
		return 1;
	}
	err = end_run(counter);
	*run = *range;
	return err ?: 1;
}

static int add_reading(struct gputap_reading *sum, const struct gputap_reading *more)
{
	int err = profile_count(&sum->value, more->value) ?: profile_count(&sum->base, more->base);

	if (!err)
		err = profile_count(&sum->enabled_ns, more->enabled_ns);
	return err ?: profile_count(&sum->running_ns, more->running_ns);
}

int counter_totals_add(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t input, uint64_t clock_offset)
{
	struct range range = { .from = reading->from_ns + clock_offset, .tag = input };
	struct counter *counter;
	int result;

	/* Only a capture whose clocks make no sense comes near the wrap. */
	range.from = MIN(range.from, INT64_MAX);
	range.to = range.from + MAX(reading->to_ns - reading->from_ns, 1);
	result = find_counter(profile, reading, &counter) ?: take_time(counter, &range);
	if (result < 0)
		return result;
	profile->info.repeated_readings += !result;
	return result ? add_reading(&counter->public.reading, &reading->reading) : 0;
}

static int compare_pointers(const void *left, const void *right)
{
	const struct counter *a = *(struct counter *const *)left;
	const struct counter *b = *(struct counter *const *)right;

	return compare_keys(a, b) ?: ORDER(a->rank, b->rank);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct counter *a = *(struct counter *const *)left;
	const struct counter *b = *(struct counter *const *)right;

	return compare_places(a, b) ?: ORDER(a->rank, b->rank);
}

/* This changes the keys, so the set is not searched again. */
int counter_totals_finish(struct gputap_profile *profile)
{
	size_t count = buffer_count(&profile->counters, struct counter *), kept = 0, i;
	struct counter **all = profile->counters.data;
	int err = 0;

	for (i = 0; i < count; i++) {
		if (profile->opts.flags & GPUTAP_PROFILE_SUM_HOSTS)
			*all[i]->host = '\0';
		if (profile->opts.flags & GPUTAP_PROFILE_SUM_DEVICES)
			all[i]->info.device = (struct gputap_address){};
	}
	buffer_sort(&profile->counters, sizeof(struct counter *), compare_pointers);
	for (i = 0; i < count && !err; i++) {
		if (kept && !compare_keys(all[kept - 1], all[i]))
			err = add_reading(&all[kept - 1]->public.reading, &all[i]->public.reading);
		else
			all[kept++] = all[i];
	}
	profile->counters.bytes = kept * sizeof(struct counter *);
	buffer_sort(&profile->counters, sizeof(struct counter *), compare_ranks);
	profile->info.counter_count = kept;
	return err;
}

static void free_counter(void *node)
{
	struct counter *counter = node;

	tdestroy(counter->taken, free);
	free(counter);
}

void counter_totals_free(struct gputap_profile *profile)
{
	tdestroy(profile->counter_set, free_counter);
	buffer_free(&profile->counters);
}

const struct gputap_profile_counter *gputap_profile_counter(const struct gputap_profile *profile,
							    size_t index)
{
	struct counter *const *all = profile->counters.data;

	return index < profile->info.counter_count ? &all[index]->public : NULL;
}
