// SPDX-License-Identifier: MIT
/* A profile's samples, summed by a key, and the comparison of two profiles. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/breakdown.h"
#include "profile/compare/lines.h"
#include "profile/sum.h"

/* Rows are summed on the way once there are this many, as a key often has far fewer values. */
#define ROWS_BEFORE_SUM 16384

static int add_samples(struct vector *rows, struct gputap_profile *profile, const struct row *from,
		       enum gputap_key key)
{
	struct gputap_breakdown_row row;

	if (key == GPUTAP_BY_CAUSE)
		return breakdown_add_by_cause(rows, profile, from);
	row = breakdown_make_row(profile, from, key);
	return vector_push(rows, &row);
}

/* Moves @of_tile, which are all rows of one tile and interval, to the end of @rows. */
static int end_tile(struct vector *rows, struct vector *of_tile, struct grouping *grouping)
{
	const struct sum_ops by_weight = { .item_bytes = sizeof(struct gputap_breakdown_row),
					   .compare_with = breakdown_compare_weights,
					   .context = grouping };
	int err = breakdown_sum_rows(of_tile, grouping);
	const size_t count = vector_count(of_tile);

	if (grouping->max_rows)
		keep_first_items(of_tile, grouping->max_rows, &by_weight);
	grouping->omitted_count += count - vector_count(of_tile);
	if (!err && !vector_count(rows)) {
		vector_free(rows);
		*rows = *of_tile;
		*of_tile = (struct vector){};
	} else if (!err) {
		err = vector_append(rows, vector_items(of_tile), vector_count(of_tile),
				    by_weight.item_bytes);
	}
	vector_truncate(of_tile, 0);
	return err;
}

static bool begins_tile(const struct vector *of_tile, const struct row *from, enum gputap_key key)
{
	const struct gputap_breakdown_row *row = vector_at(of_tile, 0);

	if (!row || row->time_ns != from->time_ns)
		return row;
	return !is_by_build(key) &&
	       (row->tile != from->public.tile || compare_texts(row->host, from->public.host) ||
		compare_texts(row->device, from->public.device));
}

static int add_tiles(struct vector *rows, struct gputap_profile *profile, struct grouping *grouping)
{
	struct vector of_tile = {};
	size_t summed_count = 0;
	const struct row *from;
	int err = 0;

	rows_for_each(from, profile) {
		if (begins_tile(&of_tile, from, grouping->key)) {
			err = end_tile(rows, &of_tile, grouping);
			summed_count = 0;
		} else if (sum_is_due(&of_tile, summed_count, ROWS_BEFORE_SUM)) {
			err = breakdown_sum_rows(&of_tile, grouping);
			summed_count = vector_count(&of_tile);
		}
		if (!err)
			err = add_samples(&of_tile, profile, from, grouping->key);
		if (err)
			break;
	}
	if (!err)
		err = end_tile(rows, &of_tile, grouping);
	vector_free(&of_tile);
	return err;
}

/* @stats must be empty. The rows will point into it. */
static int add_profile(struct vector *rows, struct vector *stats, struct gputap_profile *profile,
		       struct grouping *grouping)
{
	const bool joins_launches = breakdown_has_launches(profile, grouping);
	int err;

	/* Launches need the row of their kernel, however few samples it has. */
	if (joins_launches)
		grouping->max_rows = 0;
	err = add_tiles(rows, profile, grouping);
	if (!err && joins_launches)
		err = breakdown_add_launches(rows, stats, profile, grouping);
	vector_sort_with(rows, breakdown_compare_weights, grouping);
	return err;
}

/* Makes a breakdown of @rows and @stats, which it takes over even if it fails, or if @err is set. */
static int publish(int err, struct vector *rows, struct vector *stats,
		   struct gputap_breakdown **result)
{
	struct gputap_breakdown *breakdown = err ? NULL : calloc(1, sizeof(*breakdown));
	const struct gputap_breakdown_row *row;

	if (!breakdown) {
		vector_free(rows);
		vector_free(stats);
		return err ?: gputap_fail_memory();
	}
	breakdown->rows = *rows;
	breakdown->stats = *stats;
	breakdown->info.size = sizeof(breakdown->info);
	breakdown->info.row_count = vector_count(rows);
	vector_for_each(row, rows) {
		breakdown->info.samples += row->samples;
		breakdown->info.samples_before += row->samples_before;
		breakdown->info.cycles += row->cycles;
		breakdown->info.cycles_before += row->cycles_before;
	}
	*result = breakdown;
	return 0;
}

int gputap_breakdown_create_top(struct gputap_profile *profile, enum gputap_key key, size_t count,
				struct gputap_breakdown **breakdown)
{
	struct vector rows = {}, stats = {};
	struct grouping grouping;
	int err;

