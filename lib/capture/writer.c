// SPDX-License-Identifier: MIT
/*
 * Cuts batches into slices, in such a way that the captures of one stream merge exactly.
 *
 * A batch belongs to the window prev_time_ns / slice_ns, whoever reads it. A slice of several
 * batches always begins with the first batch of a window. A writer that cannot know that it has
 * that batch writes one slice for each batch until the window changes.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "core/error.h"
#include "core/util.h"

#define DEFAULT_SLICE_NS (100 * NSEC_PER_MSEC)
/* A window's last drain comes after its end; a tick that did not wait would split it off. */
#define TICK_GRACE_NS (50 * NSEC_PER_MSEC)

struct track {
	struct track *next;
	struct gputap_stream_info stream;
	uint64_t position; /* after the latest batch */
	uint64_t overflow_total;
	uint64_t window; /* of the latest batch with records */
	bool window_known; /* there was such a batch, and nothing is missing since */
	struct gputap_slice slice; /* open while it has records */
	struct gputap_sums *sums; /* of the open slice */
	struct gputap_sums *staged_sums;
};

struct gputap_writer {
	struct encoder encoder;
	char host[HOST_BYTES];
	uint64_t slice_ns;
	bool raw;
	bool finished;
	struct track *tracks;
	struct track *staged_track; /* NULL if no batch is staged */
	struct gputap_slice staged;
	struct buffer staged_records;
};

static int check_usable(const struct gputap_writer *writer)
{
	if (!writer)
		return gputap_fail(-EINVAL, "the writer is null");
	if (writer->finished)
		return gputap_fail(-EINVAL, "the capture is finished, and takes nothing more");
	return encoder_status(&writer->encoder);
}

int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer)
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

	clock_gettime(CLOCK_REALTIME, &now);
	info.monotonic_ns = monotonic_ns();
	info.realtime_ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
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

static void free_track(struct track *track)
{
	gputap_sums_destroy(track->sums);
	gputap_sums_destroy(track->staged_sums);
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
	buffer_free(&writer->staged_records);
	encoder_free(&writer->encoder);
	free(writer);
}

static struct track *find_track(const struct gputap_writer *writer, const uint8_t *uuid)
{
	struct track *track = writer->tracks;

	while (track && memcmp(track->stream.uuid, uuid, sizeof(track->stream.uuid)) != 0)
		track = track->next;
	return track;
}

int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream)
{
	struct gputap_stream_info own;
	struct track *track;
	int err;

	err = check_usable(writer) ?:
		      gputap_copy_sized(&own, sizeof(own), stream, "gputap_stream_info");
	if (err)
		return err;
	if (own.unit != GPUTAP_UNIT_STALL || own.record_bytes != GPUTAP_STALL_RECORD_BYTES)
		return gputap_fail(-EINVAL, "a capture cannot hold unit %u with %u-byte records",
				   own.unit, own.record_bytes);
	/* A recorder that reopens can come upon a stream that it has had before. */
	if (find_track(writer, own.uuid))
		return 0;

	track = calloc(1, sizeof(*track));
	if (!track)
		return gputap_fail_memory();
	track->stream = own;
	err = gputap_sums_create(own.layout, &track->sums);
	if (!err)
		err = gputap_sums_create(own.layout, &track->staged_sums);
	if (!err)
		err = encode_stream(&writer->encoder, writer->host, &own);
	if (err) {
		free_track(track);
		return err;
	}
	track->next = writer->tracks;
	writer->tracks = track;
	return 0;
}

static int check_batch(const struct track *track, const struct gputap_batch *batch)
{
	if (!track)
		return gputap_fail(-ENOENT, "a batch came before its stream was added");
	if (batch->records > SIZE_MAX / GPUTAP_STALL_RECORD_BYTES ||
	    (batch->records && !batch->data) ||
	    (batch->position | (batch->position + batch->records)) > INT64_MAX ||
	    (batch->overflow_total | batch->time_ns | batch->prev_time_ns) > INT64_MAX)
		return gputap_fail(-EINVAL, "a batch has no data, or a count or time out of range");
	if (batch->lost_records > batch->position ||
	    batch->position - batch->lost_records < track->position)
		return gputap_fail(-EINVAL, "a batch, or the loss before it, repeats records");
	if (batch->overflows > batch->overflow_total ||
	    batch->overflow_total - batch->overflows < track->overflow_total)
		return gputap_fail(-EINVAL, "a batch's overflows disagree with their total");
	return 0;
}

