// SPDX-License-Identifier: MIT
/* The profile as an object: its streams, gaps and damage, the last steps of a load, and its end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"

struct owned_gap {
	struct gputap_gap public;
	char host[HOST_BYTES];
	char cause[CAUSE_BYTES];
};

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
	err = vector_push(&profile->gaps, &owned);
	if (err)
		free(owned);
	return err;
}

/* A merged capture has the damage of its first part that has any. */
int profile_add_damage(struct gputap_profile *profile, const struct capture_file *file,
		       const char *damage)
{
	char **kept = vector_at(&profile->damage, file->path_index);

	if (!kept) {
		const int err = vector_append(&profile->damage, &(char *){ NULL }, 1,
					      sizeof(char *));

		if (err)
			return err;
		kept = vector_at(&profile->damage, file->path_index);
	}
	if (!damage || *kept)
		return 0;
	if (asprintf(kept, "%s%s%s", file->part.name, file->is_part ? ": " : "", damage) < 0) {
		*kept = NULL;
		return gputap_fail_memory();
	}
	profile->info.truncated_count++;
	return 0;
}

int profile_add_origin(struct gputap_profile *profile, const struct gputap_capture_info *info)
{
	if (profile->release || !*info->release)
		return 0;
	profile->release = strdup(info->release);
	profile->command_line = strdup(info->command_line);
	return profile->release && profile->command_line ? 0 : gputap_fail_memory();
}

static int compare_gap_devices(const struct gputap_gap *a, const struct gputap_gap *b)
{
	return strcmp(a->host, b->host) ?: strcmp(a->device.text, b->device.text);
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gputap_gap *a = *(struct gputap_gap *const *)left;
	const struct gputap_gap *b = *(struct gputap_gap *const *)right;
	int order = compare_gap_devices(a, b);

	if (!order)
		order = ORDER(a->from_ns, b->from_ns);
	return order ?: strcmp(a->cause, b->cause);
}

/* Each recorder of a device notes the same reset, at slightly different times. */
static void join_overlapping_gaps(struct vector *list)
{
	struct gputap_gap **gaps = vector_items(list);
	size_t kept = 0, i;

	vector_sort(list, compare_gaps);
	for (i = 0; i < vector_count(list); i++) {
		struct gputap_gap *last = kept ? gaps[kept - 1] : NULL;

		if (last && !compare_gap_devices(last, gaps[i]) &&
		    gaps[i]->from_ns <= last->to_ns) {
			last->to_ns = MAX(last->to_ns, gaps[i]->to_ns);
			free(gaps[i]);
		} else {
			gaps[kept++] = gaps[i];
		}
	}
	vector_truncate(list, kept);
}

static int compare_streams(const void *left, const void *right)
{
	const struct gputap_capture_stream *a = *(struct gputap_capture_stream *const *)left;
	const struct gputap_capture_stream *b = *(struct gputap_capture_stream *const *)right;
	int order = ORDER(a->info->unit, b->info->unit);

	if (!order)
		order = strcmp(a->host, b->host);
	if (!order)
		order = strcmp(a->info->device.text, b->info->device.text);
	if (!order)
		order = ORDER(a->info->tile, b->info->tile);
	return order ?: memcmp(a->info->uuid, b->info->uuid, sizeof(a->info->uuid));
}

static int list_processes(struct gputap_profile *profile)
{
	const struct process *process;
	int err = 0;

	map_for_each(process, &profile->programs.processes) {
		const struct gputap_process *public = &process->public;

		if (!err && process->is_introduced)
			err = vector_push(&profile->processes, &public);
	}
	return err;
}

int profile_finish(struct gputap_profile *profile)
{
	struct gputap_profile_info *info = &profile->info;
	int err;

	vector_sort(&profile->streams, compare_streams);
	join_overlapping_gaps(&profile->gaps);
	info->size = sizeof(*info);
	info->stream_count = vector_count(&profile->streams);
	info->streams = vector_items(&profile->streams);
	info->gap_count = vector_count(&profile->gaps);
	info->gaps = vector_items(&profile->gaps);
	info->damage = vector_items(&profile->damage);
	info->command_line = profile->command_line ?: "";
	info->release = profile->release ?: "";
	info->module_count = profile->programs.load_count;

	err = list_processes(profile);
	if (!err)
		err = filter_launches(profile);
	if (!err)
		err = rows_finish(profile);
	if (!err)
		err = oa_totals_finish(profile);
	if (!err)
		err = counter_totals_finish(profile);
	if (!err)
		err = stacks_finish(profile);
	if (!err && profile->opts.max_bins)
		err = timeline_finish(profile);
	if (!err)
		err = filter_finish(profile);
	return err;
}

void gputap_profile_destroy(struct gputap_profile *profile)
{
	if (!profile)
		return;
	timeline_free(&profile->timeline);
	stacks_free(&profile->stacks);
	counter_totals_free(profile);
	oa_totals_free(profile);
	rows_free(profile);
	vector_free(&profile->launches);
	times_free(&profile->times);
	callers_free(&profile->callers);
	vector_free(&profile->processes);
	verdict_free(&profile->verdict);
	vector_free(&profile->slice_rows);
	attribute_free(profile);
	vector_free_each(&profile->damage);
	free(profile->command_line);
	free(profile->release);
	vector_free_each(&profile->gaps);
	vector_free(&profile->streams);
	map_free(&profile->stream_set, NULL);
	causes_free(profile);
	shown_names_free(profile);
	programs_free(&profile->programs);
	filter_free(&profile->filter);
	free(profile);
}

const struct gputap_profile_info *gputap_profile_info(const struct gputap_profile *profile)
{
	return &profile->info;
}

uint64_t gputap_profile_launches(const struct gputap_profile *profile, const char *kernel)
{
	const struct launch_sum *sum;
	uint64_t count = 0;

	vector_for_each(sum, &profile->launches)
		if (!strcmp(sum->name, kernel))
			count += sum->count;
	return count;
}

const struct gputap_process *gputap_profile_process(const struct gputap_profile *profile,
						    size_t index)
{
	const struct gputap_process *const *process = vector_at(&profile->processes, index);

	return process ? *process : NULL;
}

const char *gputap_profile_note(struct gputap_profile *profile, size_t index)
{
	char *const *note;

	if (programs_note_problems(&profile->programs))
		return index ? NULL : gputap_last_error();
	note = vector_at(&profile->programs.notes, index);
	return note ? *note : NULL;
}
