// SPDX-License-Identifier: MIT
/* The OA part of a profile: summed deltas for each place and metric set, and their groups. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "capture/reports.h"
#include "profile/profile.h"
#include "profile/sum.h"

struct place {
	const char *host;
	const char *device;
	uint32_t tile;
};

/* An item of oa_totals or kernel_totals. Each stream has its own, until equal ones are summed. */
struct oa_totals {
	struct gputap_profile_totals public;
	struct place key; /* without the parts that have been summed over */
	uint32_t tiles; /* a bit for each tile that has pairs, while the key is of one GPU */
	struct place common; /* without the parts in which its streams differ */
	const struct gputap_oa_info *oa;
	struct vector groups; /* as in struct stream_sums */
	struct vector public_groups; /* struct gputap_group * */
};

/* The captures of a cluster all carry the same text, which is compiled once. */
int oa_group_find(struct gputap_profile *profile, const char *definitions,
		  struct gputap_group *const **group)
{
	const size_t bytes = strlen(definitions);
	struct gputap_group **found;
	int result = map_add(&profile->oa_groups, definitions, bytes, sizeof(void *), &found);

	if (result > 0)
		result = gputap_group_restore(definitions, bytes, found);
	*group = found;
	return result;
}

static int add_group_once(struct vector *groups, struct gputap_group *const *group)
{
	struct gputap_group *const **each;

	vector_for_each(each, groups)
		if (*each == group)
			return 0;
	return vector_push(groups, &group);
}

int oa_totals_add_group(struct gputap_profile *profile, struct stream_sums *sums,
			const struct gputap_capture_stream *stream)
{
	struct gputap_group *const *group;
	const int err = oa_group_find(profile, stream->definitions, &group);

	if (err)
		return err;
	if (gputap_group_oa_info(*group)->format != stream->info->layout)
		return gputap_fail(-EBADMSG,
				   "a stream's definitions are for another report format");
	return add_group_once(&sums->groups, group);
}

static struct place key_of(struct place place, uint32_t flags)
{
	if (flags & GPUTAP_PROFILE_SUM_HOSTS)
		place.host = "";
	if (flags & GPUTAP_PROFILE_SUM_DEVICES)
		place.device = "";
	if (flags & GPUTAP_PROFILE_SUM_TILES)
		place.tile = GPUTAP_TILE_UNKNOWN;
	return place;
}

static void note_tile(struct oa_totals *totals)
{
	if (totals->public.deltas.pairs && totals->key.tile < GPUTAP_MAX_TILES)
		totals->tiles = 1u << totals->key.tile;
}

int oa_totals_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		  struct stream_sums *sums)
{
	const struct place place = { stream->host, stream->info->device.text, stream->info->tile };
	struct gputap_group *const **first_group = vector_at(&sums->groups, 0);
	struct oa_totals totals = {
		.public.counts = sums->counts,
		.key = place,
		.common = place,
		.groups = sums->groups,
	};
	int err;

	profile->info.oa_stream_count++;
	err = sum_counts(&profile->info.oa, &sums->counts);
	if (err)
		return err;
	if (!first_group)
		return sum_count(&profile->info.undefined_records, sums->counts.records);
	if (profile->opts.interval_ns)
		return 0;

	totals.oa = gputap_group_oa_info(**first_group);
	if (sums->deltas)
		totals.public.deltas = *sums->deltas;
	note_tile(&totals);
	err = vector_push(&profile->oa_totals, &totals);
	if (!err)
		sums->groups = (struct vector){};
	return err;
}

/* Adds totals of @stream, with a copy of its @groups, to @list. */
static int add_with_groups(struct vector *list, const struct gputap_capture_stream *stream,
			   const struct vector *groups, const struct gputap_profile_totals *public)
{
	const struct place place = { stream->host, stream->info->device.text, stream->info->tile };
	struct gputap_group *const **first_group = vector_at(groups, 0);
	struct oa_totals totals = {
		.public = *public,
		.key = place,
		.common = place,
		.oa = gputap_group_oa_info(**first_group),
	};
	int err = vector_append(&totals.groups, first_group, vector_count(groups), sizeof(void *));

	/* A kernel's launches on two tiles do not share their time. */
	if (!public->kernel)
		note_tile(&totals);
	if (!err)
		err = vector_push(list, &totals);
	if (err)
		vector_free(&totals.groups);
	return err;
}

