// SPDX-License-Identifier: MIT
/*
 * Reads the captures of a profile and decides which slices count, so that each record counts once.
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
#include "capture/reader.h"
#include "capture/streams.h"
#include "profile/capture-file.h"
#include "profile/profile.h"
#include "profile/programs/ranges.h"
#include "profile/sum.h"

#define KNOWN_FLAGS (2 * GPUTAP_PROFILE_SUM_PROCESSES - 1)
/* A timeline takes memory for each bin, even an empty one. */
#define MAX_BINS (1U << 24)

/* One capture. The first pass fixes how much the others read, since it may still be growing. */
struct input {
	struct capture_file file;
	uint64_t capture_id;
	struct capture *capture; /* NULL if it has no intact item */
	uint64_t first_item; /* the items of all inputs are numbered in a row */
	uint64_t item_count;
	uint64_t realtime_offset; /* from CLOCK_MONOTONIC to CLOCK_REALTIME, modulo 2^64 */
	uint64_t from_ns, to_ns; /* the time that it recorded, on its host's clock */
	bool has_data; /* of a device that passes the filter */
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
	PASS_SURVEY,
	PASS_INDEX,
	PASS_ACTIVITY,
	PASS_SUM,
};

struct merge {
	struct gputap_profile *profile;
	struct input *inputs;
	size_t input_count;
	struct vector by_machine; /* struct input *, of those that have items */
	struct vector observed_rows; /* struct gputap_profile_row, of the current slice */
	/* Where the current pass is. */
	struct input *input;
	struct gputap_reader *reader;
	uint64_t item_number;
};

/* What of a slice passes the filters. */
struct slice_parts {
	bool contents; /* its samples or deltas are read; samples meet further filters later */
	bool time; /* it is observed, even if none of its samples pass */
	bool records; /* its records are counted */
	bool loss;
};

static struct capture_clock clock_of(const struct merge *merge, const struct input *input)
{
	struct capture_clock clock = { .machine = input->capture->machine };

	if (input->realtime_offset)
		clock.offset_ns = (int64_t)(input->realtime_offset - merge->profile->info.start_ns);
	/* An imported recording has no real time, and begins with its first slice. */
	else if (input->from_ns != UINT64_MAX)
		clock.offset_ns = -(int64_t)input->from_ns;
	return clock;
}

static bool stream_passes(const struct gputap_profile *profile, const struct merged_stream *stream)
{
	if (stream->known.info.unit == GPUTAP_UNIT_OA && filter_leaves_out_totals(profile))
		return false;
	return filter_passes_device(profile, stream->known.info.device.text);
}

static struct slice_context context_of(const struct merge *merge, const struct gputap_slice *slice,
				       const struct merged_stream *stream)
{
	return (struct slice_context){ merge->input->capture, &stream->known.info, slice->from_ns,
				       slice->to_ns };
}

static struct slice_parts filter_slice(struct merge *merge, const struct gputap_slice *slice,
				       const struct merged_stream *stream)
{
	const struct capture_clock clock = clock_of(merge, merge->input);
	struct slice_context context = context_of(merge, slice, stream);
	struct gputap_profile *profile = merge->profile;
	struct slice_parts parts = {};

	if (!stream_passes(profile, stream) || !filter_passes_time(profile, &clock, slice->to_ns))
		return parts;
	parts.time = filter_passes_phase(profile, clock.machine, context.stream->device.text,
					 context.from_ns, context.to_ns);
	/* While one process is in a phase, another can be outside any. */
	parts.contents = parts.time || (context.stream->unit == GPUTAP_UNIT_STALL &&
					programs_want_phase(&profile->programs, ""));
	if (!parts.time)
		return parts;

	parts.records = filter_may_have_samples(profile, &context);
	/* Lost records are older than the slice, and may be of a kernel that has since gone. */
	parts.loss = (!slice->lost_records && !slice->overflows) ?
			     parts.records :
			     filter_may_have_lost(profile, &context);
	return parts;
}

/*
 * The survey
 */

/* The name to show for @host, since containers on one machine have names of their own. */
static const char *host_of(const struct merge *merge, const char *host)
{
	const struct machine *machine = merge->input->capture->machine;

	return machine && *machine->name ? machine->name : host;
}

