/* SPDX-License-Identifier: MIT */
/* Adding up: counts that must not overflow, and the items of a vector that have equal keys. */
#ifndef GPUTAP_PROFILE_SUM_H
#define GPUTAP_PROFILE_SUM_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/util.h"
#include "base/vector.h"

/* These give -EOVERFLOW above INT64_MAX, the limit of every count that a profile shows. */
int sum_count(uint64_t *total, uint64_t more);
int sum_cycles(uint64_t samples, uint64_t period_cycles, uint64_t *cycles);
int sum_counts(struct gputap_profile_counts *total, const struct gputap_profile_counts *more);

/* Stops at INT64_MAX, which neither number may pass. */
static inline void add_within_range(uint64_t *total, uint64_t more)
{
	*total = MIN(*total + more, INT64_MAX);
}

/* Adds @count stall counts. They are parts of a total that was checked, so they cannot overflow. */
static inline void sum_stalls(uint64_t *total, const uint64_t *more, size_t count)
{
	while (count--)
		total[count] += more[count];
}

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

struct sum_ops {
	size_t item_bytes;
	int (*compare)(const void *left, const void *right);
	/* Adds @item to @sum. Frees what @item owns, even if it fails. */
	int (*add)(void *sum, void *item);
	/* In place of `compare`, if that is NULL. */
	int (*compare_with)(const void *left, const void *right, void *context);
	void *context;
};

/* Sorts @items, and replaces those that compare equal with their sum. Returns the first error. */
int sum_equal_items(struct vector *items, const struct sum_ops *ops);
/* Keeps those @count items, at least 1, that a sort would put first. It does not use `add`. */
void keep_first_items(struct vector *items, size_t count, const struct sum_ops *ops);

/*
 * For a vector that is summed now and then as it fills, to bound its memory: whether it has grown
 * enough, since it had @summed_count items, for the time of all sums to stay near that of one.
 */
static inline bool sum_is_due(const struct vector *items, size_t summed_count, size_t slack)
{
	return vector_count(items) > 2 * summed_count + slack;
}

#endif /* GPUTAP_PROFILE_SUM_H */
