// SPDX-License-Identifier: MIT
/* Checked sums of counts, and the one loop that sorts items and adds equal neighbours. */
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

int sum_equal_items(struct vector *items, const struct sum_ops *ops)
{
	void *sum = NULL, *item;
	size_t kept = 0;
	int first_err = 0;

	vector_sort(items, ops->compare);
	vector_for_each(item, items) {
		if (sum && !ops->compare(sum, item)) {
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