	if (!profile || !breakdown)
		return gputap_fail_null();
	if ((unsigned int)key > GPUTAP_BY_CALLER)
		return gputap_fail(-EINVAL, "%u is no enum gputap_key", (unsigned int)key);
	if (key == GPUTAP_BY_PHASE && !(profile->opts.flags & GPUTAP_PROFILE_PHASES))
		return gputap_fail(-EINVAL, "a breakdown by phase needs GPUTAP_PROFILE_PHASES");
	if (key == GPUTAP_BY_CALLER && !(profile->opts.flags & GPUTAP_PROFILE_CALLERS))
		return gputap_fail(-EINVAL, "a breakdown by caller needs GPUTAP_PROFILE_CALLERS");
	if (key == GPUTAP_BY_PROCESS && (profile->opts.flags & GPUTAP_PROFILE_SUM_PROCESSES))
		return gputap_fail(
			-EINVAL, "the profile sums over processes, so it has no breakdown by them");
	grouping = breakdown_grouping(profile, key);
	grouping.max_rows = count;
	err = add_profile(&rows, &stats, profile, &grouping);
	err = publish(err, &rows, &stats, breakdown);
	if (err)
		return err;

	(*breakdown)->profile = profile;
	(*breakdown)->key = key;
	(*breakdown)->info.omitted_count = grouping.omitted_count;
	err = key == GPUTAP_BY_CAUSE ? breakdown_list_waiters(*breakdown) : 0;
	if (err) {
		gputap_breakdown_destroy(*breakdown);
		*breakdown = NULL;
	}
	return err;
}

int gputap_breakdown_create(struct gputap_profile *profile, enum gputap_key key,
			    struct gputap_breakdown **breakdown)
{
	return gputap_breakdown_create_top(profile, key, 0, breakdown);
}

/* Places, addresses and processes mean nothing across two runs. */
static void clear_addresses(struct vector *rows, bool keeps_cycles)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		breakdown_clear_place(row);
		row->stalls.ip = 0;
		row->has_ip = 0;
		row->offset = 0;
		row->has_offset = 0;
		row->process = NULL;
		row->has_several_processes = 0;
		row->has_namesake = 0;
		if (!keeps_cycles)
			row->cycles = row->cycles_before = 0;
	}
}

static void turn_into_before(struct vector *rows)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		row->samples_before = row->samples;
		row->cycles_before = row->cycles;
		row->samples = 0;
		row->cycles = 0;
		row->stalls = (struct gputap_stall_row){};
	}
}

int gputap_breakdown_compare(struct gputap_profile *before, struct gputap_profile *after,
			     struct gputap_breakdown **breakdown)
{
	struct grouping grouping = { .key = GPUTAP_BY_LINE,
				     .sums_attributions = true,
				     .is_comparison = true };
	struct vector rows = {}, after_rows = {}, stats = {};
	int err;

	if (!before || !after || !breakdown)
		return gputap_fail_null();

	err = add_profile(&rows, &stats, before, &grouping);
	turn_into_before(&rows);
	if (!err)
		err = add_profile(&after_rows, &stats, after, &grouping);
	if (!err)
		err = match_lines(before, &rows, after, &after_rows);
	if (!err)
		err = vector_append(&rows, vector_items(&after_rows), vector_count(&after_rows),
				    sizeof(struct gputap_breakdown_row));
	vector_free(&after_rows);
	clear_addresses(&rows, before->knows_periods && after->knows_periods);
	if (!err)
		err = breakdown_sum_rows(&rows, &grouping);
	vector_sort_with(&rows, breakdown_compare_weights, &grouping);
	return publish(err, &rows, &stats, breakdown);
}

static int compare_times(const void *left, const void *right, void *context)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	const int order = ORDER(b->stats && b->stats->time.count, a->stats && a->stats->time.count);

	return order ?: ORDER(time_of(b), time_of(a)) ?: breakdown_compare_weights(a, b, context);
}

void gputap_breakdown_sort_by_time(struct gputap_breakdown *breakdown)
{
	vector_sort_with(&breakdown->rows, compare_times,
			 &(struct grouping){ .key = GPUTAP_BY_KERNEL });
}

void gputap_breakdown_destroy(struct gputap_breakdown *breakdown)
{
	if (!breakdown)
		return;
	vector_free(&breakdown->rows);
	vector_free(&breakdown->stats);
	vector_free(&breakdown->waiters);
	free(breakdown);
}

const struct gputap_breakdown_info *gputap_breakdown_info(const struct gputap_breakdown *breakdown)
{
	return &breakdown->info;
}

const struct gputap_breakdown_row *gputap_breakdown_row(const struct gputap_breakdown *breakdown,
							size_t index)
{
	return vector_at(&breakdown->rows, index);
}
