// SPDX-License-Identifier: MIT
/*
 * Decides which slices of some captures count, so that each record counts once.
 *
 * One capture is read once. Several take up to three passes: a survey of their streams, an index
 * of the streams that more than one holds, and the sums.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/profile.h"
#include "profile/ranges.h"
#include "base/error.h"
#include "base/util.h"

#define ALL_FLAGS (GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES | GPUTAP_PROFILE_SUM_TILES)

/* The first pass fixes what the others read, since a capture may still be growing. */
struct input {
	const char *path;
	uint64_t capture_id;
	uint64_t first_tag; /* the items of all inputs are numbered in a row */
	uint64_t items;
	uint64_t clock_offset; /* from CLOCK_MONOTONIC to CLOCK_REALTIME, modulo 2^64 */
	uint64_t from_ns; /* the span of its readings */
	uint64_t to_ns;
	bool repeats; /* an earlier input is a copy of it */
	bool shares; /* holds a stream that another holds too */
};

struct merged_stream {
	struct known_stream known;
	struct input *first; /* the first input to hold it */
	uint64_t from_ns;
	uint64_t to_ns;
	struct tally tally;
	bool shared;
	/* Sets of ranges, for a shared stream only. */
	struct buffer slices; /* tagged with their items */
	struct buffer wanted; /* the positions that some recorder took or missed */
	struct buffer overflows;
	struct buffer lost_buffers;
};

enum pass {
	PASS_SURVEY = 1 << 0,
	PASS_INDEX = 1 << 1,
	PASS_SUM = 1 << 2,
};

struct merge {
	struct gputap_profile *profile;
	struct input *inputs;
	size_t count;
	/* Where the pass is. */
	struct input *input;
	struct gputap_reader *reader;
	uint64_t tag;
};

static size_t stream_count(const struct merge *merge)
{
	return buffer_count(&merge->profile->streams, struct gputap_capture_stream *);
}

static struct merged_stream *stream_at(const struct merge *merge, size_t index)
{
	struct gputap_capture_stream **streams = merge->profile->streams.data;

	return container_of(streams[index], struct merged_stream, known.public);
}

static int find_stream(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream **stream)
{
	struct gputap_profile *profile = merge->profile;
	struct gputap_capture_stream *public;
	struct known_stream *known;
	int added;

	added = streams_learn(&profile->stream_set, item->stream, sizeof(**stream), &known);
	if (added < 0 && added != -EBADMSG)
		return added;
	*stream = container_of(known, struct merged_stream, known);
	if (added < 0)
		return gputap_fail(added, "%s: this one and that in %s; report them separately",
				   gputap_last_error(), (*stream)->first->path);
	if (!added)
		return 0;

	(*stream)->first = merge->input;
	(*stream)->from_ns = UINT64_MAX;
	public = &known->public;
	return buffer_append(&profile->streams, &public, sizeof(struct gputap_capture_stream *));
}

static void survey_info(struct merge *merge, const struct gputap_item *item)
{
	uint64_t *start_ns = &merge->profile->info.start_ns;
	const struct input *other;

	merge->input->clock_offset = item->info->realtime_ns - item->info->monotonic_ns;
	if (item->info->realtime_ns)
		*start_ns = MIN(*start_ns ?: UINT64_MAX, item->info->realtime_ns);
	for (other = merge->inputs; other < merge->input; other++)
		merge->input->repeats |= other->capture_id == item->capture_id;
}

/* From the current input's clock to the time since the first capture began. */
static int64_t profile_offset(const struct merge *merge)
{
	return merge->input->clock_offset ?
		       (int64_t)(merge->input->clock_offset - merge->profile->info.start_ns) :
		       0;
}

