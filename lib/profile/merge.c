// SPDX-License-Identifier: MIT
/*
 * Reads the captures of a profile.
 *
 * Events can follow the slices that they bear on, so the captures are read in up to four passes: a
 * survey of their streams and programs; then for one machine at a time, who was busy and the sums.
 * Streams that several captures hold are indexed before their sums.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "capture/event.h"
#include "profile/merge.h"
#include "profile/programs/ranges.h"
#include "profile/sum.h"

#define KNOWN_FLAGS (2 * GPUTAP_PROFILE_NO_ROWS - 1)
/* A timeline takes memory for each bin, even an empty one. */
#define MAX_BINS (1U << 24)

enum pass {
	PASS_SURVEY,
	PASS_INDEX,
	PASS_ACTIVITY,
	PASS_SUM,
};

static int take_item(struct merge *merge, const struct gputap_item *item, enum pass pass)
{
	struct merged_stream *stream = NULL;
	int err = 0;

	if (pass == PASS_ACTIVITY)
		return item->event && event_is_activity(item->event) ?
			       activity_add(merge->input->capture, item->event) :
			       0;
	if (pass == PASS_SURVEY)
		err = survey_origin(merge, item);
	if (!err && item->stream)
		err = merge_find_stream(merge, item, &stream);
	if (err)
		return err;

	if (pass == PASS_SURVEY)
		return survey_item(merge, item, stream);
	if (pass == PASS_SUM)
		return merge_sum_item(merge, *item, stream);
	return item->slice && stream && stream->shared ? merge_index_slice(merge, item, stream) : 0;
}

static int read_first_time(struct merge *merge)
{
	struct input *input = merge->input;
	const struct gputap_item *item;
	int result;

	input->first_item = merge->item_number;
	while ((result = gputap_reader_next(merge->reader, &item)) > 0) {
		result = take_item(merge, item, PASS_SURVEY);
		if (result)
			return result;
		input->item_count++;
		merge->item_number++;
	}
	return result ?: survey_end(merge);
}

static int read_again(struct merge *merge, enum pass pass)
{
	const struct input *input = merge->input;
	uint64_t i;

	for (i = 0; i < input->item_count; i++) {
		const struct gputap_item *item;
		int result = gputap_reader_next(merge->reader, &item);

		if (result < 0)
			return result;
		if (!result || item->capture_id != input->capture_id)
			return gputap_fail(-ESTALE, "it was replaced while it was read; try again");
		merge->item_number = input->first_item + i;
		result = take_item(merge, item, pass);
		if (result)
			return result;
	}
	return 0;
}

static int open_and_read(struct merge *merge, enum pass pass)
{
	int err = capture_file_open(merge->input->file, &merge->reader);
	int finish_err;

	if (err)
		return err;
	err = pass == PASS_SURVEY ? read_first_time(merge) : read_again(merge, pass);
	gputap_reader_close(merge->reader);
	finish_err = attribute_end_capture(merge->profile, !err);
	return err ?: finish_err;
}

/* Puts the names of the file and of its @part, which may be NULL, before the message. */
static int fail_in(int err, const char *path, const char *part)
{
	return gputap_fail(err, "%s: %s%s%s", strcmp(path, "-") != 0 ? path : "standard input",
			   part ?: "", part ? ": " : "", gputap_last_error());
}

/* The slices of a capture can be summed while a later one is read, and fail only then. */
static int fail_in_capture(int err, const struct pending_jobs *jobs)
{
	const struct capture_file *file = jobs->failed_file ?: jobs->file;

	return fail_in(err, file->path, file->is_part ? file->part.name : NULL);
}

static int read_input(struct merge *merge, struct input *input, enum pass pass)
{
	int err;

	merge->input = input;
	merge->profile->jobs.file = input->file;
	err = open_and_read(merge, pass);
	if (!err)
		return 0;
	/* An error in the slices that wait comes first, however many cores there are. */
	return fail_in_capture(attribute_flush(merge->profile) ?: err, &merge->profile->jobs);
}

