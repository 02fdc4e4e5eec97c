// SPDX-License-Identifier: MIT
/*
 * Opens, finishes and closes a writer, and checks what is added to it. Batches of samples are
 * handled in writer-slices.c.
 */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "capture/event.h"
#include "capture/writer.h"
#include "base/drain.h"
#include "base/error.h"
#include "base/util.h"

/*
 * The last batch of a time window arrives a little after the window's end. gputap_writer_tick()
 * waits this long before it closes the slice, so that this batch does not get a slice of its own.
 */
#define TICK_GRACE_NS (50 * NSEC_PER_MSEC)

int writer_check(const struct gputap_writer *writer)
{
	if (!writer)
		return gputap_fail(-EINVAL, "the writer is null");
	if (writer->finished)
		return gputap_fail(-EINVAL, "the capture is finished, and takes nothing more");
	return encoder_status(&writer->encoder);
}

int writer_open(const struct gputap_writer_opts *opts, bool imported, struct gputap_writer **writer)
{
	struct gputap_capture_info info = {};
	struct gputap_writer_opts copy;
	struct gputap_writer *created;
	struct timespec now;
	int err;

	if (!writer)
		return gputap_fail_null();
	err = gputap_copy_sized(&copy, sizeof(copy), opts, "gputap_writer_opts");
	if (err)
		return err;
	if (copy.reserved)
		return gputap_fail(-EINVAL, "gputap_writer_opts sets its reserved field");
	if (copy.host && strlen(copy.host) >= HOST_BYTES)
		return gputap_fail(-EINVAL, "a host name has at most %d bytes", HOST_BYTES - 1);

	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();
	if (copy.host)
		memcpy(created->host, copy.host, strlen(copy.host) + 1);
	created->slice_ns = copy.slice_ns ?: DEFAULT_SLICE_NS;
	created->flags = copy.flags;

	if (!imported) {
		/* The first call reads a file before the clock, so it must not come between the two. */
		info.monotonic_ns = gputap_clock_ns();
		clock_gettime(CLOCK_REALTIME, &now);
		info.realtime_ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
		copy.history_ns = MIN(copy.history_ns,
				      MIN(info.monotonic_ns, info.realtime_ns) - 1);
		info.monotonic_ns -= copy.history_ns;
		info.realtime_ns -= copy.history_ns;
	}
	info.slice_ns = created->slice_ns;
	info.flags = copy.flags;
	info.host = created->host;
	info.command_line = copy.command_line;
	memcpy(info.boot_id, copy.boot_id, sizeof(info.boot_id));
	err = encoder_start(&created->encoder, copy.sink, copy.context, &info);
	if (err) {
		gputap_writer_close(created);
		return err;
	}
	*writer = created;
	return 0;
}

int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer)
{
	return writer_open(opts, false, writer);
}

static void free_stream(struct stream_writer *stream)
{
	slice_sums_free(&stream->sums);
	free(stream);
}

void gputap_writer_close(struct gputap_writer *writer)
{
	if (!writer)
		return;

	while (writer->streams) {
		struct stream_writer *stream = writer->streams;

		writer->streams = stream->next;
		free_stream(stream);
	}
	vector_free(&writer->staged_records);
	staged_stalls_free(&writer->staged_stalls);
	encoder_free(&writer->encoder);
	free(writer);
}

struct stream_writer *writer_find_stream(const struct gputap_writer *writer, const uint8_t *uuid)
{
	struct stream_writer *stream = writer->streams;

	while (stream && memcmp(stream->info.uuid, uuid, sizeof(stream->info.uuid)) != 0)
		stream = stream->next;
	return stream;
}

/*
 * A tile has one stall stream at a time, and gets a new one after each reset. So the earlier ones need
 * their tables no more. Any that does get another batch makes them again.
 */
static void free_replaced_sums(struct gputap_writer *writer, const struct gputap_stream_info *info)
{
	struct stream_writer *stream;

	for (stream = writer->streams; stream; stream = stream->next)
		if (stream->info.tile == info->tile &&
		    !memcmp(&stream->info.device, &info->device, sizeof(info->device)) &&
		    !stream->slice.records && stream != writer->staged_stream &&
		    &stream->sums != writer->staged_stalls.tentative)
			slice_sums_free(&stream->sums);
}

