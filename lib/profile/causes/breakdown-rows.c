// SPDX-License-Identifier: MIT
/* Causes in a breakdown: the rows by cause with their waiters, and the leading cause of other rows. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/breakdown.h"
#include "profile/causes/causes.h"
#include "profile/sum.h"

/* @wait is what causes_split_row() gave for @waiter. */
static struct gputap_breakdown_row make_wait_row(struct gputap_profile *profile,
						 const struct row *wait,
						 const struct gputap_instruction *waiter)
{
	struct gputap_breakdown_row row = breakdown_make_row(profile, wait, GPUTAP_BY_CAUSE);

	row.cause = waiter->waits_for;
	row.is_moved = waiter->awaited_count == 1;
	return row;
}

int breakdown_add_by_cause(struct vector *rows, struct gputap_profile *profile,
			   const struct row *from)
{
	const struct gputap_instruction *waiter;
	struct gputap_breakdown_row row;
	struct row wait, rest = *from;
	int err = causes_find_waiter(profile, from, &waiter);

	if (!err && waiter) {
		causes_split_row(from, waiter, &wait, &rest);
		row = make_wait_row(profile, &wait, waiter);
		err = vector_push(rows, &row);
	}
	if (err || (waiter && !rest.public.samples))
		return err;
	row = breakdown_make_row(profile, &rest, GPUTAP_BY_CAUSE);
	return vector_push(rows, &row);
}

/* Some rows of a breakdown, in the order of their keys. */
struct row_index {
	struct gputap_breakdown *breakdown;
	struct vector numbers; /* size_t */
};

static struct gputap_breakdown_row *row_at(const struct row_index *index, size_t number)
{
	return vector_at(&index->breakdown->rows, number);
}

static int compare_numbered(const void *left, const void *right, void *context)
{
	const struct row_index *index = context;

	return breakdown_compare_keys(index->breakdown, row_at(index, *(const size_t *)left),
				      row_at(index, *(const size_t *)right));
}

/* Takes those of the first @count rows that have scoreboard stalls. */
static int index_rows(struct row_index *index, size_t count)
{
	size_t number;
	int err = 0;

	for (number = 0; !err && number < count && row_at(index, number); number++)
		if (row_at(index, number)->stalls.count[GPUTAP_STALL_SBID])
			err = vector_push(&index->numbers, &number);
	vector_sort_with(&index->numbers, compare_numbered, index);
	return err;
}

/* The entry of `numbers` for the row with the key of @wanted, or NULL. */
static const size_t *find_number(const struct row_index *index,
				 const struct gputap_breakdown_row *wanted)
{
	size_t low = 0, high = vector_count(&index->numbers);

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const size_t *number = vector_at(&index->numbers, middle);
		const int order = breakdown_compare_keys(index->breakdown, wanted,
							 row_at(index, *number));

		if (!order)
			return number;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

struct found_waiter {
	size_t row; /* its number */
	struct gputap_waiter waiter;
};

static int compare_places(const void *left, const void *right)
{
	const struct found_waiter *a = left, *b = right;

	return ORDER(a->row, b->row) ?: ORDER(a->waiter.offset, b->waiter.offset);
}

static int compare_samples(const void *left, const void *right)
{
	const struct found_waiter *a = left, *b = right;
	int order = ORDER(a->row, b->row);

	if (!order)
		order = ORDER(b->waiter.samples, a->waiter.samples);
	return order ?: compare_places(a, b);
}

static int add_waiter(void *sum, void *item)
{
	struct found_waiter *total = sum;
	const struct found_waiter *more = item;

	total->waiter.samples += more->waiter.samples;
	return 0;
}

static int find_waiter(const struct row_index *index, const struct row *from, struct vector *list)
{
	struct gputap_profile *profile = index->breakdown->profile;
	const struct gputap_instruction *waiter;
	struct gputap_breakdown_row row;
	struct found_waiter found;
	struct row wait, rest;
	const size_t *number;
	const int err = causes_find_waiter(profile, from, &waiter);

	if (err || !waiter || waiter->awaited_count != 1)
		return err;
	causes_split_row(from, waiter, &wait, &rest);
	row = make_wait_row(profile, &wait, waiter);
	number = find_number(index, &row);
	if (!number)
		return 0;
	found.row = *number;
	found.waiter = (struct gputap_waiter){ waiter->offset, row.samples };
	return vector_push(list, &found);
}

int breakdown_list_waiters(struct gputap_breakdown *breakdown)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct found_waiter),
					    .compare = compare_places,
					    .add = add_waiter };
	struct row_index index = { .breakdown = breakdown };
	const struct found_waiter *found;
	struct vector list = {};
	const struct row *from;
	int err = index_rows(&index, SIZE_MAX);
	size_t i;

	rows_for_each(from, breakdown->profile)
		if (!err)
			err = find_waiter(&index, from, &list);
	if (!err)
		err = sum_equal_items(&list, &ops);
	if (!err)
		err = vector_resize(&breakdown->waiters, vector_count(&list),
				    sizeof(struct gputap_waiter));
	vector_sort(&list, compare_samples);
	for (i = 0; !err && (found = vector_at(&list, i)); i++) {
		struct gputap_waiter *waiter = vector_at(&breakdown->waiters, i);
		struct gputap_breakdown_row *row = row_at(&index, found->row);

		*waiter = found->waiter;
		if (!row->waiter_count++)
			row->waiters = waiter;
	}
	vector_free(&list);
	vector_free(&index.numbers);
	return err;
}

/* @tallies has one for each of the index's numbers. */
static int tally_row(const struct row_index *index, struct cause_tally *tallies,
		     const struct row *from)
{
	struct gputap_profile *profile = index->breakdown->profile;
	const struct gputap_breakdown_row key = breakdown_make_row(profile, from,
								   index->breakdown->key);
	const size_t *first = vector_items(&index->numbers), *number = find_number(index, &key);
	struct gputap_breakdown_row *row;
	struct cause_tally *tally;
	int err;

	if (!number)
		return 0;
	row = row_at(index, *number);
	tally = &tallies[number - first];
	/* Once a cause has more than half, no further kernel needs to be disassembled for the row. */
	if (tally->samples[tally->leader] > row->stalls.count[GPUTAP_STALL_SBID] / 2)
		return 0;
	err = cause_tally_add(tally, profile, from);
	row->cause = tally->leader;
	return err;
}

int gputap_breakdown_find_causes(struct gputap_breakdown *breakdown, size_t count)
{
	struct row_index index = { .breakdown = breakdown };
	struct cause_tally *tallies;
	struct vector groups = {};
	const struct row *from;
	int err;

	if (!breakdown)
		return gputap_fail_null();
	if (!breakdown->profile)
		return gputap_fail(-EINVAL,
				   "a comparison, or a breakdown of a namer, has no causes");
	if (breakdown->key == GPUTAP_BY_CAUSE ||
	    breakdown->profile->info.unknown_samples ==
		    breakdown->profile->info.all_kernels_samples)
		return 0;

	err = index_rows(&index, count);
	tallies = calloc(vector_count(&index.numbers) + 1, sizeof(*tallies));
	if (!tallies)
		err = gputap_fail_memory();
	/* The hot kernels often decide the cause of a row, and the many cold ones are then not read. */
	if (!err)
		err = rows_list_hot_groups(breakdown->profile, &groups);
	rows_for_each_in(from, &groups)
		if (!err && sbid_samples(from))
			err = tally_row(&index, tallies, from);
	vector_free(&groups);
	free(tallies);
	vector_free(&index.numbers);
	return err;
}