/* One rank of a large job can die before it writes a byte. Only if all files are empty is it an error. */
static int survey_inputs(struct merge *merge)
{
	size_t empty_count = 0, i;
	int err = 0;

	for (i = 0; i < merge->input_count && !err; i++) {
		struct input *input = &merge->inputs[i];
		const char *damage = capture_file_why_skipped(input->file);

		if (damage && ++empty_count < merge->input_count)
			err = profile_add_damage(merge->profile, input->file, damage);
		else
			err = read_input(merge, input, PASS_SURVEY);
	}
	return err;
}

/* Samples can be weighed only if the period of every stream that counts is known. */
static void compare_periods(struct gputap_profile *profile)
{
	uint64_t shortest = UINT64_MAX, longest = 0;
	const struct merged_stream *stream;

	map_for_each(stream, &profile->stream_set) {
		if (stream->known.info.unit != GPUTAP_UNIT_STALL || !stream_passes(profile, stream))
			continue;
		shortest = MIN(shortest, stream->known.info.period_cycles);
		longest = MAX(longest, stream->known.info.period_cycles);
	}
	profile->knows_periods = shortest;
	profile->info.has_unknown_period = !shortest && longest;
	profile->info.common_period_cycles = shortest < longest ? shortest : 0;
}

/* Inputs keep their order within a machine. */
static int compare_machines(const void *left, const void *right)
{
	const struct input *a = *(struct input *const *)left, *b = *(struct input *const *)right;

	return ORDER(a->capture->machine->serial, b->capture->machine->serial) ?: ORDER(a, b);
}

static int index_streams(struct merge *merge)
{
	struct merged_stream *stream;
	struct input *const *input;
	int err = 0;

	vector_for_each(input, &merge->by_machine)
		if (!err && (*input)->shares_stream)
			err = read_input(merge, *input, PASS_INDEX);
	map_for_each(stream, &merge->profile->stream_set)
		if (!err && stream->shared)
			err = merge_choose_slices(stream);
	return err;
}

/* Busy times are as many as slices, so memory holds only those of one machine. */
static int sum_machine(struct merge *merge, struct input *const *inputs, size_t count)
{
	size_t i;
	int err = 0;

	for (i = 0; i < count && !err; i++)
		if (inputs[i]->capture->has_activity && !inputs[i]->is_copy)
			err = read_input(merge, inputs[i], PASS_ACTIVITY);
	for (i = 0; i < count && !err; i++)
		err = read_input(merge, inputs[i], PASS_SUM);
	activity_free(inputs[0]->capture->machine);
	return err;
}

static int sum_machines(struct merge *merge)
{
	struct input *const *inputs = vector_items(&merge->by_machine);
	const size_t count = vector_count(&merge->by_machine);
	size_t first, end;
	int err = 0;

	for (first = 0; first < count && !err; first = end) {
		end = first + 1;
		while (end < count &&
		       inputs[end]->capture->machine == inputs[first]->capture->machine)
			end++;
		err = sum_machine(merge, inputs + first, end - first);
	}
	if (err)
		return err;
	err = attribute_flush(merge->profile);
	attribute_free(merge->profile);
	return err ? fail_in_capture(err, &merge->profile->jobs) : 0;
}

static int prepare_launches(struct merge *merge)
{
	struct programs *programs = &merge->profile->programs;
	struct input *const *input;
	int err = 0;

	vector_for_each(input, &merge->by_machine) {
		struct capture *capture = (*input)->capture;

		capture->clock_offset_ns = clock_of(merge, *input).offset_ns;
		if (!err && capture->has_lost_launches)
			err = set_add(&capture->machine->untimed_devices, "");
	}
	launches_find_kernels(programs);
	tasks_prepare(programs);
	if (!err)
		err = callers_prepare(merge->profile);
	return err ?: times_filter_tasks(merge->profile);
}