static bool is_chosen(struct merge *merge, const char *host, const char *device, uint64_t to_ns)
{
	const struct gputap_profile_opts *opts = &merge->profile->opts;
	const uint64_t ns = MAX((int64_t)(to_ns + profile_offset(merge)), 0);
	const size_t length = strlen(device);

	if (opts->device &&
	    strcasecmp(device + length - MIN(strlen(opts->device), length), opts->device) != 0)
		return false;
	if ((opts->from_ns && ns <= opts->from_ns) || (opts->to_ns && ns > opts->to_ns))
		return false;
	return !opts->phase ||
	       !strcmp(opts->phase, programs_phase(&merge->profile->programs, host, to_ns));
}

static int observe(struct merge *merge, const struct gputap_item *item)
{
	struct gputap_profile *profile = merge->profile;
	const struct gputap_observation observation = {
		.size = sizeof(observation),
		.reader = merge->reader,
		.item = item,
		.clock_offset = profile_offset(merge),
		.rows = profile->shown.data,
		.row_count = buffer_count(&profile->shown, struct gputap_profile_row),
	};

	profile->shown.bytes = 0;
	return profile->opts.observe ? profile->opts.observe(profile->opts.context, &observation) :
				       0;
}

static int survey_item(struct merge *merge, const struct gputap_item *item,
		       struct merged_stream *stream)
{
	if (item->info)
		survey_info(merge, item);
	if ((item->binary || item->event) && !merge->input->repeats)
		return programs_take(&merge->profile->programs, merge->reader, item);
	if (item->gap)
		return profile_add_gap(merge->profile, item->gap);
	if (!stream)
		return 0;

	if (stream->first != merge->input) {
		stream->shared = true;
		stream->first->shares = true;
		merge->input->shares = true;
	}
	if (item->kind == GPUTAP_ITEM_STREAM && item->stream->definitions)
		return oa_totals_define(merge->profile, &stream->tally, item->stream);
	return 0;
}

static int index_slice(struct merge *merge, const struct gputap_slice *slice,
		       struct merged_stream *stream)
{
	/* A recorder that has just joined lacks the pair that another has at the same position. */
	struct range range = { slice->position, slice->position + slice->records, merge->tag,
			       slice->pairs };
	int err;

	err = ranges_add(&stream->wanted, range.from - slice->lost_records, range.to);
	if (!err)
		err = ranges_add(&stream->overflows, slice->overflow_total - slice->overflows,
				 slice->overflow_total);
	if (!err)
		err = ranges_add(&stream->lost_buffers,
				 slice->lost_buffer_total - slice->lost_buffers,
				 slice->lost_buffer_total);
	if (!err && slice->records)
		err = buffer_append(&stream->slices, &range, sizeof(range));
	return err;
}

/* Choose a shared stream's slices, and count what that leaves out. */
static int settle_stream(struct merged_stream *stream)
{
	struct gputap_profile_counts *counts = &stream->tally.counts;
	uint64_t held = ranges_union(&stream->slices), counted = 0;
	const struct range *chosen;
	size_t i;
	int err;

	err = ranges_choose(&stream->slices);
	if (err)
		return err;
	chosen = stream->slices.data;
	for (i = 0; i < buffer_count(&stream->slices, *chosen); i++)
		counted += chosen[i].to - chosen[i].from;

	counts->unmerged_records = held - counted;
	counts->lost_records = ranges_union(&stream->wanted) - counted;
	counts->hardware_overflows = ranges_union(&stream->overflows);
	counts->lost_buffers = MIN(ranges_union(&stream->lost_buffers), counts->hardware_overflows);
	return 0;
}

static int add_contents(struct merge *merge, const struct gputap_item *item,
			struct merged_stream *stream)
{
	struct tally *tally = &stream->tally;

	stream->from_ns = MIN(stream->from_ns, item->slice->from_ns);
	stream->to_ns = MAX(stream->to_ns, item->slice->to_ns);
	if (stream->known.info.unit == GPUTAP_UNIT_STALL)
		return attribute_slice(merge->profile, &stream->known.public, merge->reader, item);
	if (!tally->deltas)
		tally->deltas = calloc(1, sizeof(*tally->deltas));
	if (!tally->deltas)
		return gputap_fail_memory();
	return gputap_reader_accumulate(merge->reader, tally->deltas);
}

