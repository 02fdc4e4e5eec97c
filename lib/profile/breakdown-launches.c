// SPDX-License-Identifier: MIT
/* Adds the counts and times of launches to the rows of a breakdown. */
#include "profile/breakdown.h"

/*
 * Among the rows of one value on one GPU, those that take its launches come first: the hottest that
 * is not in doubt, and so on. The launches themselves come last.
 */
static int compare_for_launches(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	int order = breakdown_compare_values(a, b, context);

	if (!order)
		order = ORDER(a->attribution == ONLY_LAUNCHES, b->attribution == ONLY_LAUNCHES);
	if (!order)
		order = ORDER(is_doubtful(a->attribution), is_doubtful(b->attribution));
	return order ?: breakdown_compare_weights(a, b, context);
}

/* The first of the rows from @first up to @end that can take @launches, or NULL. */
static struct gputap_breakdown_row *find_taker(struct gputap_breakdown_row *first,
					       const struct gputap_breakdown_row *end,
					       const struct gputap_breakdown_row *launches)
{
	for (; first < end; first++)
		if (first->samples && first->attribution != GPUTAP_ATTRIBUTION_OTHER &&
		    (launches->tile == GPUTAP_TILE_UNKNOWN || launches->tile == first->tile))
			return first;
	return NULL;
}

/* Launches have no attribution, and often no tile. Each count joins one row, or stays its own. */
static void join_launches(struct vector *list, struct grouping *grouping)
{
	struct gputap_breakdown_row *rows = vector_items(list), *taker;
	size_t first = 0, kept = 0, i;

	vector_sort_with(list, compare_for_launches, grouping);
	for (i = 0; i < vector_count(list); i++) {
		if (first < kept && breakdown_compare_values(&rows[first], &rows[i], grouping))
			first = kept;
		if (rows[i].attribution == ONLY_LAUNCHES) {
			taker = find_taker(&rows[first], &rows[kept], &rows[i]);
			if (taker) {
				breakdown_add_launches_to(taker, &rows[i]);
				continue;
			}
			rows[i].attribution = GPUTAP_ATTRIBUTION_UNKNOWN;
		}
		rows[kept++] = rows[i];
	}
	vector_truncate(list, kept);
}

static const struct vector *time_sums(const struct gputap_profile *profile, enum gputap_key key)
{
	return key == GPUTAP_BY_CALLER ? &profile->callers.time_sums : &profile->times.sums;
}

static size_t count_launch_sums(const struct gputap_profile *profile, enum gputap_key key)
{
	return (keeps_launch_counts(profile) ? vector_count(&profile->launches) : 0) +
	       vector_count(time_sums(profile, key));
}

bool breakdown_has_launches(const struct gputap_profile *profile, const struct grouping *grouping)
{
	return count_launch_sums(profile, grouping->key) &&
	       (is_by_whole_kernel(grouping->key) || !is_by_code(grouping->key));
}

static struct gputap_launch_stats make_stats(const struct launch_sum *sum, enum gputap_key key)
{
	struct gputap_launch_stats stats = { .size = sizeof(stats), .time = sum->time };

	if (!is_by_whole_kernel(key))
		return stats;
	stats.kind = launch_kind_of(sum);
	stats.shape = sum->shape;
	stats.shape_launches = sum->shape.items[0] || sum->shape.group_items[0] ? sum->count : 0;
	return stats;
}

/* @stats has room for those of all @sums, so the rows can point into it. */
static int make_launch_rows(struct vector *rows, struct vector *stats,
			    struct gputap_profile *profile, const struct vector *sums,
			    enum gputap_key key)
{
	const struct launch_sum *sum;
	int err = 0;

	vector_for_each(sum, sums) {
		struct gputap_breakdown_row row = breakdown_make_launch_row(profile, sum, key);
		const struct gputap_launch_stats own = make_stats(sum, key);

		if (err || (key == GPUTAP_BY_PHASE && !row.phase) ||
		    (key != GPUTAP_BY_KERNEL && !sum->process))
			continue;
		err = vector_push(stats, &own);
		row.stats = vector_at(stats, vector_count(stats) - 1);
		if (!err)
			err = vector_push(rows, &row);
	}
	return err;
}

static int append_launch_rows(struct vector *rows, struct vector *stats,
			      struct gputap_profile *profile, const struct grouping *grouping)
{
	struct grouping by_shape = *grouping;
	struct vector added = {};
	int err = vector_reserve(stats, count_launch_sums(profile, grouping->key),
				 sizeof(struct gputap_launch_stats));

	by_shape.splits_shapes = true;
	if (!err && keeps_launch_counts(profile))
		err = make_launch_rows(&added, stats, profile, &profile->launches, grouping->key);
	if (!err)
		err = make_launch_rows(&added, stats, profile, time_sums(profile, grouping->key),
				       grouping->key);
	if (!err)
		err = breakdown_sum_rows(&added, &by_shape);
	if (!err)
		err = vector_append(rows, vector_items(&added), vector_count(&added),
				    sizeof(struct gputap_breakdown_row));
	vector_free(&added);
	return err;
}

int breakdown_add_launches(struct vector *rows, struct vector *stats,
			   struct gputap_profile *profile, struct grouping *grouping)
{
	int err = append_launch_rows(rows, stats, profile, grouping);

	if (!err)
		err = breakdown_sum_rows(rows, grouping);
	if (!err)
		join_launches(rows, grouping);
	return err;
}
