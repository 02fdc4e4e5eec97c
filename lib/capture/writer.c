// SPDX-License-Identifier: MIT
/* The life of a writer, and all that it writes but slices. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "capture/writer.h"
#include "base/error.h"
#include "base/util.h"

/* A window's last drain comes after its end; a tick that did not wait would split it off. */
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
	struct gputap_writer_opts own;
	struct gputap_writer *made;
	struct timespec now;
	int err;

	if (!writer)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_writer_opts");
	if (err)
		return err;
	if (own.reserved)
		return gputap_fail(-EINVAL, "gputap_writer_opts sets its reserved field");
	if (own.host && strlen(own.host) >= HOST_BYTES)
		return gputap_fail(-EINVAL, "a host name has at most %d bytes", HOST_BYTES - 1);

	made = calloc(1, sizeof(*made));
	if (!made)
		return gputap_fail_memory();
	if (own.host)
		memcpy(made->host, own.host, strlen(own.host) + 1);
	made->slice_ns = own.slice_ns ?: DEFAULT_SLICE_NS;
	made->raw = own.flags & GPUTAP_WRITER_RAW;

	if (!imported) {
		clock_gettime(CLOCK_REALTIME, &now);
		info.monotonic_ns = monotonic_ns();
		info.realtime_ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
		own.history_ns = MIN(own.history_ns, MIN(info.monotonic_ns, info.realtime_ns) - 1);
		info.monotonic_ns -= own.history_ns;
		info.realtime_ns -= own.history_ns;
	}
	info.slice_ns = made->slice_ns;
	info.flags = own.flags;
	err = encoder_start(&made->encoder, own.sink, own.context, &info);
	if (err) {
		gputap_writer_close(made);
		return err;
	}
	*writer = made;
	return 0;
}

int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer)
{
	return writer_open(opts, false, writer);
}

static void free_track(struct track *track)
{
	gputap_sums_destroy(track->open.sums);
	gputap_sums_destroy(track->staged.sums);
	free(track);
}

void gputap_writer_close(struct gputap_writer *writer)
{
	if (!writer)
		return;

	while (writer->tracks) {
		struct track *track = writer->tracks;

		writer->tracks = track->next;
		free_track(track);
	}
	vector_free(&writer->staged_records);
	encoder_free(&writer->encoder);
	free(writer);
}

struct track *writer_find_track(const struct gputap_writer *writer, const uint8_t *uuid)
{
	struct track *track = writer->tracks;

	while (track && memcmp(track->stream.uuid, uuid, sizeof(track->stream.uuid)) != 0)
		track = track->next;
	return track;
}

/* @definitions is NULL for a stall stream. */
static int add_track(struct gputap_writer *writer, const struct gputap_stream_info *stream,
		     const char *definitions)
{
	struct track *track;
	int err = 0;

	/* A recorder that reopens can come upon a stream that it has had before. */
	if (writer_find_track(writer, stream->uuid))
		return 0;

	track = calloc(1, sizeof(*track));
	if (!track)
		return gputap_fail_memory();
	track->stream = *stream;
	if (!definitions)
		err = gputap_sums_create(stream->layout, &track->open.sums) ?:
			      gputap_sums_create(stream->layout, &track->staged.sums);
	if (!err)
		err = encode_stream(&writer->encoder, writer->host, stream, definitions);
	if (err) {
		free_track(track);
		return err;
	}
	track->next = writer->tracks;
	writer->tracks = track;
	return 0;
}

static int copy_stream(const struct gputap_writer *writer, struct gputap_stream_info *own,
		       const struct gputap_stream_info *stream)
{
	return writer_check(writer) ?:
		       gputap_copy_sized(own, sizeof(*own), stream, "gputap_stream_info");
}

int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream)
{
	struct gputap_stream_info own;
	int err = copy_stream(writer, &own, stream);

	if (err)
		return err;
	if (own.unit == GPUTAP_UNIT_OA)
		return gputap_fail(-EINVAL, "an OA stream takes gputap_writer_add_oa_stream()");
	if (own.unit != GPUTAP_UNIT_STALL || own.record_bytes != GPUTAP_STALL_RECORD_BYTES)
		return gputap_fail(-EINVAL, "a capture cannot hold unit %u with %u-byte records",
				   own.unit, own.record_bytes);
	return add_track(writer, &own, NULL);
}

int gputap_writer_add_oa_stream(struct gputap_writer *writer,
				const struct gputap_stream_info *stream,
				const struct gputap_group *group)
{
	const struct gputap_oa_info *oa = group ? gputap_group_oa_info(group) : NULL;
	struct gputap_stream_info own;
	char *definitions;
	int err;

	err = copy_stream(writer, &own, stream);
	if (err)
		return err;
	if (!oa || own.unit != GPUTAP_UNIT_OA || own.layout != oa->format ||
	    own.record_bytes != gputap_oa_report_bytes(oa->format))
		return gputap_fail(-EINVAL,
				   "an OA stream needs an OA group with its report format");
	own.clock_hz = oa->timestamp_hz;
	memcpy(own.metric_set, oa->uuid, sizeof(own.metric_set));

	err = gputap_group_save(group, &definitions);
	if (err)
		return err;
	err = add_track(writer, &own, definitions);
	free(definitions);
	return err;
}

int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns)
{
	int err = writer_check(writer);
	uint64_t window;

	if (err)
		return err;
	window = (now_ns - MIN(now_ns, MIN(TICK_GRACE_NS, writer->slice_ns))) / writer->slice_ns;
	return writer_close_slices(writer, window) ?:
		       encoder_flush_readings(&writer->encoder, writer->host);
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
	return writer_check(writer) ?: encode_binary(&writer->encoder, data, bytes, id);
}

int gputap_writer_add_event(struct gputap_writer *writer, const struct gputap_event *event)
{
	struct gputap_event own;
	int err = writer_check(writer) ?:
					 gputap_copy_sized(&own, sizeof(own), event, "gputap_event");

	if (err)
		return err;
	if (!own.kind || !own.process || own.from_ns > own.to_ns || own.to_ns > INT64_MAX ||
	    own.bytes > UINT32_MAX || strlen(own.text ?: "") > GPUTAP_MAX_EVENT_TEXT)
		return gputap_fail(-EINVAL,
				   "an event lacks its kind or process, or is out of range");
	if (own.from_ns < own.to_ns)
		err = writer_close_slices(writer, UINT64_MAX);
	return err ?: encode_event(&writer->encoder, writer->host, &own);
}

int writer_finish(struct gputap_writer *writer, const char *damage)
{
	int err = writer_check(writer);

	if (err)
		return err;
	err = writer_close_slices(writer, UINT64_MAX) ?:
		      encoder_flush_readings(&writer->encoder, writer->host);
	if (!err)
		err = encode_end(&writer->encoder, damage);
	writer->finished = !err;
	return err;
}

int gputap_writer_finish(struct gputap_writer *writer)
{
	return writer_finish(writer, NULL);
}