int oa_totals_add_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			const struct stream_sums *sums, struct gputap_reader *reader,
			const struct gputap_profile_counts *counts, uint64_t time_ns)
{
	struct gputap_profile_totals totals = { .counts = *counts, .time_ns = time_ns };
	int err;

	if (!vector_count(&sums->groups))
		return 0;
	err = counts->records ? gputap_reader_accumulate(reader, &totals.deltas) : 0;
	return err ?: add_with_groups(&profile->oa_totals, stream, &sums->groups, &totals);
}

int oa_totals_add_kernel(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			 const struct vector *groups, const struct kernel_share *share,
			 bool is_complete)
{
	const struct gputap_stream_info *info = stream->info;
	const struct gputap_profile_totals totals = {
		.deltas = share->deltas,
		.kernel = shown_name(profile, share->name),
		.code = share->code,
		.time = share->time,
		.alone_ns = share->alone_ns,
		.period_ns = ticks_to_ns(info->period_cycles, info->clock_hz),
		.coverage = is_complete ? 0 : GPUTAP_COVERAGE_UNTIMED,
	};

	return add_with_groups(&profile->kernel_totals, stream, groups, &totals);
}

static int compare_kernels(const struct gputap_profile_totals *a,
			   const struct gputap_profile_totals *b)
{
	return strcmp(a->kernel ?: "", b->kernel ?: "") ?:
		       ORDER(a->code ? a->code->identity : 0, b->code ? b->code->identity : 0);
}

static int compare_keys(const struct oa_totals *a, const struct oa_totals *b)
{
	int order = ORDER(a->public.time_ns, b->public.time_ns) ?: strcmp(a->key.host, b->key.host);

	if (!order)
		order = strcmp(a->key.device, b->key.device);
	if (!order)
		order = ORDER(a->key.tile, b->key.tile);
	if (!order)
		order = strcmp(a->oa->set, b->oa->set);
	return order ?: compare_kernels(&a->public, &b->public);
}

/* Deltas add up only where the same equations, with the same variables, apply to both. */
static int compare_totals(const void *left, const void *right)
{
	const struct oa_totals *a = left, *b = right;
	int order = compare_keys(a, b);

	if (!order)
		order = ORDER(a->oa->device->pci_id, b->oa->device->pci_id);
	if (!order)
		order = memcmp(a->oa->uuid, b->oa->uuid, sizeof(a->oa->uuid));
	if (!order)
		order = ORDER(a->oa->format, b->oa->format);
	return order ?: memcmp(a->oa->device, b->oa->device, sizeof(*a->oa->device));
}

static void keep_common(struct place *common, const struct place *place)
{
	if (strcmp(common->host, place->host) != 0)
		common->host = "";
	if (strcmp(common->device, place->device) != 0)
		common->device = "";
	if (common->tile != place->tile)
		common->tile = GPUTAP_TILE_UNKNOWN;
}

static int add_totals(void *sum, void *item)
{
	struct oa_totals *totals = sum, *more = item;
	struct gputap_group *const **group;
	int err = sum_counts(&totals->public.counts, &more->public.counts);

	keep_common(&totals->common, &more->common);
	deltas_add(&totals->public.deltas, &more->public.deltas);
	totals->public.gpu_ticks += more->public.gpu_ticks;
	totals->public.gpu_clocks += more->public.gpu_clocks;
	totals->tiles |= more->tiles;
	gpu_time_add(&totals->public.time, &more->public.time);
	add_within_range(&totals->public.alone_ns, more->public.alone_ns);
	totals->public.period_ns = MAX(totals->public.period_ns, more->public.period_ns);
	totals->public.coverage = MAX(totals->public.coverage, more->public.coverage);
	vector_for_each(group, &more->groups)
		if (!err)
			err = add_group_once(&totals->groups, *group);
	vector_free(&more->groups);
	return err;
}

/* The largest group first, then by their definitions: the order of the captures must not matter. */
static int compare_groups(const void *left, const void *right)
{
	struct gputap_group *const *a = *(struct gputap_group *const *const *)left;
	struct gputap_group *const *b = *(struct gputap_group *const *const *)right;
	const uint32_t a_count = gputap_group_info(*a)->metric_count;
	const uint32_t b_count = gputap_group_info(*b)->metric_count;

	return ORDER(b_count, a_count) ?: strcmp(map_key(a), map_key(b));
}