static int read_inputs(struct merge *merge)
{
	struct programs *programs = &merge->profile->programs;
	struct machine *machine;
	int err = survey_inputs(merge);

	map_for_each(machine, &programs->machines)
		if (!err)
			err = machine_prepare(programs, machine);
	if (!err)
		err = gaps_find_coverage(merge);
	if (!err)
		err = prepare_launches(merge);
	if (err)
		return err;
	compare_periods(merge->profile);
	vector_sort(&merge->by_machine, compare_machines);
	err = index_streams(merge);
	return err ?: sum_machines(merge);
}

/*
 * After the passes
 */

/* Adds to @spans the time from @from_ns on that @input recorded and that passes the filters. */
static int add_spans(struct merge *merge, const struct input *input, uint64_t from_ns,
		     uint64_t realtime_offset, struct vector *spans)
{
	const struct capture_clock clock = clock_of(merge, input);
	uint64_t to_ns;
	int err = 0;

	while (!err &&
	       filter_next_span(merge->profile, &clock, "", &from_ns, input->to_ns, &to_ns)) {
		/* The monotonic clocks of two hosts have nothing in common, so use real time. */
		err = ranges_add(spans, from_ns + realtime_offset, to_ns + realtime_offset);
		from_ns = to_ns;
	}
	return err;
}

static int compare_starts(const void *left, const void *right)
{
	const struct input *a = *(struct input *const *)left, *b = *(struct input *const *)right;

	return ORDER(a->capture->machine->serial, b->capture->machine->serial) ?:
		       ORDER(a->from_ns, b->from_ns);
}

/* Without a boot id, a machine can stand for several boots, whose clocks differ. */
static bool share_clock(const struct input *a, const struct input *b)
{
	return a->capture->machine == b->capture->machine &&
	       a->realtime_offset - b->realtime_offset + NSEC_PER_MSEC <= 2 * NSEC_PER_MSEC;
}

static int measure_duration(struct merge *merge)
{
	const struct input *latest = NULL; /* of those so far, the one that ends last */
	struct input *const *item;
	uint64_t realtime_offset = 0;
	struct vector spans = {};
	int err = 0;

	vector_sort(&merge->by_machine, compare_starts);
	vector_for_each(item, &merge->by_machine) {
		const struct input *input = *item;
		const uint64_t done_ns = latest && share_clock(latest, input) ? latest->to_ns : 0;

		filter_note_end(&merge->profile->filter,
				time_since_start(clock_of(merge, input).offset_ns, input->to_ns));
		if (err || !input->has_data || input->to_ns <= done_ns)
			continue;
		/* Each capture has its own reading of one clock's offset, and those differ a little. */
		if (!done_ns)
			realtime_offset = input->realtime_offset;
		/* The ranks of a machine have the same phases, which need not be searched for each. */
		err = add_spans(merge, input, MAX(input->from_ns, done_ns), realtime_offset,
				&spans);
		latest = input;
	}
	merge->profile->info.duration_ns = ranges_union(&spans);
	vector_free(&spans);
	return err;
}

static int add_stream(struct gputap_profile *profile, struct merged_stream *stream,
		      struct gputap_profile_counts *stall_counts)
{
	struct gputap_capture_stream *public = &stream->known.public;
	int err;

	if (!stream_passes(profile, stream)) {
		/* If its device passes, then the filter by kernel or PID has left it out. */
		if (filter_passes_device(profile, public->info->device.text))
			profile->info.totals_left_out = 1;
		return 0;
	}
	err = vector_push(&profile->streams, &public);
	if (err)
		return err;
	if (public->info->unit == GPUTAP_UNIT_OA)
		return oa_totals_add(profile, public, &stream->sums);
	return sum_counts(stall_counts, &stream->sums.counts);
}

