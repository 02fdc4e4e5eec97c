// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "base/error.h"
#include "base/util.h"

/* Streams of one place, layout and kernel share their sums, so memory does not follow their number. */
struct place {
	char host[HOST_BYTES];
	struct gputap_address device;
	uint32_t tile;
	uint32_t layout;
	struct owner owner;
	struct gputap_sums *sums;
};

struct owned_gap {
	struct gputap_gap public;
	char host[HOST_BYTES];
	char cause[CAUSE_BYTES];
};

int profile_count(uint64_t *total, uint64_t more)
{
	if (more > INT64_MAX - *total)
		return gputap_fail(-EOVERFLOW, "a total passes 63 bits, which no real run reaches");
	*total += more;
	return 0;
}

int profile_add_counts(struct gputap_profile_counts *total,
		       const struct gputap_profile_counts *more)
{
	int err = profile_count(&total->records, more->records) ?:
			  profile_count(&total->lost_records, more->lost_records);

	/* These two are parts of others. */
	total->unmerged_records += more->unmerged_records;
	total->lost_buffers += more->lost_buffers;
	return err ?: profile_count(&total->hardware_overflows, more->hardware_overflows);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	int result = strcmp(a->host, b->host) ?: strcmp(a->device.text, b->device.text);

	result = result ?: ORDER(a->tile, b->tile) ?: ORDER(a->layout, b->layout);
	result = result ?: ORDER((uintptr_t)a->owner.kernel, (uintptr_t)b->owner.kernel);
	return result					   ?:
		       ORDER(a->owner.base, b->owner.base) ?:
		       ORDER(a->owner.ambiguous, b->owner.ambiguous);
}

static void free_place(void *node)
{
	struct place *place = node;

	gputap_sums_destroy(place->sums);
	free(place);
}

static int add_place(struct gputap_profile *profile, const struct place *key,
		     struct gputap_sums **sums)
{
	struct place *place = malloc(sizeof(*place));
	int err;

	if (!place)
		return gputap_fail_memory();
	*place = *key;
	if (!tsearch(place, &profile->place_set, compare_places)) {
		free(place);
		return gputap_fail_memory();
	}
	err = gputap_sums_create(place->layout, &place->sums);
	*sums = place->sums;
	return err ?: buffer_append(&profile->places, &place, sizeof(struct place *));
}

int profile_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		 const struct owner *owner, struct gputap_sums **sums)
{
	struct place key = { .tile = GPUTAP_TILE_UNKNOWN,
			     .layout = stream->info->layout,
			     .owner = *owner };
	struct place **found;

	if (!(profile->opts.flags & GPUTAP_PROFILE_SUM_HOSTS))
		snprintf(key.host, sizeof(key.host), "%s", stream->host);
	if (!(profile->opts.flags & GPUTAP_PROFILE_SUM_DEVICES))
		key.device = stream->info->device;
	if (!(profile->opts.flags & GPUTAP_PROFILE_SUM_TILES))
		key.tile = stream->info->tile;

	found = tfind(&key, &profile->place_set, compare_places);
	if (!found)
		return add_place(profile, &key, sums);
	*sums = (*found)->sums;
	return 0;
}

int profile_add_gap(struct gputap_profile *profile, const struct gputap_gap *gap)
{
	struct owned_gap *owned = malloc(sizeof(*owned));
	int err;

	if (!owned)
		return gputap_fail_memory();
	snprintf(owned->host, sizeof(owned->host), "%s", gap->host);
	snprintf(owned->cause, sizeof(owned->cause), "%s", gap->cause);
	owned->public = *gap;
	owned->public.host = owned->host;
	owned->public.cause = owned->cause;
	err = buffer_append(&profile->gaps, &owned, sizeof(struct gputap_gap *));
	if (err)
		free(owned);
	return err;
}