/* @definitions is NULL for a stall stream. */
static int add_stream(struct gputap_writer *writer, const struct gputap_stream_info *info,
		      const char *definitions)
{
	struct stream_writer *stream;
	int err = 0;

	/* A recorder that reopens a source can join the same stream again. */
	if (writer_find_stream(writer, info->uuid))
		return 0;

	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return gputap_fail_memory();
	stream->info = *info;
	stream->raw = writer->flags &
		      (GPUTAP_WRITER_RAW | (definitions ? GPUTAP_WRITER_RAW_OA : 0));
	if (!definitions && !stream->raw) {
		free_replaced_sums(writer, info);
		err = slice_sums_prepare(&stream->sums, &writer->staged_stalls,
					 stall_layout_get(info->layout), max_drain_records(info));
	}
	if (!err)
		err = encode_stream(&writer->encoder, writer->host, info, definitions);
	if (err) {
		free_stream(stream);
		return err;
	}
	stream->next = writer->streams;
	writer->streams = stream;
	return 0;
}

static int copy_stream(const struct gputap_writer *writer, struct gputap_stream_info *copy,
		       const struct gputap_stream_info *stream)
{
	int err = writer_check(writer);

	if (err)
		return err;
	return gputap_copy_sized(copy, sizeof(*copy), stream, "gputap_stream_info");
}

int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream)
{
	struct gputap_stream_info copy;
	int err = copy_stream(writer, &copy, stream);

	if (err)
		return err;
	if (copy.unit == GPUTAP_UNIT_OA)
		return gputap_fail(-EINVAL, "an OA stream takes gputap_writer_add_oa_stream()");
	if (copy.unit != GPUTAP_UNIT_STALL || copy.record_bytes != GPUTAP_STALL_RECORD_BYTES)
		return gputap_fail(-EINVAL, "a capture cannot hold unit %u with %u-byte records",
				   copy.unit, copy.record_bytes);
	if (!stall_layout_get(copy.layout))
		return gputap_fail(-EINVAL, "unknown stall layout %u", copy.layout);
	return add_stream(writer, &copy, NULL);
}

int gputap_writer_add_oa_stream(struct gputap_writer *writer,
				const struct gputap_stream_info *stream,
				const struct gputap_group *group)
{
	const struct gputap_oa_info *oa = group ? gputap_group_oa_info(group) : NULL;
	struct gputap_stream_info copy;
	char *definitions;
	int err;

	err = copy_stream(writer, &copy, stream);
	if (err)
		return err;
	if (!oa || copy.unit != GPUTAP_UNIT_OA || copy.layout != oa->format ||
	    copy.record_bytes != gputap_oa_report_bytes(oa->format))
		return gputap_fail(-EINVAL,
				   "an OA stream needs an OA group with its report format");
	copy.clock_hz = oa->timestamp_hz;
	memcpy(copy.metric_set, oa->uuid, sizeof(copy.metric_set));

	err = gputap_group_save(group, &definitions);
	if (err)
		return err;
	err = add_stream(writer, &copy, definitions);
	free(definitions);
	return err;
}

int gputap_writer_end_slices(struct gputap_writer *writer)
{
	int err = writer_check(writer);

	return err ? err : writer_close_slices(writer, UINT64_MAX);
}

int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns)
{
	int err = writer_check(writer);
	uint64_t window;

	if (err)
		return err;
	writer->last_tick_ns = MAX(writer->last_tick_ns, now_ns);
	window = (now_ns - MIN(now_ns, MIN(TICK_GRACE_NS, writer->slice_ns))) / writer->slice_ns;
	err = writer_close_slices(writer, window);
	if (!err)
		err = encoder_flush_launches(&writer->encoder, now_ns);
	if (!err)
		err = encoder_flush_events(&writer->encoder, now_ns);
	if (err)
		return err;
	return encoder_flush_readings(&writer->encoder, writer->host);
}

