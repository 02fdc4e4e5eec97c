// SPDX-License-Identifier: MIT
/*
 * Reads the captures of a profile and decides which slices count, so that each record counts once.
 *
 * One capture is read once. Several take up to three passes: a survey of their streams and
 * programs, an index of the streams that more than one capture holds, and the sums.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"
#include "capture/reader.h"
#include "capture/streams.h"
#include "profile/profile.h"
#include "profile/ranges.h"
#include "profile/sum.h"

#define KNOWN_FLAGS (2 * GPUTAP_PROFILE_KERNEL_STACKS - 1)
/* A timeline takes memory for each bin, even an empty one. */
#define MAX_BINS (1U << 24)

/* One capture. The first pass fixes how much the others read, since it may still be growing. */
struct input {
	const char *path;
	uint64_t capture_id;
	uint64_t first_item; /* the items of all inputs are numbered in a row */
	uint64_t item_count;
	uint64_t realtime_offset; /* from CLOCK_MONOTONIC to CLOCK_REALTIME, modulo 2^64 */
	uint64_t from_ns, to_ns; /* the time that it recorded, on its host's clock */
	char *host; /* NULL unless it has data of a device that passes the filter */
	bool is_copy; /* of an earlier input */
	bool shares_stream; /* it holds a stream that another input holds too */
};

struct merged_stream {
	struct known_stream known;
	struct input *first_input; /* the first to hold it */
	struct stream_sums sums;
	bool shared; /* by several inputs */
	/* The rest is for a shared stream. Each is a set of ranges of positions or of counts. */
	struct vector
		slices; /* with their item numbers as tags; after the index, the chosen ones */
	/* These have only what passes the filters. */
	struct vector recorded; /* the records that some recorder took */
	struct vector expected; /* those, and the records that some recorder lost */
	struct vector overflows;
	struct vector lost_buffers;
};

enum pass {
	PASS_SURVEY = 1 << 0,
	PASS_INDEX = 1 << 1,
	PASS_SUM = 1 << 2,
};

struct merge {
	struct gputap_profile *profile;
	struct input *inputs;
	size_t input_count;
	/* Where the current pass is. */
	struct input *input;
	struct gputap_reader *reader;
	uint64_t item_number;
};

/* What of a slice passes the filters. */
struct slice_parts {
	bool contents; /* its samples or deltas are read; the filter by kernel applies later */
	bool records; /* its records are counted */
	bool loss;
};

static struct capture_clock clock_of(const struct merge *merge, const struct input *input,
				     const char *host)
{
	struct capture_clock clock = { .host = host };

	if (input->realtime_offset)
		clock.offset_ns = (int64_t)(input->realtime_offset - merge->profile->info.start_ns);
	/* An imported recording has no real time, and begins with its first slice. */
	else if (input->from_ns != UINT64_MAX)
		clock.offset_ns = -(int64_t)input->from_ns;
	return clock;
}

/* OA metrics and counters cover the whole GPU, so no part of them is one kernel's. */
static bool leaves_out_totals(const struct gputap_profile *profile)
{
	return profile->opts.kernel_count;
}

static bool stream_passes(const struct gputap_profile *profile, const struct merged_stream *stream)
{
	if (stream->known.info.unit == GPUTAP_UNIT_OA && leaves_out_totals(profile))
		return false;
	return filter_passes_device(profile, stream->known.info.device.text);
}

static struct slice_parts filter_slice(struct merge *merge, const struct gputap_item *item,
				       const struct merged_stream *stream)
{
	const struct capture_clock clock = clock_of(merge, merge->input, stream->known.host);
	struct slice_context context = slice_context_of(&stream->known.public, item);
	struct gputap_profile *profile = merge->profile;
	struct slice_parts parts = {};

	if (!stream_passes(profile, stream) ||
	    !filter_passes_time(profile, &clock, item->slice->to_ns))
		return parts;
	parts.contents = true;
	parts.records = filter_kernel_is_loaded(profile, &context);
	parts.loss = parts.records;
	/* Lost records are older than the slice, and may be of a kernel that has since gone. */
	if (!parts.loss && (item->slice->lost_records || item->slice->overflows)) {
		context.from_ns = 0;
		parts.loss = filter_kernel_is_loaded(profile, &context);
	}
	return parts;
}

