// SPDX-License-Identifier: MIT
/*
 * A profile's samples, summed by a key, and the comparison of two profiles. A key is the set of
 * fields that make_row() fills: the others stay empty, so rows that differ only in those are summed.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/moved-files.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* Rows are summed on the way once there are this many, as a key often has far fewer values. */
#define ROWS_BEFORE_SUM 16384

struct gputap_breakdown {
	struct gputap_breakdown_info info;
	struct vector rows; /* struct gputap_breakdown_row */
};

static bool is_by_build(enum gputap_key key)
{
	return key == GPUTAP_BY_BUILD || key == GPUTAP_BY_BUILD_OFFSET;
}

static void clear_place(struct gputap_breakdown_row *row)
{
	row->host = "";
	row->device = "";
	row->tile = GPUTAP_TILE_UNKNOWN;
}

static struct gputap_breakdown_row make_row(struct gputap_profile *profile,
					    const struct gputap_profile_row *from,
					    enum gputap_key key)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct gputap_breakdown_row row = {
		.size = sizeof(row),
		.host = from->host,
		.device = from->device,
		.tile = from->tile,
		.measured = from->measured,
		.samples = from->samples,
		.stalls = from->stalls,
		.code = from->kernel,
		.kernel = from->ambiguous ? GPUTAP_AMBIGUOUS_NAME : NULL,
		.has_ip = key == GPUTAP_BY_IP || !from->kernel,
	};

	if (is_by_build(key))
		clear_place(&row);
	if (!row.has_ip)
		row.stalls.ip = 0;
	if (!from->kernel)
		return row;

	row.kernel = shown_name(profile, from->kernel->name);
	if (key == GPUTAP_BY_KERNEL || key == GPUTAP_BY_BUILD || is_runtime_code(from->kernel))
		return row;
	if (key != GPUTAP_BY_BUILD_OFFSET &&
	    gputap_profile_locate(profile, from->kernel, from->offset, frames)) {
		row.file = frames[0].file;
		row.line = frames[0].line;
	}
	if (key != GPUTAP_BY_LINE || !row.file) {
		row.has_offset = 1;
		row.offset = from->offset;
	}
	return row;
}

/* As strcmp(), with NULL last. */
static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : ORDER(!a, !b);
}

/* The mangled name, since two kernels can have the same demangled one. */
static const char *symbol_of(const struct gputap_breakdown_row *row)
{
	return row->code ? row->code->name : row->kernel;
}

static int compare_keys(const void *left, const void *right)
{
	const struct gputap_breakdown_row *a = left, *b = right;
	int order = compare_texts(a->host, b->host);

	if (!order)
		order = compare_texts(a->device, b->device);
	if (!order)
		order = ORDER(a->tile, b->tile);
	if (!order)
		order = ORDER(a->stalls.ip, b->stalls.ip);
	if (!order)
		order = compare_texts(symbol_of(a), symbol_of(b));
	if (!order)
		order = compare_texts(a->file, b->file);
	if (!order)
		order = ORDER(a->line, b->line);
	return order ?: ORDER(a->offset, b->offset);
}

static int compare_builds(const void *left, const void *right)
{
	const struct gputap_breakdown_row *a = left, *b = right;

	return compare_keys(a, b) ?: ORDER((uintptr_t)a->code, (uintptr_t)b->code);
}

static int add_row(void *sum, void *item)
{
	struct gputap_breakdown_row *total = sum;
	const struct gputap_breakdown_row *row = item;

	total->measured |= row->measured;
	total->samples += row->samples;
	total->samples_before += row->samples_before;
	sum_stalls(total->stalls.count, row->stalls.count, GPUTAP_STALL_SLOTS);
	return 0;
}

static int sum_rows(struct vector *rows, enum gputap_key key)
{
	const struct sum_ops ops = { sizeof(struct gputap_breakdown_row),
				     is_by_build(key) ? compare_builds : compare_keys, add_row };

	return sum_equal_items(rows, &ops);
}

static uint64_t size_of_change(const struct gputap_breakdown_row *row)
{
	return MAX(row->samples, row->samples_before) - MIN(row->samples, row->samples_before);
}

