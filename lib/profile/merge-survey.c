// SPDX-License-Identifier: MIT
/* The first pass over a capture: its machine, its time, its streams and its programs. */
#include "base/error.h"
#include "capture/reader.h"
#include "profile/merge.h"

const char *merge_host(const struct merge *merge, const char *host)
{
	const struct machine *machine = merge->input->capture->machine;

	return machine && *machine->name ? machine->name : host;
}

int merge_find_stream(struct merge *merge, const struct gputap_item *item,
		      struct merged_stream **stream)
{
	struct gputap_capture_stream described = *item->stream;
	struct known_stream *known;
	int result;

	if (described.described)
		described.host = merge_host(merge, described.host);
	result = streams_learn(&merge->profile->stream_set, &described, sizeof(**stream), &known);
	if (result < 0 && result != -EBADMSG)
		return result;
	*stream = container_of(known, struct merged_stream, known);
	if (result < 0)
		return gputap_fail(result, "%s: this one and that in %s; report them separately",
				   gputap_last_error(), (*stream)->first_input->file->path);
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
	const uint64_t interval_ns = merge->profile->opts.interval_ns;
	uint64_t *start_ns = &merge->profile->info.start_ns;
	struct input *input = merge->input;

	if (!info->slice_ns && !keeps_launch_counts(merge->profile))
		return gputap_fail(-EINVAL,
				   "imported stall records have no times, so none can be chosen");
	/* Else the intervals would hold different numbers of slices, and a steady load would swing. */
	if (interval_ns && interval_ns % info->slice_ns)
		return gputap_fail(
			-EINVAL,
			"the interval must be a multiple of its slices, which have %g ms; take another, or record with another --slice",
			(double)info->slice_ns / NSEC_PER_MSEC);

	input->realtime_offset = info->realtime_ns - info->monotonic_ns;
	if (info->monotonic_ns)
		input->from_ns = MIN(input->from_ns, info->monotonic_ns);
	if (info->realtime_ns && (!*start_ns || info->realtime_ns < *start_ns))
		*start_ns = info->realtime_ns;
	input->capture->slice_ns = info->slice_ns;
	input->capture->could_watch = *info->release && info->monotonic_ns;
	return profile_add_origin(merge->profile, info);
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

static int survey_launches(struct merge *merge)
{
	const struct gputap_launch *launches;
	size_t count;
	const int err = gputap_reader_launches(merge->reader, &launches, &count);

	merge->profile->info.has_timing = 1;
	return err ?: tasks_add_launches(merge->input->capture, launches, count);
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

int survey_origin(struct merge *merge, const struct gputap_item *item)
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

int survey_item(struct merge *merge, const struct gputap_item *item, struct merged_stream *stream)
{
	struct programs *programs = &merge->profile->programs;
	struct input *input = merge->input;
	const int err = gaps_survey(input, item);

	if (err)
		return err;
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
	if (item->kind == GPUTAP_ITEM_LAUNCHES && !input->is_copy)
		return survey_launches(merge);
	if (item->reading)
		return capture_note_device(programs, input->capture,
					   item->reading->counter->device.text, false);
	return stream ? survey_stream(merge, item, stream) : 0;
}

int survey_end(struct merge *merge)
{
	const char *damage = gputap_reader_damage(merge->reader);
	const uint64_t stop_ns = reader_stop_ns(merge->reader);
	struct input *input = merge->input;
	struct capture *capture = input->capture;
	int err = profile_add_damage(merge->profile, input->file, damage);

	if (err || !capture)
		return err;
	/* The last slices are read after the end. Code lasts until then, but the duration does not. */
	capture->to_ns = MAX(capture->to_ns, MAX(input->to_ns, stop_ns));
	input->to_ns = stop_ns ?: input->to_ns;
	capture->from_ns = MIN(capture->from_ns, input->from_ns);
	capture->is_truncated |= !!damage;
	err = capture_set_machine(&merge->profile->programs, capture, NULL, "");
	return err ?: vector_push(&merge->by_machine, &input);
}