/*
 * The survey
 */

static int find_stream(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream **stream)
{
	struct known_stream *known;
	const int result = streams_learn(&merge->profile->stream_set, item->stream,
					 sizeof(**stream), &known);

	if (result < 0 && result != -EBADMSG)
		return result;
	*stream = container_of(known, struct merged_stream, known);
	if (result < 0)
		return gputap_fail(result, "%s: this one and that in %s; report them separately",
				   gputap_last_error(), (*stream)->first_input->path);
	if (result)
		(*stream)->first_input = merge->input;
	return 0;
}

/* Widens the time that @input recorded. Times of 0 are unknown. */
static void cover_time(struct input *input, uint64_t from_ns, uint64_t to_ns)
{
	if (!to_ns)
		return;
	input->from_ns = MIN(input->from_ns, from_ns);
	input->to_ns = MAX(input->to_ns, to_ns);
}

static int survey_info(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_capture_info *info = item->info;
	uint64_t *start_ns = &merge->profile->info.start_ns;
	struct input *input = merge->input;
	const struct input *other;

	if (!info->slice_ns && vector_count(&merge->profile->filter.times))
		return gputap_fail(-EINVAL,
				   "imported stall records have no times, so none can be chosen");

	input->realtime_offset = info->realtime_ns - info->monotonic_ns;
	if (info->monotonic_ns)
		input->from_ns = MIN(input->from_ns, info->monotonic_ns);
	if (info->realtime_ns && (!*start_ns || info->realtime_ns < *start_ns))
		*start_ns = info->realtime_ns;
	for (other = merge->inputs; other < input; other++)
		if (other->capture_id == item->capture_id)
			input->is_copy = true;
	return 0;
}

static int survey_stream(struct merge *merge, const struct gputap_item *item,
			 struct merged_stream *stream)
{
	if (stream->first_input != merge->input) {
		stream->shared = true;
		stream->first_input->shares_stream = true;
		merge->input->shares_stream = true;
	}
	if (item->kind == GPUTAP_ITEM_STREAM && item->stream->definitions)
		return oa_totals_add_group(merge->profile, &stream->sums, item->stream);
	return 0;
}

static int survey_item(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream *stream)
{
	struct input *input = merge->input;

	if (item->slice)
		cover_time(input, item->slice->from_ns, item->slice->to_ns);
	if (item->reading)
		cover_time(input, item->reading->from_ns, item->reading->to_ns);
	if (item->gap)
		cover_time(input, item->gap->from_ns, item->gap->to_ns);
	/* A load can be older than the recording, so only its end counts. */
	if (item->event)
		input->to_ns = MAX(input->to_ns, item->event->to_ns);

	if (item->info)
		return survey_info(merge, item);
	if ((item->binary || item->event) && !input->is_copy)
		return programs_add_item(&merge->profile->programs, merge->reader, item);
	return stream ? survey_stream(merge, item, stream) : 0;
}

/*
 * The index
 */

static int index_loss(struct merged_stream *stream, const struct gputap_slice *slice)
{
	const uint64_t end = slice->position + slice->records;
	int err = ranges_add(&stream->recorded, slice->position, end);

	if (!err)
		err = ranges_add(&stream->expected, slice->position - slice->lost_records, end);
	if (!err)
		err = ranges_add(&stream->overflows, slice->overflow_total - slice->overflows,
				 slice->overflow_total);
	if (!err)
		err = ranges_add(&stream->lost_buffers,
				 slice->lost_buffer_total - slice->lost_buffers,
				 slice->lost_buffer_total);
	return err;
}

static int index_slice(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream *stream)
{
	const struct gputap_slice *slice = item->slice;
	/*
	 * Of two slices with the same OA reports, prefer that with more pairs: a recorder that has
	 * just joined lacks the pair with the report before its first.
	 */
	const struct range range = { .from = slice->position,
				     .to = slice->position + slice->records,
				     .tag = merge->item_number,
				     .bonus = slice->pairs };
	int err = 0;

	if (filter_slice(merge, item, stream).loss)
		err = index_loss(stream, slice);
	if (!err && slice->records)
		err = vector_push(&stream->slices, &range);
	return err;
}

