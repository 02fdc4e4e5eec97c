// SPDX-License-Identifier: MIT
/* Checked sums of counts, and the one loop that sorts items and adds equal neighbours. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/sum.h"

int sum_count(uint64_t *total, uint64_t more)
{
	if (more > INT64_MAX - *total)
		return gputap_fail(-EOVERFLOW, "a total passes 63 bits, which no real run reaches");
	*total += more;
	return 0;
}

int sum_cycles(uint64_t samples, uint64_t period_cycles, uint64_t *cycles)
{
	uint64_t product;

	if (__builtin_mul_overflow(samples, period_cycles, &product))
		product = UINT64_MAX;
	return sum_count(cycles, product);
}

int sum_counts(struct gputap_profile_counts *total, const struct gputap_profile_counts *more)
{
	int err;

	/* These two are parts of counts that are checked below. */
	total->unmerged_records += more->unmerged_records;
	total->lost_buffers += more->lost_buffers;

	err = sum_count(&total->records, more->records);
	if (!err)
		err = sum_count(&total->lost_records, more->lost_records);
	if (!err)
		err = sum_count(&total->hardware_overflows, more->hardware_overflows);
	return err;
}

static int compare_items(const void *left, const void *right, void *context)
{
	const struct sum_ops *ops = context;

	if (ops->compare)
		return ops->compare(left, right);
	return ops->compare_with(left, right, ops->context);
}

static bool is_strictly_rising(const struct vector *items, const struct sum_ops *ops)
{
	size_t i;

	for (i = 1; i < vector_count(items); i++)
		if (compare_items(vector_at(items, i - 1), vector_at(items, i), (void *)ops) >= 0)
			return false;
	return true;
}

int sum_equal_items(struct vector *items, const struct sum_ops *ops)
{
	void *sum = NULL, *item;
	size_t kept = 0;
	int first_err = 0;

	if (is_strictly_rising(items, ops))
		return 0;
	vector_sort_with(items, compare_items, (void *)ops);
	vector_for_each(item, items) {
		if (sum && !compare_items(sum, item, (void *)ops)) {
			const int err = ops->add(sum, item);

			/* Go on after an error, so that the vector is fit to be freed. */
			if (!first_err)
				first_err = err;
			continue;
		}
		sum = vector_at(items, kept++);
		if (sum != item)
			memcpy(sum, item, ops->item_bytes);
	}
	vector_truncate(items, kept);
	return first_err;
}

/* The candidates gather at the front, and are cut to @count whenever there are twice as many. */
void keep_first_items(struct vector *items, size_t count, const struct sum_ops *ops)
{
	void *item, *last = NULL;
	size_t kept = 0;

	if (vector_count(items) <= count)
		return;
	vector_for_each(item, items) {
		if (last && compare_items(item, last, (void *)ops) > 0)
			continue;
		memmove(vector_at(items, kept++), item, ops->item_bytes);
		if (kept < 2 * count)
			continue;
		qsort_r(vector_items(items), kept, ops->item_bytes, compare_items, (void *)ops);
		kept = count;
		last = vector_at(items, count - 1);
	}
	vector_truncate(items, kept);
	vector_sort_with(items, compare_items, (void *)ops);
	vector_truncate(items, count);
}
