// SPDX-License-Identifier: MIT
/* Unions of ranges, and the choice of ranges that cover the most without overlapping. */
#include <stdbool.h>
#include <stdlib.h>

#include "profile/programs/ranges.h"
#include "base/error.h"
#include "base/util.h"

int ranges_add(struct vector *set, uint64_t from, uint64_t to)
{
	struct range range = { .from = from, .to = to }, *ranges = vector_items(set);
	size_t count = vector_count(set);

	if (from >= to)
		return 0;
	if (!count || from < ranges[count - 1].from || from > ranges[count - 1].to)
		return vector_push(set, &range);
	ranges[count - 1].to = MAX(ranges[count - 1].to, to);
	return 0;
}

int ranges_add_all(struct vector *set, const struct vector *more)
{
	return vector_append(set, vector_items(more), vector_count(more), sizeof(struct range));
}

static int compare_starts(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return ORDER(a->from, b->from);
}

static int compare_starts_falling(const void *left, const void *right)
{
	return -compare_starts(left, right);
}

static int compare_ends(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return ORDER(a->to, b->to) ?: ORDER(a->tag, b->tag);
}

void ranges_join(struct vector *set)
{
	struct range *ranges = vector_items(set);
	size_t kept = 0, i;

	vector_sort(set, compare_starts);
	for (i = 0; i < vector_count(set); i++) {
		if (kept && ranges[i].from <= ranges[kept - 1].to)
			ranges[kept - 1].to = MAX(ranges[kept - 1].to, ranges[i].to);
		else
			ranges[kept++] = ranges[i];
	}
	vector_truncate(set, kept);
}

uint64_t ranges_union(struct vector *set)
{
	const struct range *range;
	uint64_t length = 0;

	ranges_join(set);
	vector_for_each(range, set)
		length += range->to - range->from;
	return length;
}

/* Of ranges in order of their ends, how many end before range @index begins. */
static size_t count_before(const struct range *ranges, size_t index)
{
	size_t low = 0, high = index;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].to <= ranges[index].from)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct score {
	uint64_t length;
	uint64_t bonus;
};

static bool is_better(struct score a, struct score b)
{
	return (ORDER(a.length, b.length) ?: ORDER(a.bonus, b.bonus)) > 0;
}

/* Weighted interval scheduling: best[i] is the most that the first i ranges can cover. */
int ranges_choose(struct vector *set)
{
	size_t count = vector_count(set), i;
	struct score *best = calloc(count + 1, sizeof(*best));
	const struct range *ranges = vector_items(set);
	struct vector chosen = {};
	int err = 0;

	if (!best)
		return gputap_fail_memory();
	vector_sort(set, compare_ends);
	for (i = 0; i < count; i++) {
		struct score with = best[count_before(ranges, i)];

		with.length += ranges[i].to - ranges[i].from;
		with.bonus += ranges[i].bonus;
		best[i + 1] = is_better(with, best[i]) ? with : best[i];
	}

	for (i = count; i && !err;) {
		if (!is_better(best[i], best[i - 1])) {
			i--;
			continue;
		}
		err = vector_push(&chosen, &ranges[i - 1]);
		i = count_before(ranges, i - 1);
	}
	free(best);
	vector_free(set);
	*set = chosen;
	return err;
}

const struct range *ranges_find(const struct vector *set, uint64_t from)
{
	struct range key = { .from = from };

	if (!vector_count(set))
		return NULL;
	return bsearch(&key, vector_items(set), vector_count(set), sizeof(key),
		       compare_starts_falling);
}