static int sum_slice(struct merge *merge, const struct gputap_item *item,
		     struct merged_stream *stream)
{
	const struct gputap_slice *slice = item->slice;
	const bool wanted = is_chosen(merge, item->stream->host, item->stream->info->device.text,
				      slice->to_ns);
	struct gputap_profile_counts counts = { .records = wanted ? slice->records : 0 };
	int err;

	if (stream->shared) {
		const struct range *chosen = ranges_find(&stream->slices, slice->position);

		if (!chosen || chosen->tag != merge->tag)
			return 0;
	} else {
		counts.lost_records = slice->lost_records;
		counts.hardware_overflows = slice->overflows;
		counts.lost_buffers = slice->lost_buffers;
	}
	err = profile_add_counts(&stream->tally.counts, &counts);
	if (!err && counts.records)
		err = add_contents(merge, item, stream);
	return err || !wanted ? err : observe(merge, item);
}

static int sum_reading(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_capture_reading *reading = item->reading;
	const uint64_t repeated = merge->profile->info.repeated_readings;
	struct input *input = merge->input;
	int err;

	if (!is_chosen(merge, reading->host, reading->counter->device.text, reading->to_ns))
		return 0;
	input->from_ns = MIN(input->from_ns, reading->from_ns);
	input->to_ns = MAX(input->to_ns, reading->to_ns);
	err = counter_totals_add(merge->profile, reading, input - merge->inputs,
				 input->clock_offset);
	return err || repeated != merge->profile->info.repeated_readings ? err :
									   observe(merge, item);
}

static int take_item(struct merge *merge, const struct gputap_item *item, unsigned int passes)
{
	struct merged_stream *stream = NULL;
	int err = item->stream ? find_stream(merge, item, &stream) : 0;

	if (!err && (passes & PASS_SURVEY))
		err = survey_item(merge, item, stream);
	if (!err && (passes & PASS_SUM) && item->reading)
		err = sum_reading(merge, item);
	if (!err && (passes & PASS_SUM) && (item->info || item->gap || item->event) &&
	    !merge->input->repeats)
		err = observe(merge, item);
	if (err || !stream || !item->slice)
		return err;
	if (passes & PASS_SUM)
		return sum_slice(merge, item, stream);
	return (passes & PASS_INDEX) && stream->shared ? index_slice(merge, item->slice, stream) :
							 0;
}

static int read_first_time(struct merge *merge, unsigned int passes)
{
	const struct gputap_item *item;
	int result;

	merge->input->first_tag = merge->tag;
	while ((result = gputap_reader_next(merge->reader, &item)) > 0) {
		result = take_item(merge, item, passes);
		if (result)
			return result;
		merge->input->capture_id = item->capture_id;
		merge->input->items++;
		merge->tag++;
	}
	return result ?: profile_add_damage(merge->profile, gputap_reader_damage(merge->reader));
}