int profile_add_damage(struct gputap_profile *profile, const char *damage)
{
	char *copy = damage ? strdup(damage) : NULL;
	int err;

	if (damage && !copy)
		return gputap_fail_memory();
	profile->info.truncated_count += !!damage;
	err = buffer_append(&profile->damage, &copy, sizeof(copy));
	if (err)
		free(copy);
	return err;
}

static int compare_gap_devices(const struct gputap_gap *a, const struct gputap_gap *b)
{
	return strcmp(a->host, b->host) ?: strcmp(a->device.text, b->device.text);
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gputap_gap *a = *(struct gputap_gap *const *)left;
	const struct gputap_gap *b = *(struct gputap_gap *const *)right;

	return compare_gap_devices(a, b)	     ?:
		       ORDER(a->from_ns, b->from_ns) ?:
						       strcmp(a->cause, b->cause);
}

/* Each recorder of a device notes the same reset, at slightly different times. */
static void join_gaps(struct gputap_profile *profile)
{
	struct gputap_gap **gaps = profile->gaps.data;
	size_t kept = 0, i;

	buffer_sort(&profile->gaps, sizeof(struct gputap_gap *), compare_gaps);
	for (i = 0; i < buffer_count(&profile->gaps, struct gputap_gap *); i++) {
		struct gputap_gap *last = kept ? gaps[kept - 1] : NULL;

		if (last && !compare_gap_devices(last, gaps[i]) &&
		    gaps[i]->from_ns <= last->to_ns) {
			last->to_ns = MAX(last->to_ns, gaps[i]->to_ns);
			free(gaps[i]);
		} else {
			gaps[kept++] = gaps[i];
		}
	}
	profile->gaps.bytes = kept * sizeof(struct gputap_gap *);
	profile->info.gaps = profile->gaps.data;
	profile->info.gap_count = kept;
}

int profile_fill_row(struct gputap_profile_row *row, enum gputap_layout layout,
		     const struct owner *owner, const struct gputap_stall_row *stalls)
{
	unsigned int slot;
	int err = 0;

	row->stalls = *stalls;
	row->kernel = owner->kernel;
	row->offset = owner->kernel ? offset_in_kernel(layout, stalls->ip, owner->base) : 0;
	row->ambiguous = owner->ambiguous;
	row->samples = 0;
	if (!row->measured)
		for (slot = 0; slot < GPUTAP_STALL_COUNTS; slot++)
			row->measured |= (uint32_t)gputap_layout_has(layout, slot) << slot;
	for (slot = 0; slot < GPUTAP_STALL_SLOTS && !err; slot++)
		err = profile_count(&row->samples, stalls->count[slot]);
	return err;
}

static int add_rows_of_place(struct gputap_profile *profile, struct place *place)
{
	struct gputap_profile_row row = {
		.size = sizeof(row),
		.host = place->host,
		.device = place->device.text,
		.tile = place->tile,
	};
	size_t count, i;
	const struct gputap_stall_row *rows = gputap_sums_rows(place->sums, &count);
	int err = 0;

	for (i = 0; i < count && !err; i++) {
		err = profile_fill_row(&row, place->layout, &place->owner, &rows[i]);
		if (!err)
			err = profile_count(&profile->info.samples, row.samples);
		if (!err)
			err = buffer_append(&profile->rows, &row, sizeof(row));
	}
	gputap_sums_destroy(place->sums);
	place->sums = NULL;
	return err;
}

static int compare_keys(const void *left, const void *right)
{
	const struct gputap_profile_row *a = left, *b = right;
	int result = strcmp(a->host, b->host) ?: strcmp(a->device, b->device);

	result = result ?: ORDER(a->tile, b->tile) ?: ORDER(a->stalls.ip, b->stalls.ip);
	if (result || !a->kernel || !b->kernel)
		return result ?: ORDER(!a->kernel, !b->kernel) ?: ORDER(a->ambiguous, b->ambiguous);
	result = strcmp(a->kernel->name, b->kernel->name) ?: ORDER(a->offset, b->offset);
	return result ?: ORDER((uintptr_t)a->kernel, (uintptr_t)b->kernel);
}