int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch)
{
	struct track *track;
	size_t bytes;
	int err;

	err = check_usable(writer);
	if (err)
		return err;
	writer->staged_track = NULL;
	if (!batch || !batch->stream)
		return gputap_fail_null();
	track = find_track(writer, batch->stream->uuid);
	err = check_batch(track, batch);
	if (err)
		return err;

	bytes = batch->records * GPUTAP_STALL_RECORD_BYTES;
	if (writer->raw) {
		writer->staged_records.bytes = 0;
		err = buffer_append(&writer->staged_records, batch->data, bytes);
	} else {
		gputap_sums_reset(track->staged_sums);
		err = gputap_sums_add_records(track->staged_sums, batch->data, bytes);
	}
	if (err)
		return err;

	writer->staged_track = track;
	writer->staged = (struct gputap_slice){
		.position = batch->position,
		.records = batch->records,
		.lost_records = batch->lost_records,
		.overflows = batch->overflows,
		.overflow_total = batch->overflow_total,
		.from_ns = MIN(batch->prev_time_ns, batch->time_ns),
		.to_ns = batch->time_ns,
	};
	return 0;
}

static int close_slice(struct gputap_writer *writer, struct track *track)
{
	int err;

	if (!track->slice.records)
		return 0;
	err = encode_sums(&writer->encoder, &track->stream, &track->slice, track->sums);
	if (err)
		return err;
	track->slice.records = 0;
	return 0;
}

static void open_slice(struct track *track, const struct gputap_slice *batch)
{
	struct gputap_sums *spare = track->sums;

	track->sums = track->staged_sums;
	track->staged_sums = spare;
	track->slice = *batch;
}

static int extend_slice(struct track *track, const struct gputap_slice *batch)
{
	int err = gputap_sums_merge(track->sums, track->staged_sums);

	if (err) {
		/* The sums now hold part of a batch, and match no range of positions. */
		track->slice.records = 0;
		return err;
	}
	track->slice.records += batch->records;
	track->slice.overflows += batch->overflows;
	track->slice.overflow_total = batch->overflow_total;
	track->slice.to_ns = MAX(track->slice.to_ns, batch->to_ns);
	return 0;
}

/* Whether a slice that begins with this batch may take further ones. */
static bool at_boundary(const struct track *track, const struct gputap_slice *batch,
			uint64_t window)
{
	/* A direct stream has no other reader to agree with. */
	return !batch->position || track->stream.mode == GPUTAP_MODE_DIRECT ||
	       (track->window_known && window != track->window);
}

static int commit_sums(struct gputap_writer *writer, struct track *track,
		       const struct gputap_slice *batch)
{
	/* An empty batch belongs to no window: its times need not be those of a drain. */
	uint64_t window = batch->records ? batch->from_ns / writer->slice_ns : track->window;
	bool follows = batch->position == track->position &&
		       batch->overflow_total - batch->overflows == track->overflow_total;
	int err = 0;

	if (!follows)
		track->window_known = false;
	if (!follows || window != track->window)
		err = close_slice(writer, track);
	if (err)
		return err;

	if (track->slice.records)
		err = extend_slice(track, batch);
	else if (batch->records && at_boundary(track, batch, window))
		open_slice(track, batch);
	else
		err = encode_sums(&writer->encoder, &track->stream, batch, track->staged_sums);
	if (err || !batch->records)
		return err;

	track->window = window;
	track->window_known = true;
	return batch->to_ns / writer->slice_ns > window ? close_slice(writer, track) : 0;
}

int gputap_writer_commit(struct gputap_writer *writer)
{
	const struct gputap_slice *batch;
	struct track *track;
	int err;

	err = check_usable(writer);
	if (err)
		return err;
	batch = &writer->staged;
	track = writer->staged_track;
	if (!track)
		return gputap_fail(-EINVAL, "no batch is staged");
	writer->staged_track = NULL;
	if (!batch->records && !batch->lost_records && !batch->overflows)
		return 0;

	if (writer->raw)
		err = encode_records(&writer->encoder, &track->stream, batch,
				     writer->staged_records.data);
	else
		err = commit_sums(writer, track, batch);
	/* With samples missing, nothing may follow: least of all the mark of a whole capture. */
	if (err && !writer->encoder.error)
		writer->encoder.error = err;
	track->position = batch->position + batch->records;
	track->overflow_total = batch->overflow_total;
	return err;
}

int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns)
{
	struct track *track;
	uint64_t window;
	int err;

	err = check_usable(writer);
	if (err)
		return err;

	window = (now_ns - MIN(now_ns, MIN(TICK_GRACE_NS, writer->slice_ns))) / writer->slice_ns;
	for (track = writer->tracks; track && !err; track = track->next)
		if (window > track->window)
			err = close_slice(writer, track);
	return err;
}

int gputap_writer_add_gap(struct gputap_writer *writer, const struct gputap_address *device,
			  uint64_t from_ns, uint64_t to_ns, const char *cause)
{
	struct gputap_gap gap = { .from_ns = from_ns, .to_ns = to_ns, .cause = cause };
	int err = check_usable(writer);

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

int gputap_writer_finish(struct gputap_writer *writer)
{
	struct track *track;
	int err;

	err = check_usable(writer);
	if (err)
		return err;

	for (track = writer->tracks; track && !err; track = track->next)
		err = close_slice(writer, track);
	if (!err)
		err = encode_end(&writer->encoder);
	writer->finished = !err;
	return err;
}