/* Chooses the slices of a shared stream that count, and finds the loss that no capture makes up. */
static int choose_slices(struct merged_stream *stream)
{
	struct gputap_profile_counts *counts = &stream->sums.counts;
	const struct range *range;
	uint64_t chosen = 0;
	int err = ranges_choose(&stream->slices);

	if (!err)
		err = ranges_add_all(&stream->recorded, &stream->slices);
	if (!err)
		err = ranges_add_all(&stream->expected, &stream->slices);
	if (err)
		return err;

	vector_for_each(range, &stream->slices)
		chosen += range->to - range->from;
	counts->unmerged_records = ranges_union(&stream->recorded) - chosen;
	counts->lost_records = ranges_union(&stream->expected) - chosen;
	counts->hardware_overflows = ranges_union(&stream->overflows);
	counts->lost_buffers = ranges_union(&stream->lost_buffers);
	counts->lost_buffers = MIN(counts->lost_buffers, counts->hardware_overflows);
	vector_free(&stream->recorded);
	vector_free(&stream->expected);
	return 0;
}

/*
 * The sums
 */

/* Shows an item that counts to the timeline and to the caller's observer. */
static int observe(struct merge *merge, const struct gputap_item *item,
		   const struct gputap_profile_counts *loss)
{
	struct gputap_profile *profile = merge->profile;
	const struct gputap_observation observation = {
		.size = sizeof(observation),
		.reader = merge->reader,
		.item = item,
		.clock_offset = clock_of(merge, merge->input, "").offset_ns,
		.rows = vector_items(&profile->slice_rows),
		.row_count = vector_count(&profile->slice_rows),
	};
	int err = 0;

	if (profile->opts.max_bins)
		err = timeline_add(profile, &observation, loss);
	if (!err && profile->opts.observe)
		err = profile->opts.observe(profile->opts.context, &observation);
	vector_truncate(&profile->slice_rows, 0);
	return err;
}

/* Notes that the current input has data of @device on @host, whether that passes or not. */
static int note_device(struct merge *merge, const char *host, const char *device)
{
	struct input *input = merge->input;

	if (!input->host && filter_passes_device(merge->profile, device)) {
		input->host = strdup(host);
		if (!input->host)
			return gputap_fail_memory();
	}
	return filter_note_device(merge->profile, device);
}

static int add_contents(struct merge *merge, const struct gputap_item *item,
			struct merged_stream *stream)
{
	struct stream_sums *sums = &stream->sums;

	if (stream->known.info.unit == GPUTAP_UNIT_STALL)
		return attribute_slice(merge->profile, &stream->known.public, merge->reader, item);
	if (!sums->deltas)
		sums->deltas = calloc(1, sizeof(*sums->deltas));
	if (!sums->deltas)
		return gputap_fail_memory();
	return gputap_reader_accumulate(merge->reader, sums->deltas);
}

/* How many records are missing just before a chosen slice of a shared stream. */
static uint64_t missing_before(const struct merged_stream *stream, const struct range *chosen)
{
	const struct range *first = vector_items(&stream->slices);
	/* The chosen slices are in falling order. */
	const struct range *earlier = vector_at(&stream->slices, (size_t)(chosen - first) + 1);

	return chosen->from - (earlier ? earlier->to : 0);
}

static int sum_slice(struct merge *merge, const struct gputap_item *item,
		     struct merged_stream *stream)
{
	const struct slice_parts passes = filter_slice(merge, item, stream);
	const struct gputap_slice *slice = item->slice;
	struct gputap_profile_counts counts = { .records = passes.records ? slice->records : 0 };
	int err;

	if (!passes.contents)
		return 0;
	if (passes.loss) {
		counts.lost_records = slice->lost_records;
		counts.hardware_overflows = slice->overflows;
		counts.lost_buffers = slice->lost_buffers;
	}
	if (stream->shared) {
		const struct range *chosen = ranges_find(&stream->slices, slice->position);

		if (!chosen || chosen->tag != merge->item_number)
			return 0;
		/* choose_slices() has counted the loss. This is for the timeline alone. */
		counts.lost_records = MIN(counts.lost_records, missing_before(stream, chosen));
		err = sum_count(&stream->sums.counts.records, counts.records);
	} else {
		err = sum_counts(&stream->sums.counts, &counts);
	}
	if (!err && slice->records)
		err = add_contents(merge, item, stream);
	if (!err)
		err = observe(merge, item, &counts);
	return err;
}