static int compare_samples(const void *left, const void *right)
{
	const struct gputap_profile_row *a = left, *b = right;

	return ORDER(b->samples, a->samples) ?: compare_keys(a, b);
}

/* Only places that differ in nothing but layout give rows of one key. */
static void join_rows(struct buffer *buffer)
{
	struct gputap_profile_row *rows = buffer->data;
	size_t kept = 0, i, slot;

	buffer_sort(buffer, sizeof(*rows), compare_keys);
	for (i = 0; i < buffer_count(buffer, *rows); i++) {
		if (!kept || compare_keys(&rows[kept - 1], &rows[i])) {
			rows[kept++] = rows[i];
			continue;
		}
		rows[kept - 1].measured |= rows[i].measured;
		rows[kept - 1].samples += rows[i].samples;
		for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++)
			rows[kept - 1].stalls.count[slot] += rows[i].stalls.count[slot];
	}
	buffer->bytes = kept * sizeof(*rows);
}

static int compare_streams(const void *left, const void *right)
{
	const struct gputap_capture_stream *a = *(struct gputap_capture_stream *const *)left;
	const struct gputap_capture_stream *b = *(struct gputap_capture_stream *const *)right;
	int result = ORDER(a->info->unit, b->info->unit) ?: strcmp(a->host, b->host);

	if (!result)
		result = strcmp(a->info->device.text, b->info->device.text) ?:
				 ORDER(a->info->tile, b->info->tile);
	return result ?: memcmp(a->info->uuid, b->info->uuid, sizeof(a->info->uuid));
}

int profile_finish(struct gputap_profile *profile)
{
	struct gputap_profile_info *info = &profile->info;
	struct place **places = profile->places.data;
	size_t i;

	for (i = 0; i < buffer_count(&profile->places, struct place *); i++) {
		int err = add_rows_of_place(profile, places[i]);

		if (err)
			return err;
	}
	join_rows(&profile->rows);
	buffer_sort(&profile->rows, sizeof(struct gputap_profile_row), compare_samples);
	buffer_sort(&profile->streams, sizeof(struct gputap_capture_stream *), compare_streams);
	join_gaps(profile);

	info->size = sizeof(*info);
	info->row_count = buffer_count(&profile->rows, struct gputap_profile_row);
	info->stream_count = buffer_count(&profile->streams, struct gputap_capture_stream *);
	info->streams = profile->streams.data;
	info->module_count = profile->programs.load_count;
	info->damage = profile->damage.data;
	return oa_totals_finish(profile) ?: counter_totals_finish(profile);
}

void gputap_profile_destroy(struct gputap_profile *profile)
{
	if (!profile)
		return;
	programs_free(&profile->programs);
	buffer_free(&profile->pending);
	buffer_free(&profile->owners);
	buffer_free(&profile->shown);
	oa_totals_free(profile);
	counter_totals_free(profile);
	map_free(&profile->stream_set, NULL);
	tdestroy(profile->place_set, free_place);
	buffer_free(&profile->streams);
	buffer_free(&profile->places);
	buffer_free(&profile->rows);
	buffer_free_each(&profile->gaps);
	buffer_free_each(&profile->damage);
	free(profile);
}

const struct gputap_profile_info *gputap_profile_info(const struct gputap_profile *profile)
{
	return &profile->info;
}

const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index)
{
	const struct gputap_profile_row *rows = profile->rows.data;

	return index < profile->info.row_count ? &rows[index] : NULL;
}

uint64_t gputap_profile_launches(const struct gputap_profile *profile, const char *kernel)
{
	return programs_launches(&profile->programs, kernel);
}

const char *gputap_profile_note(struct gputap_profile *profile, size_t index)
{
	const struct buffer *notes = &profile->programs.notes;

	if (programs_note_problems(&profile->programs))
		return index ? NULL : gputap_last_error();
	return index < buffer_count(notes, char *) ? ((char **)notes->data)[index] : NULL;
}