static int fill_public(struct oa_totals *totals, bool apart)
{
	const struct place *place = apart ? &totals->common : &totals->key;
	struct gputap_group *const **group;

	vector_sort(&totals->groups, compare_groups);
	vector_for_each(group, &totals->groups) {
		const int err = vector_push(&totals->public_groups, *group);

		if (err)
			return err;
	}
	totals->public.size = sizeof(totals->public);
	totals->public.host = place->host;
	totals->public.device = place->device;
	totals->public.tile = place->tile;
	totals->public.apart = apart;
	totals->public.set = totals->oa->set;
	totals->public.group_count = vector_count(&totals->public_groups);
	totals->public.groups = vector_items(&totals->public_groups);
	return 0;
}

/* @flags has GPUTAP_PROFILE_SUM_*. */
static int sum_over(struct vector *all, uint32_t flags)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct oa_totals),
					    .compare = compare_totals,
					    .add = add_totals };
	struct oa_totals *totals;

	vector_for_each(totals, all)
		totals->key = key_of(totals->key, flags);
	return sum_equal_items(all, &ops);
}

/* The tiles of each GPU come first, since they share their time. */
static int sum_places(struct vector *all, uint32_t flags)
{
	const int err = sum_over(all, flags & GPUTAP_PROFILE_SUM_TILES);
	struct oa_totals *gpu;

	if (err)
		return err;
	vector_for_each(gpu, all) {
		const unsigned int tiles = MAX(__builtin_popcount(gpu->tiles), 1);

		gpu->public.gpu_ticks = gpu->public.deltas.delta[TIMESTAMP_DELTA] / tiles;
		gpu->public.gpu_clocks = gpu->public.deltas.delta[CLOCK_DELTA] / tiles;
	}
	return sum_over(all, flags);
}

static int finish_list(struct vector *list, uint32_t flags)
{
	int err = sum_places(list, flags);
	const size_t count = vector_count(list);
	struct oa_totals *all = vector_items(list);
	size_t i;

	for (i = 0; i < count && !err; i++) {
		const bool like_previous = i > 0 && !compare_keys(&all[i - 1], &all[i]);
		const bool like_next = i + 1 < count && !compare_keys(&all[i], &all[i + 1]);

		err = fill_public(&all[i], like_previous || like_next);
	}
	return err;
}

static enum gputap_coverage coverage_of(const struct gputap_profile_totals *totals)
{
	if (totals->alone_ns)
		return GPUTAP_COVERAGE_SOME;
	if (totals->coverage == GPUTAP_COVERAGE_UNTIMED)
		return GPUTAP_COVERAGE_UNTIMED;
	/* Only a launch of two periods is sure to have two reports in it. */
	return totals->time.max_ns / 2 < totals->period_ns + KERNEL_MARGIN_NS ?
		       GPUTAP_COVERAGE_TOO_COARSE :
		       GPUTAP_COVERAGE_NEVER_ALONE;
}

static int compare_times(const void *left, const void *right)
{
	const struct oa_totals *a = left, *b = right;

	return ORDER(b->public.time.total_ns, a->public.time.total_ns) ?: compare_totals(a, b);
}

int oa_totals_finish(struct gputap_profile *profile)
{
	struct oa_totals *totals;
	int err = finish_list(&profile->oa_totals, profile->opts.flags);

	if (!err)
		err = finish_list(&profile->kernel_totals, profile->opts.flags);
	vector_for_each(totals, &profile->kernel_totals)
		totals->public.coverage = coverage_of(&totals->public);
	vector_sort(&profile->kernel_totals, compare_times);
	profile->info.totals_count = vector_count(&profile->oa_totals);
	profile->info.kernel_totals_count = vector_count(&profile->kernel_totals);
	return err;
}

static void free_group(void *value)
{
	struct gputap_group **group = value;

	if (*group)
		gputap_group_destroy(*group);
}

static void free_list(struct vector *list)
{
	struct oa_totals *totals;

	vector_for_each(totals, list) {
		vector_free(&totals->groups);
		vector_free(&totals->public_groups);
	}
	vector_free(list);
}

void oa_totals_free(struct gputap_profile *profile)
{
	free_list(&profile->oa_totals);
	free_list(&profile->kernel_totals);
	map_free(&profile->oa_groups, free_group);
}

const struct gputap_profile_totals *gputap_profile_totals(const struct gputap_profile *profile,
							  size_t index)
{
	const struct oa_totals *totals = vector_at(&profile->oa_totals, index);

	return totals ? &totals->public : NULL;
}

const struct gputap_profile_totals *gputap_profile_kernel_totals(
	const struct gputap_profile *profile, size_t index)
{
	const struct oa_totals *totals = vector_at(&profile->kernel_totals, index);

	return totals ? &totals->public : NULL;
}
