// SPDX-License-Identifier: MIT
/* The rows of a profile: the samples of each instruction in each place. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

/*
 * The key of kernel_sums, whose values are struct sums. Streams with equal keys share
 * their sums, so memory does not grow with the number of streams. A key must have no padding.
 */
struct sums_key {
	char host[HOST_BYTES];
	struct gputap_address device;
	uint32_t tile;
	uint32_t layout;
	uint64_t period_cycles;
	uint64_t time_ns;
	uint64_t base;
	const struct gputap_kernel *kernel;
	const struct process *process;
	const char *phase;
	const struct caller *caller;
	uint16_t attribution;
	bool ambiguous;
	bool has_several_processes;
	bool has_several_phases;
	bool lacks_sight;
	uint8_t split;
	bool is_unassigned; /* the filter by PID leaves it out, and it is only counted */
};

struct sums {
	struct gputap_sums *sums;
	/* These are as in the key, unless that leaves them out. */
	const struct process *process;
	bool has_several_processes;
};

/* All of the key but its place. */
static struct sums_key key_of(const struct gputap_profile *profile,
			      const struct gputap_stream_info *stream,
			      const struct ip_symbol *symbol)
{
	const bool shows_phases = (profile->opts.flags & GPUTAP_PROFILE_PHASES) ||
				  vector_count(&profile->filter.phases);

	return (struct sums_key){
		.layout = stream->layout,
		.period_cycles = profile->knows_periods ? stream->period_cycles : 0,
		.base = symbol->base,
		.kernel = symbol->kernel,
		.process = symbol->process,
		.phase = profile->opts.flags & GPUTAP_PROFILE_PHASES ? symbol->phase.name : NULL,
		.caller = symbol->caller,
		.split = symbol->split,
		.attribution = symbol->attribution,
		.ambiguous = symbol->ambiguous,
		.has_several_processes = symbol->has_several_processes,
		.has_several_phases = symbol->phase.is_mixed && shows_phases,
		.lacks_sight = symbol->lacks_sight,
		.is_unassigned = !filter_passes_process(profile, symbol->process),
	};
}

int rows_find_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		   const struct ip_symbol *symbol, uint64_t time_ns, struct gputap_sums **sums)
{
	struct sums_key key = key_of(profile, stream->info, symbol);
	const uint32_t flags = profile->opts.flags;
	struct sums *found;
	int result;

	if ((flags & GPUTAP_PROFILE_SUM_PROCESSES) && key.attribution != GPUTAP_ATTRIBUTION_OTHER) {
		key.process = NULL;
		key.has_several_processes = false;
	}
	key.time_ns = time_ns;
	if (!(flags & GPUTAP_PROFILE_SUM_HOSTS))
		snprintf(key.host, sizeof(key.host), "%s", stream->host);
	if (!(flags & GPUTAP_PROFILE_SUM_DEVICES))
		key.device = stream->info->device;
	key.tile = flags & GPUTAP_PROFILE_SUM_TILES ? GPUTAP_TILE_UNKNOWN : stream->info->tile;

	result = map_add(&profile->kernel_sums, &key, sizeof(key), sizeof(*found), &found);
	if (result > 0) {
		found->process = symbol->process;
		result = gputap_sums_create(key.layout, &found->sums);
	}
	if (result)
		return result;
	found->has_several_processes |= symbol->has_several_processes ||
					(found->process && symbol->process &&
					 found->process != symbol->process);
	if (found->process != symbol->process)
		found->process = NULL;
	*sums = found->sums;
	return 0;
}

/* All of a row but its samples. Its place points into @key. */
static struct row row_of(const struct sums_key *key)
{
	struct row row = {
		.public = { .size = sizeof(row.public),
			    .host = key->host,
			    .device = key->device.text,
			    .tile = key->tile,
			    .kernel = key->kernel,
			    .ambiguous = key->ambiguous,
			    .attribution = key->attribution },
		.process = key->process,
		.has_several_processes = key->has_several_processes,
		.phase = key->phase,
		.time_ns = key->time_ns,
		.period_cycles = key->period_cycles,
		.caller = key->caller,
		.split = key->split,
	};
	unsigned int slot;

	for (slot = 0; slot < GPUTAP_STALL_COUNTS; slot++)
		row.public.measured |= (uint32_t)gputap_layout_has(key->layout, slot) << slot;
	return row;
}

static int set_samples(struct row *row, const struct sums_key *key,
		       const struct gputap_stall_row *stalls)
{
	struct gputap_profile_row *public = &row->public;
	unsigned int slot;
	int err = 0;

	public->stalls = *stalls;
	public->offset = key->kernel ? offset_in_kernel(key->layout, stalls->ip, key->base) : 0;
	public->samples = 0;
	row->cycles = 0;
	for (slot = 0; slot < GPUTAP_STALL_SLOTS && !err; slot++)
		err = sum_count(&public->samples, stalls->count[slot]);
	return err ?: sum_cycles(public->samples, row->period_cycles, &row->cycles);
}

static bool passes_kernel(struct gputap_profile *profile, const struct sums_key *key)
{
	return filter_passes_kernel(profile, key->kernel ? key->kernel->name : NULL);
}

