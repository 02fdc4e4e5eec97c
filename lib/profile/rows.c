// SPDX-License-Identifier: MIT
/*
 * The rows of a profile: the samples of each instruction in each place. A large job has many millions,
 * so they stay packed, in groups that differ only in their IP, and are unpacked one at a time.
 */
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* Groups are summed once they have grown by half of all bytes, and by this many. */
#define BYTES_BEFORE_SUM (4UL << 20)
/* A group that gets this many rows at once, and not for the first time, is worth a hash table. */
#define LARGE_GROUP_ROWS 4096

/*
 * The key of row_store.groups. Streams with equal keys share a group, so memory does not grow with
 * the number of streams. A key must have no padding.
 */
struct group_key {
	const char *host; /* from row_store.hosts */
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

struct row_group {
	struct packed_rows rows;
	uint64_t samples;
	/* These are as in the key, unless that leaves them out. */
	const struct process *process;
	bool has_several_processes;
};

/* All of the key but its place. */
static struct group_key key_of(const struct gputap_profile *profile,
			       const struct gputap_stream_info *stream,
			       const struct ip_symbol *symbol)
{
	const bool shows_phases = (profile->opts.flags & GPUTAP_PROFILE_PHASES) ||
				  vector_count(&profile->filter.phases);

	return (struct group_key){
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

static int find_group(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		      const struct ip_symbol *symbol, uint64_t time_ns, struct row_group **group)
{
	struct group_key key = key_of(profile, stream->info, symbol);
	const uint32_t flags = profile->opts.flags;
	const char *host = flags & GPUTAP_PROFILE_SUM_HOSTS ? "" : stream->host;
	struct row_group *found;
	void *entry;
	int result = map_add(&profile->store.hosts, host, strlen(host), 0, &entry);

	if (result < 0)
		return result;
	key.host = map_key(entry);
	if ((flags & GPUTAP_PROFILE_SUM_PROCESSES) && key.attribution != GPUTAP_ATTRIBUTION_OTHER) {
		key.process = NULL;
		key.has_several_processes = false;
	}
	key.time_ns = time_ns;
	if (!(flags & GPUTAP_PROFILE_SUM_DEVICES))
		key.device = stream->info->device;
	key.tile = flags & GPUTAP_PROFILE_SUM_TILES ? GPUTAP_TILE_UNKNOWN : stream->info->tile;

	result = map_add(&profile->store.groups, &key, sizeof(key), sizeof(*found), &found);
	if (result < 0)
		return result;
	if (result)
		found->process = symbol->process;
	found->has_several_processes |= symbol->has_several_processes ||
					(found->process && symbol->process &&
					 found->process != symbol->process);
	if (found->process != symbol->process)
		found->process = NULL;
	*group = found;
	return 0;
}

static int sum_groups(struct row_store *store)
{
	struct stall_table scratch;
	struct row_group *const *group;
	int err = stall_table_explain(stall_table_init(&scratch, NULL));

	vector_for_each(group, &store->unsummed) {
		store->bytes -= (*group)->rows.bytes;
		if (!err)
			err = packed_rows_sum(&(*group)->rows, &scratch);
		store->bytes += (*group)->rows.bytes;
	}
	stall_table_free(&scratch);
	vector_truncate(&store->unsummed, 0);
	store->summed_bytes = store->bytes;
	return err;
}

static int sum_samples(uint64_t *samples, const struct gputap_stall_row *stalls)
{
	uint64_t total = 0, bits = 0;
	unsigned int slot;
	int err = 0;

	for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++) {
		total += stalls->count[slot];
		bits |= stalls->count[slot];
	}
	if (bits <= INT64_MAX / GPUTAP_STALL_SLOTS)
		return sum_count(samples, total);
	for (slot = 0; slot < GPUTAP_STALL_SLOTS && !err; slot++)
		err = sum_count(samples, stalls->count[slot]);
	return err;
}

static int pack_rows(struct row_store *store, struct row_group *group,
		     const struct gputap_stall_row *stalls, size_t count)
{
	const struct packed_rows before = group->rows;
	int err = packed_rows_append(&group->rows, stalls, count);

	store->bytes += group->rows.bytes - before.bytes;
	if (!err && group->rows.needs_sum && !before.needs_sum)
		err = vector_append(&store->unsummed, &group, 1, sizeof(void *));
	if (!err && store->bytes > store->summed_bytes * 3 / 2 + BYTES_BEFORE_SUM)
		err = sum_groups(store);
	return err;
}

static int pack_large_sums(struct row_store *store)
{
	struct stall_table *table = &store->large_sums;
	int err;

	if (!table->ip_count)
		return 0;
	stall_table_sort(table);
	err = pack_rows(store, store->large_group, table->rows, table->row_count);
	stall_table_clear(table);
	return err;
}

static int add_to_large_sums(struct row_store *store, const struct gputap_stall_row *stalls,
			     size_t count)
{
	struct stall_table *table = &store->large_sums;
	int err = 0;

	while (count && !err) {
		const size_t part = MIN(count, MAX_UNPACKED_IPS - table->ip_count);

		err = stall_table_explain(stall_table_add_rows(table, stalls, part));
		if (!err && table->ip_count >= MAX_UNPACKED_IPS)
			err = pack_large_sums(store);
		stalls += part;
		count -= part;
	}
	return err;
}

int rows_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
	     const struct ip_symbol *symbol, uint64_t time_ns,
	     const struct gputap_stall_row *stalls, size_t count)
{
	struct row_store *store = &profile->store;
	struct row_group *group;
	int err = find_group(profile, stream, symbol, time_ns, &group);
	size_t i;

	for (i = 0; i < count && !err; i++)
		err = sum_samples(&group->samples, &stalls[i]);
	if (!err && !store->large_group && group->rows.bytes && count >= LARGE_GROUP_ROWS) {
		store->large_group = group;
		err = stall_table_explain(stall_table_init(&store->large_sums, NULL));
	}
	if (err)
		return err;
	if (group == store->large_group)
		return add_to_large_sums(store, stalls, count);
	return pack_rows(store, group, stalls, count);
}

/* All of a row but its samples. Its place points into @key. */
static struct row row_of(const struct group_key *key)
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

/* Completes @row from its stalls. Their sum, and that in cycles, must be known not to overflow. */
static void set_samples(struct row *row, const struct group_key *key)
{
	struct gputap_profile_row *public = &row->public;
	uint64_t samples = 0;
	unsigned int slot;

	for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++)
		samples += public->stalls.count[slot];
	public->samples = samples;
	public->offset = key->kernel ? offset_in_kernel(key->layout, public->stalls.ip, key->base) :
				       0;
	row->cycles = samples * row->period_cycles;
}