/* Outside a comparison, samples_before is 0, and this is the order of falling samples. */
static int compare_changes(const void *a, const void *b)
{
	return ORDER(size_of_change(b), size_of_change(a)) ?: compare_keys(a, b);
}

static int sum_and_rank(struct vector *rows, enum gputap_key key)
{
	const int err = sum_rows(rows, key);

	vector_sort(rows, compare_changes);
	return err;
}

static int add_profile(struct vector *rows, struct gputap_profile *profile, enum gputap_key key)
{
	const struct gputap_profile_info *info = &profile->info;
	/* With no kernel known, the rows of the profile are already distinct and in order. */
	const bool needs_sum = is_by_build(key) ||
			       info->unknown_samples < info->all_kernels_samples;
	const struct gputap_profile_row *from;
	size_t summed_count = 0;
	int err;

	vector_for_each(from, &profile->rows) {
		const struct gputap_breakdown_row row = make_row(profile, from, key);

		err = vector_push(rows, &row);
		if (!err && needs_sum && key != GPUTAP_BY_IP &&
		    sum_is_due(rows, summed_count, ROWS_BEFORE_SUM)) {
			err = sum_rows(rows, key);
			summed_count = vector_count(rows);
		}
		if (err)
			return err;
	}
	return needs_sum ? sum_and_rank(rows, key) : 0;
}

/* Makes a breakdown of @rows, which it takes over even if it fails, or if @err is set. */
static int publish(int err, struct vector *rows, struct gputap_breakdown **result)
{
	struct gputap_breakdown *breakdown = err ? NULL : calloc(1, sizeof(*breakdown));
	const struct gputap_breakdown_row *row;

	if (!breakdown) {
		vector_free(rows);
		return err ?: gputap_fail_memory();
	}
	breakdown->rows = *rows;
	breakdown->info.size = sizeof(breakdown->info);
	breakdown->info.row_count = vector_count(rows);
	vector_for_each(row, rows) {
		breakdown->info.samples += row->samples;
		breakdown->info.samples_before += row->samples_before;
	}
	*result = breakdown;
	return 0;
}

int gputap_breakdown_create(struct gputap_profile *profile, enum gputap_key key,
			    struct gputap_breakdown **breakdown)
{
	struct vector rows = {};
	int err;

	if (!profile || !breakdown)
		return gputap_fail_null();
	if ((unsigned int)key > GPUTAP_BY_BUILD_OFFSET)
		return gputap_fail(-EINVAL, "%u is no enum gputap_key", (unsigned int)key);
	err = add_profile(&rows, profile, key);
	return publish(err, &rows, breakdown);
}

/* Places and addresses mean nothing across two runs. */
static void clear_addresses(struct vector *rows)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		clear_place(row);
		row->stalls.ip = 0;
		row->has_ip = 0;
		row->offset = 0;
		row->has_offset = 0;
	}
}

static void turn_into_before(struct vector *rows)
{
	struct gputap_breakdown_row *row;

	vector_for_each(row, rows) {
		row->samples_before = row->samples;
		row->samples = 0;
		row->stalls = (struct gputap_stall_row){};
	}
}

int gputap_breakdown_compare(struct gputap_profile *before, struct gputap_profile *after,
			     enum gputap_key key, struct gputap_breakdown **breakdown)
{
	struct vector rows = {}, after_rows = {};
	int err;

	if (!before || !after || !breakdown)
		return gputap_fail_null();
	if (key != GPUTAP_BY_KERNEL && key != GPUTAP_BY_LINE)
		return gputap_fail(-EINVAL, "two profiles are compared by kernel or by line");

	err = add_profile(&rows, before, key);
	turn_into_before(&rows);
	if (!err)
		err = add_profile(&after_rows, after, key);
	if (!err)
		err = rename_moved_files(&rows, &after_rows);
	if (!err)
		err = vector_append(&rows, vector_items(&after_rows), vector_count(&after_rows),
				    sizeof(struct gputap_breakdown_row));
	vector_free(&after_rows);
	clear_addresses(&rows);
	if (!err)
		err = sum_and_rank(&rows, key);
	return publish(err, &rows, breakdown);
}

void gputap_breakdown_destroy(struct gputap_breakdown *breakdown)
{
	if (!breakdown)
		return;
	vector_free(&breakdown->rows);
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