static int sum_counter(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_capture_reading *reading = item->reading;
	const struct capture_clock clock = clock_of(merge, merge->input, reading->host);
	const char *device = reading->counter->device.text;
	struct gputap_profile *profile = merge->profile;
	int result = note_device(merge, reading->host, device);

	if (result || !filter_passes_device(profile, device) ||
	    !filter_passes_time(profile, &clock, reading->to_ns))
		return result;
	if (leaves_out_totals(profile)) {
		profile->info.totals_left_out = 1;
		return 0;
	}
	result = counter_totals_add(profile, reading, merge->input - merge->inputs,
				    merge->input->realtime_offset);
	return result > 0 ? observe(merge, item, NULL) : result;
}

/* A gap counts whole if any of its time passes. */
static int sum_gap(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_gap *gap = item->gap;
	const struct capture_clock clock = clock_of(merge, merge->input, gap->host);
	struct gputap_profile *profile = merge->profile;
	uint64_t from_ns = gap->from_ns, to_ns;
	int err = note_device(merge, gap->host, gap->device.text);

	if (err || !filter_passes_device(profile, gap->device.text))
		return err;
	if (!filter_passes_time(profile, &clock, gap->to_ns) &&
	    !filter_next_span(profile, &clock, &from_ns, gap->to_ns, &to_ns))
		return 0;
	err = profile_add_gap(profile, gap);
	if (!err && !merge->input->is_copy)
		err = observe(merge, item, NULL);
	return err;
}

static int sum_item(struct merge *merge, const struct gputap_item *item,
		    struct merged_stream *stream)
{
	if (stream) {
		const int err = note_device(merge, stream->known.host,
					    stream->known.info.device.text);

		return err || !item->slice ? err : sum_slice(merge, item, stream);
	}
	if (item->reading)
		return sum_counter(merge, item);
	if (item->gap)
		return sum_gap(merge, item);
	if ((item->info || item->event) && !merge->input->is_copy)
		return observe(merge, item, NULL);
	return 0;
}

/*
 * The passes
 */

static int take_item(struct merge *merge, const struct gputap_item *item, unsigned int passes)
{
	struct merged_stream *stream = NULL;
	int err = item->stream ? find_stream(merge, item, &stream) : 0;

	if (!err && (passes & PASS_SURVEY))
		err = survey_item(merge, item, stream);
	if (!err && (passes & PASS_INDEX) && item->slice && stream && stream->shared)
		err = index_slice(merge, item, stream);
	if (!err && (passes & PASS_SUM))
		err = sum_item(merge, item, stream);
	return err;
}

static int read_first_time(struct merge *merge, unsigned int passes)
{
	struct input *input = merge->input;
	const struct gputap_item *item;
	int result;

	input->first_item = merge->item_number;
	while ((result = gputap_reader_next(merge->reader, &item)) > 0) {
		result = take_item(merge, item, passes);
		if (result)
			return result;
		input->capture_id = item->capture_id;
		input->item_count++;
		merge->item_number++;
	}
	if (result)
		return result;
	/* The last slices are read after the end, and so have later times. */
	input->to_ns = reader_stop_ns(merge->reader) ?: input->to_ns;
	return profile_add_damage(merge->profile, gputap_reader_damage(merge->reader));
}

static int read_again(struct merge *merge, unsigned int passes)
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
		result = take_item(merge, item, passes);
		if (result)
			return result;
	}
	return 0;
}

/* This comes before the open, which would wait on a FIFO. Other faults are left for the open. */
static int check_regular(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return gputap_fail(
			-ESPIPE,
			"a merge reads each capture more than once, so it takes only regular files");
	return 0;
}

static int read_input(struct merge *merge, unsigned int passes)
{
	int err = merge->input_count > 1 ? check_regular(merge->input->path) : 0;
	int finish_err;

	if (!err)
		err = gputap_reader_open(merge->input->path, &merge->reader);
	if (err)
		return err;
	err = passes & PASS_SURVEY ? read_first_time(merge, passes) : read_again(merge, passes);
	gputap_reader_close(merge->reader);
	finish_err = attribute_finish(merge->profile, !err);
	return err ?: finish_err;
}