int rows_append(struct gputap_profile *profile, struct vector *rows,
		const struct gputap_capture_stream *stream, const struct ip_symbol *symbol,
		const struct gputap_stall_row *stalls, size_t count)
{
	const struct sums_key key = key_of(profile, stream->info, symbol);
	struct row row = row_of(&key);
	size_t i;
	int err = 0;

	if (key.is_unassigned || !passes_kernel(profile, &key))
		return 0;
	row.public.host = stream->host;
	row.public.device = stream->info->device.text;
	row.public.tile = stream->info->tile;
	row.slice_phase = symbol->phase;
	for (i = 0; i < count && !err; i++) {
		err = set_samples(&row, &key, &stalls[i]);
		if (!err)
			err = vector_push(rows, &row);
	}
	return err;
}

/* Adds the @samples of @key to the totals. @passes says whether they pass the filter by kernel. */
static int count_samples(struct gputap_profile_info *info, const struct sums_key *key,
			 uint64_t samples, bool passes)
{
	const bool is_other = key->attribution == GPUTAP_ATTRIBUTION_OTHER;
	int err;

	if (key->is_unassigned)
		return passes ? sum_count(&info->unassigned_samples, samples) : 0;
	err = sum_count(&info->all_kernels_samples, samples);
	if (!err)
		err = sum_cycles(samples, key->period_cycles, &info->all_kernels_cycles);
	if (key->ambiguous)
		info->ambiguous_samples += samples;
	else if (!key->kernel && !is_other)
		info->unknown_samples += samples;
	if (err || !passes)
		return err;

	info->samples += samples;
	info->contended_samples += key->attribution == GPUTAP_ATTRIBUTION_CONTENDED ? samples : 0;
	info->estimated_samples += key->split == GPUTAP_SPLIT_BY_LAUNCHES ? samples : 0;
	info->other_samples += is_other ? samples : 0;
	info->unwatched_samples += key->lacks_sight ? samples : 0;
	info->several_phases_samples += key->has_several_phases ? samples : 0;
	return sum_cycles(samples, key->period_cycles, &info->cycles);
}

static int add_rows(struct gputap_profile *profile, const struct sums *sums)
{
	const struct sums_key *key = map_key(sums);
	const bool passes = passes_kernel(profile, key);
	const bool is_kept = passes && !key->is_unassigned;
	struct row row = row_of(key);
	size_t count, i;
	const struct gputap_stall_row *stalls = gputap_sums_rows(sums->sums, &count);
	uint64_t samples = 0;
	int err = 0;

	row.process = sums->process;
	row.has_several_processes = sums->has_several_processes;
	if (key->kernel && !key->is_unassigned)
		err = filter_note_kernel(profile, key->kernel->name);
	if (!err && key->kernel && is_kept)
		err = names_add_kernel(profile, key->kernel);
	for (i = 0; i < count && !err; i++) {
		err = set_samples(&row, key, &stalls[i]);
		if (!err)
			err = sum_count(&samples, row.public.samples);
		if (!err && is_kept)
			err = vector_push(&profile->rows, &row);
	}
	return err ?: count_samples(&profile->info, key, samples, passes);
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

static int compare_owners(const struct row *a, const struct row *b)
{
	int order = ORDER(a->public.attribution, b->public.attribution);

	if (!order)
		order = ORDER(a->process ? a->process->serial : a->has_several_processes,
			      b->process ? b->process->serial : b->has_several_processes);
	if (!order && a->phase)
		order = strcmp(a->phase, b->phase);
	if (!order)
		order = ORDER(caller_serial(a->caller), caller_serial(b->caller));
	if (!order)
		order = ORDER(a->time_ns, b->time_ns);
	return order ?: ORDER(a->period_cycles, b->period_cycles);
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
	if (!order)
		order = compare_kernels(a, b);
	return order ?: compare_owners(left, right);
}

static int compare_weights(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = ORDER(b->cycles, a->cycles);

	if (!order && !a->cycles)
		order = ORDER(b->public.samples, a->public.samples);
	return order ?: compare_keys(a, b);
}

static int add_row(void *sum, void *item)
{
	struct row *total = sum;
	const struct row *row = item;

	total->public.measured |= row->public.measured;
	total->public.samples += row->public.samples;
	total->cycles += row->cycles;
	total->split = MAX(total->split, row->split);
	sum_stalls(total->public.stalls.count, row->public.stalls.count, GPUTAP_STALL_SLOTS);
	return 0;
}

static void free_sums(void *value)
{
	struct sums *sums = value;

	gputap_sums_destroy(sums->sums);
	sums->sums = NULL;
}

int rows_finish(struct gputap_profile *profile)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct row),
					    .compare = compare_keys,
					    .add = add_row };
	struct sums *sums;
	int err;

	/* The sums go one by one, to save memory. Their keys stay, as rows point to them. */
	map_for_each(sums, &profile->kernel_sums) {
		err = add_rows(profile, sums);
		if (err)
			return err;
		free_sums(sums);
	}
	/* Sums that differ only in their layout can give rows with equal keys. */
	err = sum_equal_items(&profile->rows, &ops);
	vector_sort(&profile->rows, compare_weights);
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
	const struct row *row;
	uint64_t samples = 0;

	vector_for_each(row, &profile->rows)
		if (row->public.kernel && lacks_line(&row->public, why))
			samples += row->public.samples;
	return samples;
}