int gputap_writer_add_reading(struct gputap_writer *writer,
			      const struct gputap_counter_info *counter,
			      const struct gputap_reading *reading, uint64_t from_ns,
			      uint64_t to_ns)
{
	struct gputap_capture_reading item = { .from_ns = from_ns, .to_ns = to_ns };
	int err = writer_check(writer);

	if (err)
		return err;
	if (!counter || !counter->name || !counter->unit || !reading)
		return gputap_fail_null();
	if (strlen(counter->name) >= NAME_BYTES || strlen(counter->unit) >= UNIT_BYTES)
		return gputap_fail(
			-E2BIG,
			"a capture holds a counter's name of at most %d bytes, and its unit of %d; '%s' has more",
			NAME_BYTES - 1, UNIT_BYTES - 1, counter->name);
	if (counter->conversion < GPUTAP_CONVERT_TOTAL || counter->conversion > LAST_CONVERSION ||
	    !isfinite(counter->scale))
		return gputap_fail(-EINVAL, "%s has an unknown conversion, or no finite scale",
				   counter->name);
	if (from_ns > to_ns || to_ns > INT64_MAX)
		return gputap_fail(-EINVAL, "a reading ends before it begins, or out of range");

	item.host = writer->host;
	item.counter = counter;
	item.reading = *reading;
	return encode_reading(&writer->encoder, &item);
}

int gputap_writer_add_gap(struct gputap_writer *writer, const struct gputap_address *device,
			  uint64_t from_ns, uint64_t to_ns, const char *cause)
{
	struct gputap_gap gap = { .from_ns = from_ns, .to_ns = to_ns, .cause = cause };
	int err = writer_check(writer);

	if (err)
		return err;
	if (!device || !cause)
		return gputap_fail_null();
	if (from_ns > to_ns || to_ns > INT64_MAX)
		return gputap_fail(-EINVAL, "a gap ends before it begins, or out of range");

	gap.host = writer->host;
	gap.device = *device;
	return encode_gap(&writer->encoder, &gap);
}

int gputap_writer_add_binary(struct gputap_writer *writer, const void *data, size_t bytes,
			     uint8_t id[16])
{
	int err = writer_check(writer);

	if (err)
		return err;
	return encode_binary(&writer->encoder, data, bytes, id);
}

int gputap_writer_add_event(struct gputap_writer *writer, const struct gputap_event *event)
{
	struct gputap_event copy;
	int err = writer_check(writer);

	if (err)
		return err;
	err = gputap_copy_sized(&copy, sizeof(copy), event, "gputap_event");
	if (err)
		return err;
	if (!event_is_valid(&copy) || !copy.kind || copy.reserved ||
	    (!copy.process && copy.kind != GPUTAP_EVENT_WATCHED))
		return gputap_fail(-EINVAL,
				   "an event lacks its kind or process, or is out of range");
	if (copy.from_ns < copy.to_ns && !event_is_activity(&copy))
		err = writer_close_slices(writer, UINT64_MAX);
	if (err)
		return err;
	return encode_event(&writer->encoder, &copy);
}

int gputap_writer_add_launches(struct gputap_writer *writer, const struct gputap_launch *launches,
			       size_t count)
{
	int err = writer_check(writer);
	size_t i;

	if (err)
		return err;
	if (count && !launches)
		return gputap_fail_null();
	for (i = 0; i < count; i++)
		if (!launch_is_valid(&launches[i]))
			return gputap_fail(-EINVAL, "a launch lacks its task, or is out of range");
	for (i = 0; i < count && !err; i++)
		err = encode_launch(&writer->encoder, &launches[i]);
	return err;
}

int writer_finish(struct gputap_writer *writer, const char *damage)
{
	int err = writer_check(writer);

	if (err)
		return err;
	err = writer_close_slices(writer, UINT64_MAX);
	if (!err)
		err = encoder_flush_readings(&writer->encoder, writer->host);
	if (!err)
		err = encoder_flush_launches(&writer->encoder, UINT64_MAX);
	if (!err)
		err = encoder_flush_events(&writer->encoder, UINT64_MAX);
	if (!err)
		err = encode_end(&writer->encoder, damage, writer->last_tick_ns);
	writer->finished = !err;
	return err;
}

int gputap_writer_finish(struct gputap_writer *writer)
{
	return writer_finish(writer, NULL);
}