static int run_pass(struct merge *merge, unsigned int passes)
{
	size_t i;

	for (i = 0; i < merge->input_count; i++) {
		const char *path = merge->inputs[i].path;
		int err;

		merge->input = &merge->inputs[i];
		if (passes == PASS_INDEX && !merge->input->shares_stream)
			continue;
		err = read_input(merge, passes);
		if (err)
			return gputap_fail(err, "%s: %s",
					   strcmp(path, "-") != 0 ? path : "standard input",
					   gputap_last_error());
	}
	return 0;
}

static int read_inputs(struct merge *merge)
{
	struct merged_stream *stream;
	int err;

	if (merge->input_count == 1)
		return run_pass(merge, PASS_SURVEY | PASS_SUM);

	err = run_pass(merge, PASS_SURVEY);
	if (!err)
		err = run_pass(merge, PASS_INDEX);
	map_for_each(stream, &merge->profile->stream_set)
		if (!err && stream->shared)
			err = choose_slices(stream);
	if (!err)
		err = run_pass(merge, PASS_SUM);
	return err;
}

/*
 * After the passes
 */

/* Adds to @spans the time that @input recorded and that passes the filters. */
static int add_spans(struct merge *merge, const struct input *input, struct vector *spans)
{
	const struct capture_clock clock = clock_of(merge, input, input->host);
	struct gputap_profile *profile = merge->profile;
	uint64_t from_ns = input->from_ns, to_ns;
	int err = 0;

	filter_note_end(&profile->filter, time_since_start(clock.offset_ns, input->to_ns));
	if (!input->host)
		return 0;
	while (!err && filter_next_span(profile, &clock, &from_ns, input->to_ns, &to_ns)) {
		/* The monotonic clocks of two hosts have nothing in common, so use real time. */
		err = ranges_add(spans, from_ns + input->realtime_offset,
				 to_ns + input->realtime_offset);
		from_ns = to_ns;
	}
	return err;
}

static int measure_duration(struct merge *merge)
{
	struct vector spans = {};
	int err = 0;
	size_t i;

	for (i = 0; i < merge->input_count && !err; i++)
		err = add_spans(merge, &merge->inputs[i], &spans);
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
		/* If its device passes, then the filter by kernel has left it out. */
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
	size_t i;

	map_for_each(stream, &merge->profile->stream_set) {
		vector_free(&stream->slices);
		vector_free(&stream->recorded);
		vector_free(&stream->expected);
		vector_free(&stream->overflows);
		vector_free(&stream->lost_buffers);
		vector_free(&stream->sums.groups);
		free(stream->sums.deltas);
	}
	for (i = 0; i < merge->input_count; i++)
		free(merge->inputs[i].host);
}

static int load(struct merge *merge, const char *const *paths)
{
	struct gputap_profile *profile = merge->profile;
	size_t i;
	int err;

	for (i = 0; i < merge->input_count; i++) {
		if (!paths[i])
			return gputap_fail_null();
		merge->inputs[i].path = paths[i];
		merge->inputs[i].from_ns = UINT64_MAX;
	}
	err = filter_init(profile);
	for (i = 0; i < profile->opts.binary_count && !err; i++)
		err = programs_add_user_binary(&profile->programs, profile->opts.binaries[i]);
	if (!err)
		err = read_inputs(merge);
	if (!err)
		err = measure_duration(merge);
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
	struct merge merge = { .input_count = count };
	struct gputap_profile_opts own;
	int err;

	if (!paths || !count || !profile)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_profile_opts");
	if (err)
		return err;
	if ((own.flags & ~KNOWN_FLAGS) || own.reserved)
		return gputap_fail(-EINVAL, "gputap_profile_opts sets an unknown flag or field");
	if (own.max_bins == 1 || own.max_bins > MAX_BINS)
		return gputap_fail(-EINVAL, "a timeline's max_bins is from 2 to %u", MAX_BINS);

	merge.profile = calloc(1, sizeof(*merge.profile));
	merge.inputs = calloc(count, sizeof(*merge.inputs));
	if (merge.profile && merge.inputs) {
		merge.profile->opts = own;
		err = load(&merge, paths);
	} else {
		err = gputap_fail_memory();
	}
	free(merge.inputs);
	if (err)
		gputap_profile_destroy(merge.profile);
	else
		*profile = merge.profile;
	return err;
}