static bool passes_kernel(struct gputap_profile *profile, const struct group_key *key)
{
	return filter_passes_kernel(profile, key->kernel ? key->kernel->name : NULL);
}

int rows_append(struct gputap_profile *profile, struct vector *rows,
		const struct gputap_capture_stream *stream, const struct ip_symbol *symbol,
		const struct gputap_stall_row *stalls, size_t count)
{
	const struct group_key key = key_of(profile, stream->info, symbol);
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
		row.public.stalls = stalls[i];
		set_samples(&row, &key);
		err = vector_push(rows, &row);
	}
	return err;
}

/* Adds the @samples of @key to the totals. @passes says whether they pass the filter by kernel. */
static int count_samples(struct gputap_profile_info *info, const struct group_key *key,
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

static int count_group(struct gputap_profile *profile, const struct row_group *group)
{
	const struct group_key *key = map_key(group);
	const bool passes = passes_kernel(profile, key);
	const bool is_kept = passes && !key->is_unassigned;
	int err = 0;

	if (key->kernel && !key->is_unassigned)
		err = filter_note_kernel(profile, key->kernel->name);
	if (!err && key->kernel && is_kept)
		err = names_add_kernel(profile, key->kernel);
	if (!err && is_kept)
		err = vector_append(&profile->store.kept, &group, 1, sizeof(void *));
	return err ?: count_samples(&profile->info, key, group->samples, passes);
}

static int compare_places(const struct group_key *a, const struct group_key *b)
{
	int order = ORDER(a->time_ns, b->time_ns);

	if (!order)
		order = strcmp(a->host, b->host);
	if (!order)
		order = strcmp(a->device.text, b->device.text);
	return order ?: ORDER(a->tile, b->tile);
}

/* This leaves out what depends on the order of the captures, such as serial numbers. */
static int compare_groups(const void *left, const void *right)
{
	const struct row_group *first = *(void *const *)left, *second = *(void *const *)right;
	const struct group_key *a = map_key(first), *b = map_key(second);
	int order = compare_places(a, b);

	/* A sum of rows can tell that it has several processes only before an unknown one joins. */
	if (!order)
		order = ORDER(!first->process, !second->process);
	if (!order)
		order = ORDER(a->base, b->base);
	if (!order)
		order = ORDER(a->kernel ? a->kernel->identity : a->ambiguous,
			      b->kernel ? b->kernel->identity : b->ambiguous);
	if (!order)
		order = ORDER(a->attribution, b->attribution);
	return order ?: ORDER(second->samples, first->samples);
}

static int compare_samples(const void *left, const void *right)
{
	const struct row_group *a = *(void *const *)left, *b = *(void *const *)right;

	return ORDER(b->samples, a->samples) ?: compare_groups(left, right);
}

int rows_list_hot_groups(const struct gputap_profile *profile, struct vector *groups)
{
	const struct vector *kept = &profile->store.kept;
	const int err = vector_append(groups, vector_items(kept), vector_count(kept),
				      sizeof(void *));

	vector_sort(groups, compare_samples);
	return err;
}

const struct row *rows_next(struct row_cursor *cursor)
{
	const struct row_group *const *group;

	for (; (group = vector_at(cursor->groups, cursor->group)); cursor->group++) {
		if (!cursor->position.offset) {
			cursor->key = map_key(*group);
			cursor->row = row_of(cursor->key);
			cursor->row.process = (*group)->process;
			cursor->row.has_several_processes = (*group)->has_several_processes;
		}
		if (packed_rows_next(&(*group)->rows, &cursor->position,
				     &cursor->row.public.stalls)) {
			set_samples(&cursor->row, cursor->key);
			return &cursor->row;
		}
		cursor->position = (struct packed_position){};
	}
	return NULL;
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

int rows_list(const struct gputap_profile *profile, struct vector *rows)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct row),
					    .compare = compare_keys,
					    .add = add_row };
	const struct row *row;
	int err;

	rows_for_each(row, profile) {
		err = vector_push(rows, row);
		if (err)
			return err;
	}
	/* Groups that differ only in their layout can give rows with equal keys. */
	err = sum_equal_items(rows, &ops);
	vector_sort(rows, compare_weights);
	return err;
}