static int find_stream(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream **stream)
{
	struct gputap_capture_stream described = *item->stream;
	struct known_stream *known;
	int result;

	if (described.described)
		described.host = host_of(merge, described.host);
	result = streams_learn(&merge->profile->stream_set, &described, sizeof(**stream), &known);
	if (result < 0 && result != -EBADMSG)
		return result;
	*stream = container_of(known, struct merged_stream, known);
	if (result < 0)
		return gputap_fail(result, "%s: this one and that in %s; report them separately",
				   gputap_last_error(), (*stream)->first_input->file.path);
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

	if (!info->slice_ns && vector_count(&merge->profile->filter.times))
		return gputap_fail(-EINVAL,
				   "imported stall records have no times, so none can be chosen");

	input->realtime_offset = info->realtime_ns - info->monotonic_ns;
	if (info->monotonic_ns)
		input->from_ns = MIN(input->from_ns, info->monotonic_ns);
	if (info->realtime_ns && (!*start_ns || info->realtime_ns < *start_ns))
		*start_ns = info->realtime_ns;
	input->capture->could_watch = *info->release && info->monotonic_ns;
	return 0;
}

static int survey_stream(struct merge *merge, const struct gputap_item *item,
			 struct merged_stream *stream)
{
	const struct gputap_stream_info *info = item->stream->info;
	int err;

	if (stream->first_input != merge->input) {
		stream->shared = true;
		stream->first_input->shares_stream = true;
		merge->input->shares_stream = true;
	}
	if (item->kind != GPUTAP_ITEM_STREAM)
		return 0;
	err = capture_note_device(&merge->profile->programs, merge->input->capture,
				  info->device.text, info->unit == GPUTAP_UNIT_STALL);
	if (!err && item->stream->definitions)
		err = oa_totals_add_group(merge->profile, &stream->sums, item->stream);
	return err;
}

static int survey_binary(struct merge *merge, const uint8_t *id)
{
	struct programs *programs = &merge->profile->programs;
	const void *data;
	size_t bytes;
	int err;

	if (programs_has_binary(programs, id))
		return 0;
	err = gputap_reader_binary(merge->reader, &data, &bytes);
	return err ?: programs_add_binary(programs, id, data, bytes);
}

/* The host that @item names, or NULL. Format 1 has none in its info, and damage can take any. */
static const char *named_host(const struct gputap_item *item)
{
	if (item->info)
		return *item->info->release ? item->info->host : NULL;
	if (item->stream)
		return item->stream->host;
	if (item->reading)
		return item->reading->host;
	if (item->gap)
		return item->gap->host;
	return item->event ? item->event->host : NULL;
}

/* Finds the capture and the machine of the current input, as soon as an item tells them. */
static int survey_origin(struct merge *merge, const struct gputap_item *item)
{
	struct programs *programs = &merge->profile->programs;
	const char *host = named_host(item);
	struct input *input = merge->input;

	if (!input->capture) {
		const int added = programs_add_capture(programs, item->capture_id, &input->capture);

		if (added < 0)
			return added;
		input->capture_id = item->capture_id;
		input->is_copy = !added;
	}
	if (!host)
		return 0;
	return capture_set_machine(programs, input->capture,
				   item->info ? item->info->boot_id : NULL, host);
}