static int add_streams(struct gputap_profile *profile)
{
	struct gputap_profile_counts stall_counts = {};
	struct merged_stream *stream;
	int err = 0;

	map_for_each(stream, &profile->stream_set)
		if (!err)
			err = add_stream(profile, stream, &stall_counts);
	profile->info.records = stall_counts.records;
	profile->info.lost_records = stall_counts.lost_records;
	profile->info.unmerged_records = stall_counts.unmerged_records;
	profile->info.hardware_overflows = stall_counts.hardware_overflows;
	return err;
}

/* Frees what only the merge needs. The descriptions of the streams stay. */
static void free_merge_state(struct merge *merge)
{
	struct merged_stream *stream;

	map_for_each(stream, &merge->profile->stream_set) {
		vector_free(&stream->slices);
		vector_free(&stream->recorded);
		vector_free(&stream->expected);
		vector_free(&stream->overflows);
		vector_free(&stream->lost_buffers);
		vector_free(&stream->sums.groups);
		free(stream->sums.deltas);
	}
	capture_files_free(&merge->files);
	gaps_free(merge);
	vector_free(&merge->by_machine);
	vector_free(&merge->observed_rows);
}

static int list_inputs(struct merge *merge, const char *const *paths, size_t count)
{
	size_t i;
	int err;

	for (i = 0; i < count; i++) {
		if (!paths[i])
			return gputap_fail_null();
		err = capture_files_add(&merge->files, paths[i], i, count == 1);
		if (err)
			return fail_in(err, paths[i], NULL);
	}
	merge->inputs = calloc(vector_count(&merge->files), sizeof(*merge->inputs));
	if (!merge->inputs)
		return gputap_fail_memory();
	merge->input_count = vector_count(&merge->files);
	for (i = 0; i < merge->input_count; i++) {
		merge->inputs[i].file = vector_at(&merge->files, i);
		merge->inputs[i].from_ns = UINT64_MAX;
	}
	return 0;
}

static int load(struct merge *merge, const char *const *paths, size_t count)
{
	struct gputap_profile *profile = merge->profile;
	size_t i;
	int err;

	profile->programs.counts_launches = true;
	scopes_init(profile);
	err = filter_init(profile);
	if (!err)
		err = list_inputs(merge, paths, count);
	for (i = 0; i < profile->opts.binary_count && !err; i++)
		err = programs_add_user_binary(&profile->programs, profile->opts.binaries[i]);
	if (!err)
		err = read_inputs(merge);
	if (!err)
		err = measure_duration(merge);
	if (!err)
		err = times_finish(profile);
	if (!err)
		err = callers_finish(profile);
	if (!err)
		err = kernel_totals_finish(profile);
	if (!err)
		err = add_streams(profile);
	free_merge_state(merge);
	if (!err)
		err = profile_finish(profile);
	return err;
}

int gputap_profile_load(const struct gputap_profile_opts *opts, const char *const *paths,
			size_t count, struct gputap_profile **profile)
{
	struct merge merge = {};
	struct gputap_profile_opts own;
	int err;

	if (!paths || !count || !profile)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_profile_opts");
	if (err)
		return err;
	if ((own.flags & ~KNOWN_FLAGS) || own.reserved)
		return gputap_fail(-EINVAL, "gputap_profile_opts sets an unknown flag or field");
	if (own.interval_ns > INT64_MAX ||
	    (own.interval_ns && (own.flags & GPUTAP_PROFILE_KERNEL_TOTALS)))
		return gputap_fail(
			-EINVAL,
			"an interval is below 2^63 ns, and rules out the totals of kernels");
	if (own.max_bins == 1 || own.max_bins > MAX_BINS)
		return gputap_fail(-EINVAL, "a timeline's max_bins is from 2 to %u", MAX_BINS);

	merge.profile = calloc(1, sizeof(*merge.profile));
	if (!merge.profile)
		return gputap_fail_memory();
	merge.profile->opts = own;
	err = load(&merge, paths, count);
	free(merge.inputs);
	if (err)
		gputap_profile_destroy(merge.profile);
	else
		*profile = merge.profile;
	return err;
}