int rows_finish(struct gputap_profile *profile)
{
	struct row_store *store = &profile->store;
	const struct row_group *group;
	int err = pack_large_sums(store);

	stall_table_free(&store->large_sums);
	if (!err)
		err = sum_groups(store);
	map_for_each(group, &store->groups)
		if (!err)
			err = count_group(profile, group);
	vector_sort(&store->kept, compare_groups);
	if (!err && !(profile->opts.flags & GPUTAP_PROFILE_NO_ROWS))
		err = rows_list(profile, &profile->rows);
	profile->info.row_count = vector_count(&profile->rows);
	return err;
}

static void free_group(void *value)
{
	struct row_group *group = value;

	packed_rows_free(&group->rows);
}

void rows_free(struct gputap_profile *profile)
{
	struct row_store *store = &profile->store;

	vector_free(&profile->rows);
	stall_table_free(&store->large_sums);
	vector_free(&store->kept);
	vector_free(&store->unsummed);
	map_free(&store->groups, free_group);
	map_free(&store->hosts, NULL);
	*store = (struct row_store){};
}

const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index)
{
	return vector_at(&profile->rows, index);
}

/* For a kernel that has lines. */
static uint64_t count_undescribed(const struct row_group *group)
{
	const struct group_key *key = map_key(group);
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct packed_position position = {};
	struct row row = row_of(key);
	uint64_t samples = 0;

	while (packed_rows_next(&group->rows, &position, &row.public.stalls)) {
		set_samples(&row, key);
		if (!gputap_kernel_locate(key->kernel, row.public.offset, frames))
			samples += row.public.samples;
	}
	return samples;
}

uint64_t gputap_profile_samples_without_line(const struct gputap_profile *profile,
					     enum gputap_no_lines why)
{
	const struct row_group *const *group;
	uint64_t samples = 0;

	vector_for_each(group, &profile->store.kept) {
		const struct group_key *key = map_key(*group);

		if (!key->kernel)
			continue;
		if (!key->kernel->has_lines)
			samples += key->kernel->why_no_lines == why ? (*group)->samples : 0;
		else if (why == GPUTAP_NO_LINES_NOT_DESCRIBED)
			samples += count_undescribed(*group);
	}
	return samples;
}
