// SPDX-License-Identifier: MIT
/* The rows of a profile: the samples of each instruction in each place. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

/*
 * The key of kernel_sums, whose values are struct gputap_sums *. Streams with equal keys share
 * their sums, so memory does not grow with the number of streams.
 */
struct sums_key {
	char host[HOST_BYTES];
	struct gputap_address device;
	uint32_t tile;
	uint32_t layout;
	uint64_t base;
	const struct gputap_kernel *kernel;
	uintptr_t ambiguous; /* as wide as a pointer, since a key must have no padding */
};

int rows_find_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		   const struct ip_symbol *symbol, struct gputap_sums **sums)
{
	const uint32_t flags = profile->opts.flags;
	struct sums_key key = {
		.tile = flags & GPUTAP_PROFILE_SUM_TILES ? GPUTAP_TILE_UNKNOWN : stream->info->tile,
		.layout = stream->info->layout,
		.base = symbol->base,
		.kernel = symbol->kernel,
		.ambiguous = symbol->ambiguous,
	};
	struct gputap_sums **found;
	int result;

	if (!(flags & GPUTAP_PROFILE_SUM_HOSTS))
		snprintf(key.host, sizeof(key.host), "%s", stream->host);
	if (!(flags & GPUTAP_PROFILE_SUM_DEVICES))
		key.device = stream->info->device;

	result = map_add(&profile->kernel_sums, &key, sizeof(key), sizeof(void *), &found);
	if (result > 0)
		result = gputap_sums_create(key.layout, found);
	if (!result)
		*sums = *found;
	return result;
}

int rows_fill(struct gputap_profile_row *row, enum gputap_layout layout,
	      const struct ip_symbol *symbol, const struct gputap_stall_row *stalls)
{
	unsigned int slot;
	int err = 0;

	row->stalls = *stalls;
	row->kernel = symbol->kernel;
	row->offset = symbol->kernel ? offset_in_kernel(layout, stalls->ip, symbol->base) : 0;
	row->ambiguous = symbol->ambiguous;
	row->samples = 0;
	if (!row->measured)
		for (slot = 0; slot < GPUTAP_STALL_COUNTS; slot++)
			row->measured |= (uint32_t)gputap_layout_has(layout, slot) << slot;
	for (slot = 0; slot < GPUTAP_STALL_SLOTS && !err; slot++)
		err = sum_count(&row->samples, stalls->count[slot]);
	return err;
}

static int count_row(struct gputap_profile_info *info, const struct gputap_profile_row *row)
{
	const int err = sum_count(&info->all_kernels_samples, row->samples);

	if (row->ambiguous)
		info->ambiguous_samples += row->samples;
	else if (!row->kernel)
		info->unknown_samples += row->samples;
	return err;
}

static int add_rows(struct gputap_profile *profile, const struct sums_key *key,
		    struct gputap_sums *sums)
{
	const struct ip_symbol symbol = { .kernel = key->kernel,
					  .base = key->base,
					  .ambiguous = key->ambiguous };
	struct gputap_profile_row row = {
		.size = sizeof(row),
		.host = key->host,
		.device = key->device.text,
		.tile = key->tile,
	};
	const bool passes = filter_passes_kernel(profile, key->kernel);
	int err = key->kernel ? filter_note_kernel(profile, key->kernel) : 0;
	size_t count, i;
	const struct gputap_stall_row *stalls = gputap_sums_rows(sums, &count);

	for (i = 0; i < count && !err; i++) {
		err = rows_fill(&row, key->layout, &symbol, &stalls[i]);
		if (!err)
			err = count_row(&profile->info, &row);
		if (!err && passes) {
			profile->info.samples += row.samples;
			err = vector_push(&profile->rows, &row);
		}
	}
	return err;
}

static int compare_kernels(const struct gputap_profile_row *a, const struct gputap_profile_row *b)
{
	int order;

	if (!a->kernel || !b->kernel)
		return ORDER(!a->kernel, !b->kernel) ?: ORDER(a->ambiguous, b->ambiguous);
	order = strcmp(a->kernel->name, b->kernel->name);
	if (!order)
		order = ORDER(a->offset, b->offset);
	return order ?: ORDER((uintptr_t)a->kernel, (uintptr_t)b->kernel);
}

static int compare_keys(const void *left, const void *right)
{
	const struct gputap_profile_row *a = left, *b = right;
	int order = strcmp(a->host, b->host);

	if (!order)
		order = strcmp(a->device, b->device);
	if (!order)
		order = ORDER(a->tile, b->tile);
	if (!order)
		order = ORDER(a->stalls.ip, b->stalls.ip);
	return order ?: compare_kernels(a, b);
}

static int compare_samples(const void *left, const void *right)
{
	const struct gputap_profile_row *a = left, *b = right;

	return ORDER(b->samples, a->samples) ?: compare_keys(a, b);
}

static int add_row(void *sum, void *item)
{
	struct gputap_profile_row *total = sum;
	const struct gputap_profile_row *row = item;

	total->measured |= row->measured;
	total->samples += row->samples;
	sum_stalls(total->stalls.count, row->stalls.count, GPUTAP_STALL_SLOTS);
	return 0;
}

static void free_sums(void *value)
{
	struct gputap_sums **sums = value;

	gputap_sums_destroy(*sums);
	*sums = NULL;
}

int rows_finish(struct gputap_profile *profile)
{
	static const struct sum_ops ops = { sizeof(struct gputap_profile_row), compare_keys,
					    add_row };
	struct gputap_sums **sums;
	int err;

	/* The sums go one by one, to save memory. Their keys stay, as rows point to them. */
	map_for_each(sums, &profile->kernel_sums) {
		err = add_rows(profile, map_key(sums), *sums);
		if (err)
			return err;
		free_sums(sums);
	}
	/* Sums that differ only in their layout can give rows with equal keys. */
	err = sum_equal_items(&profile->rows, &ops);
	vector_sort(&profile->rows, compare_samples);
	profile->info.row_count = vector_count(&profile->rows);
	return err;
}

void rows_free(struct gputap_profile *profile)
{
	vector_free(&profile->rows);
	map_free(&profile->kernel_sums, free_sums);
}

const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index)
{
	return vector_at(&profile->rows, index);
}

static bool lacks_line(const struct gputap_profile_row *row, enum gputap_no_lines why)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];

	if (!row->kernel->has_lines)
		return row->kernel->why_no_lines == why;
	return why == GPUTAP_NO_LINES_NOT_DESCRIBED &&
	       !gputap_kernel_locate(row->kernel, row->offset, frames);
}

uint64_t gputap_profile_samples_without_line(const struct gputap_profile *profile,
					     enum gputap_no_lines why)
{
	const struct gputap_profile_row *row;
	uint64_t samples = 0;

	vector_for_each(row, &profile->rows)
		if (row->kernel && lacks_line(row, why))
			samples += row->samples;
	return samples;
}