static int survey_item(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream *stream)
{
	struct programs *programs = &merge->profile->programs;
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
	if (item->binary)
		return survey_binary(merge, item->binary);
	if (item->event && !input->is_copy)
		return programs_add_event(programs, input->capture, item->event);
	if (item->reading)
		return capture_note_device(programs, input->capture,
					   item->reading->counter->device.text, false);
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
	 * just joined lacks the pair with the report before its first. Of stall records, prefer more
	 * and shorter slices, since a recorder cuts them where code or a phase changes.
	 */
	const struct range range = { .from = slice->position,
				     .to = slice->position + slice->records,
				     .tag = merge->item_number,
				     .bonus = stream->known.info.unit == GPUTAP_UNIT_OA ?
						      slice->pairs :
						      1 };
	int err = 0;

	if (filter_slice(merge, item->slice, stream).loss)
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

static int call_observer(struct merge *merge, struct gputap_observation *observation)
{
	const struct gputap_profile *profile = merge->profile;
	const struct row *row;
	int err = 0;

	vector_truncate(&merge->observed_rows, 0);
	vector_for_each(row, &profile->slice_rows)
		if (!err)
			err = vector_push(&merge->observed_rows, &row->public);
	observation->rows = vector_items(&merge->observed_rows);
	observation->row_count = vector_count(&merge->observed_rows);
	return err ?: profile->opts.observe(profile->opts.context, observation);
}

/* Shows an item that counts to the timeline and to the caller's observer. */
static int observe(struct merge *merge, const struct gputap_item *item,
		   const struct gputap_profile_counts *loss)
{
	struct gputap_profile *profile = merge->profile;
	struct gputap_observation observation = {
		.size = sizeof(observation),
		.reader = merge->reader,
		.item = item,
		.clock_offset = clock_of(merge, merge->input).offset_ns,
	};
	int err = 0;

	if (profile->opts.max_bins)
		err = timeline_add(profile, &observation, loss);
	if (!err && profile->opts.observe)
		err = call_observer(merge, &observation);
	vector_truncate(&profile->slice_rows, 0);
	return err;
}

/* Notes that the current input has data of @device, whether that passes or not. */
static int note_device(struct merge *merge, const char *device)
{
	if (!merge->input->has_data)
		merge->input->has_data = filter_passes_device(merge->profile, device);
	return filter_note_device(merge->profile, device);
}

static int add_contents(struct merge *merge, const struct gputap_item *item,
			struct merged_stream *stream)
{
	const struct slice_context context = context_of(merge, item->slice, stream);
	struct stream_sums *sums = &stream->sums;

	if (stream->known.info.unit == GPUTAP_UNIT_STALL)
		return attribute_slice(merge->profile, &stream->known.public, &context,
				       merge->reader);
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
	const struct slice_parts passes = filter_slice(merge, item->slice, stream);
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
	if (!err && (passes.time || vector_count(&merge->profile->slice_rows)))
		err = observe(merge, item, &counts);
	return err;
}

static int sum_counter(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_capture_reading *reading = item->reading;
	const struct capture_clock clock = clock_of(merge, merge->input);
	const char *device = reading->counter->device.text;
	struct gputap_profile *profile = merge->profile;
	int result = note_device(merge, device);

	if (result || !filter_passes_device(profile, device) ||
	    !filter_passes_time(profile, &clock, reading->to_ns) ||
	    !filter_passes_phase(profile, clock.machine, device, reading->from_ns, reading->to_ns))
		return result;
	if (filter_leaves_out_totals(profile)) {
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
	const struct capture_clock clock = clock_of(merge, merge->input);
	struct gputap_profile *profile = merge->profile;
	uint64_t from_ns = gap->to_ns ? MIN(gap->from_ns, gap->to_ns - 1) : 0, to_ns;
	int err = note_device(merge, gap->device.text);

	if (err || !filter_passes_device(profile, gap->device.text))
		return err;
	if (!filter_next_span(profile, &clock, gap->device.text, &from_ns, MAX(gap->to_ns, 1),
			      &to_ns))
		return 0;
	err = profile_add_gap(profile, gap);
	if (!err && !merge->input->is_copy)
		err = observe(merge, item, NULL);
	return err;
}

static int sum_item(struct merge *merge, struct gputap_item item, struct merged_stream *stream)
{
	struct gputap_capture_stream described;
	struct gputap_capture_reading reading;
	struct gputap_gap gap;

	if (stream) {
		const int err = note_device(merge, stream->known.info.device.text);

		described = *item.stream;
		described.host = stream->known.host;
		item.stream = &described;
		return err || !item.slice ? err : sum_slice(merge, &item, stream);
	}
	if (item.reading) {
		reading = *item.reading;
		reading.host = host_of(merge, reading.host);
		item.reading = &reading;
		return sum_counter(merge, &item);
	}
	if (item.gap) {
		gap = *item.gap;
		gap.host = host_of(merge, gap.host);
		item.gap = &gap;
		return sum_gap(merge, &item);
	}
	if ((item.info || item.event) && !merge->input->is_copy)
		return observe(merge, &item, NULL);
	return 0;
}

/*
 * The passes
 */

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
		err = find_stream(merge, item, &stream);
	if (err)
		return err;

	if (pass == PASS_SURVEY)
		return survey_item(merge, item, stream);
	if (pass == PASS_SUM)
		return sum_item(merge, *item, stream);
	return item->slice && stream && stream->shared ? index_slice(merge, item, stream) : 0;
}

static int end_survey(struct merge *merge)
{
	const char *damage = gputap_reader_damage(merge->reader);
	struct input *input = merge->input;
	struct capture *capture = input->capture;
	int err = profile_add_damage(merge->profile, damage);

	if (err || !capture)
		return err;
	/* The last slices are read after the end, and so have later times. */
	input->to_ns = reader_stop_ns(merge->reader) ?: input->to_ns;
	capture->from_ns = MIN(capture->from_ns, input->from_ns);
	capture->to_ns = MAX(capture->to_ns, input->to_ns);
	capture->is_truncated |= !!damage;
	err = capture_set_machine(&merge->profile->programs, capture, NULL, "");
	return err ?: vector_push(&merge->by_machine, &input);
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
	return result ?: end_survey(merge);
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
	int err = capture_file_open(&merge->input->file, merge->input_count == 1, &merge->reader);
	int finish_err;

	if (err)
		return err;
	err = pass == PASS_SURVEY ? read_first_time(merge) : read_again(merge, pass);
	gputap_reader_close(merge->reader);
	finish_err = attribute_finish(merge->profile, !err);
	return err ?: finish_err;
}

static int read_input(struct merge *merge, struct input *input, enum pass pass)
{
	const char *path = input->file.path;
	int err;

	merge->input = input;
	err = open_and_read(merge, pass);
	if (err)
		return gputap_fail(err, "%s: %s", strcmp(path, "-") != 0 ? path : "standard input",
				   gputap_last_error());
	return 0;
}

/* One rank of a large job can die before it writes a byte. Only if all files are empty is it an error. */
static int survey_inputs(struct merge *merge)
{
	size_t empty_count = 0, i;
	int err = 0;

	for (i = 0; i < merge->input_count && !err; i++) {
		struct input *input = &merge->inputs[i];

		if (capture_file_is_empty(&input->file) && ++empty_count < merge->input_count)
			err = profile_add_damage(merge->profile, "it is empty");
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
			err = choose_slices(stream);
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
	return err;
}

static int read_inputs(struct merge *merge)
{
	struct programs *programs = &merge->profile->programs;
	struct machine *machine;
	int err = survey_inputs(merge);

	map_for_each(machine, &programs->machines)
		if (!err)
			err = machine_prepare(programs, machine);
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
		     struct vector *spans)
{
	const struct capture_clock clock = clock_of(merge, input);
	uint64_t to_ns;
	int err = 0;

	while (!err &&
	       filter_next_span(merge->profile, &clock, "", &from_ns, input->to_ns, &to_ns)) {
		/* The monotonic clocks of two hosts have nothing in common, so use real time. */
		err = ranges_add(spans, from_ns + input->realtime_offset,
				 to_ns + input->realtime_offset);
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
		/* The ranks of a machine have the same phases, which need not be searched for each. */
		err = add_spans(merge, input, MAX(input->from_ns, done_ns), &spans);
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
		capture_file_close(&merge->inputs[i].file);
	vector_free(&merge->by_machine);
	vector_free(&merge->observed_rows);
}

static int load(struct merge *merge, const char *const *paths)
{
	struct gputap_profile *profile = merge->profile;
	size_t i;
	int err;

	for (i = 0; i < merge->input_count; i++) {
		if (!paths[i])
			return gputap_fail_null();
		capture_file_init(&merge->inputs[i].file, paths[i]);
		merge->inputs[i].from_ns = UINT64_MAX;
	}
	profile->programs.counts_launches = true;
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