static int read_again(struct merge *merge, unsigned int passes)
{
	const struct input *input = merge->input;
	uint64_t i;

	for (i = 0; i < input->items; i++) {
		const struct gputap_item *item;
		int result = gputap_reader_next(merge->reader, &item);

		if (result < 0)
			return result;
		if (!result || item->capture_id != input->capture_id)
			return gputap_fail(-ESTALE, "it was replaced while it was read; try again");
		merge->tag = input->first_tag + i;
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

static int run_pass(struct merge *merge, unsigned int passes)
{
	size_t i;

	for (i = 0; i < merge->count; i++) {
		const char *path = merge->inputs[i].path;
		int err;

		merge->input = &merge->inputs[i];
		if (passes == PASS_INDEX && !merge->input->shares)
			continue;
		err = merge->count > 1 ? check_regular(path) : 0;
		if (!err)
			err = gputap_reader_open(path, &merge->reader);
		if (!err) {
			err = passes & PASS_SURVEY ? read_first_time(merge, passes) :
						     read_again(merge, passes);
			gputap_reader_close(merge->reader);
			err = attribute_finish(merge->profile, !err) ?: err;
		}
		if (err)
			return gputap_fail(err, "%s: %s",
					   strcmp(path, "-") != 0 ? path : "standard input",
					   gputap_last_error());
	}
	return 0;
}

static int read_inputs(struct merge *merge)
{
	size_t i;
	int err;

	if (merge->count == 1)
		return run_pass(merge, PASS_SURVEY | PASS_SUM);

	err = run_pass(merge, PASS_SURVEY) ?: run_pass(merge, PASS_INDEX);
	for (i = 0; i < stream_count(merge) && !err; i++)
		err = settle_stream(stream_at(merge, i));
	return err ?: run_pass(merge, PASS_SUM);
}

/* The hosts' monotonic clocks have nothing in common, so spans are compared in real time. */
static int measure_duration(struct merge *merge)
{
	struct buffer spans = {};
	int err = 0;
	size_t i;

	for (i = 0; i < stream_count(merge) && !err; i++) {
		const struct merged_stream *stream = stream_at(merge, i);
		uint64_t offset = stream->first->clock_offset;

		if (stream->from_ns < stream->to_ns)
			err = ranges_add(&spans, stream->from_ns + offset, stream->to_ns + offset);
	}
	for (i = 0; i < merge->count && !err; i++) {
		const struct input *input = &merge->inputs[i];

		if (input->from_ns < input->to_ns)
			err = ranges_add(&spans, input->from_ns + input->clock_offset,
					 input->to_ns + input->clock_offset);
	}
	merge->profile->info.duration_ns = ranges_union(&spans);
	buffer_free(&spans);
	return err;
}

static int add_tallies(struct merge *merge)
{
	struct gputap_profile_info *info = &merge->profile->info;
	struct gputap_profile_counts stalls = {};
	int err = 0;
	size_t i;

	for (i = 0; i < stream_count(merge) && !err; i++) {
		const struct merged_stream *stream = stream_at(merge, i);

		if (stream->known.info.unit == GPUTAP_UNIT_OA)
			err = oa_totals_add(merge->profile, &stream->known.public, &stream->tally);
		else
			err = profile_add_counts(&stalls, &stream->tally.counts);
	}
	info->records = stalls.records;
	info->lost_records = stalls.lost_records;
	info->unmerged_records = stalls.unmerged_records;
	info->hardware_overflows = stalls.hardware_overflows;
	return err;
}

static void free_work(struct merged_stream *stream)
{
	buffer_free(&stream->slices);
	buffer_free(&stream->wanted);
	buffer_free(&stream->overflows);
	buffer_free(&stream->lost_buffers);
	buffer_free(&stream->tally.definitions);
	free(stream->tally.deltas);
}

static int load(struct merge *merge, const char *const *paths)
{
	size_t i;
	int err;

	for (i = 0; i < merge->count; i++) {
		if (!paths[i])
			return gputap_fail_null();
		merge->inputs[i].path = paths[i];
		merge->inputs[i].from_ns = UINT64_MAX;
	}
	for (i = 0; i < merge->profile->opts.binary_count; i++) {
		err = programs_give(&merge->profile->programs, merge->profile->opts.binaries[i]);
		if (err)
			return err;
	}
	err = read_inputs(merge) ?: measure_duration(merge) ?: add_tallies(merge);
	for (i = 0; i < stream_count(merge); i++)
		free_work(stream_at(merge, i));
	return err ?: profile_finish(merge->profile);
}

int gputap_profile_load(const struct gputap_profile_opts *opts, const char *const *paths,
			size_t count, struct gputap_profile **profile)
{
	struct merge merge = { .count = count };
	struct gputap_profile_opts own;
	int err;

	if (!paths || !count || !profile)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_profile_opts");
	if (err)
		return err;
	if ((own.flags & ~ALL_FLAGS) || own.reserved)
		return gputap_fail(-EINVAL, "gputap_profile_opts sets an unknown flag or field");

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
