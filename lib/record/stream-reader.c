// SPDX-License-Identifier: MIT
/* The source reader for a stream of stall records or OA reports. */
#include <string.h>

#include "base/util.h"
#include "record/source-reader.h"

/* A service ends when it reaches either limit, so that it does not starve the other sources. */
#define SERVICE_BATCHES 64
#define SERVICE_RECORDS 16384
/* How often the module drains the driver's buffer. */
#define DRAIN_INTERVAL_NS (5 * NSEC_PER_MSEC)
#define LONGEST_PAUSE_NS (100 * NSEC_PER_MSEC)

enum read_result {
	READ_BATCH,
	READ_EMPTY,
	READ_ENDED, /* the cause is the library's last error */
};

static uint64_t period_ns(const struct gputap_stream_info *stream)
{
	if (!stream->clock_hz)
		return 0;
	return (stream->period_cycles * NSEC_PER_SEC + stream->clock_hz / 2) / stream->clock_hz;
}

static int open_stream(struct source_reader *reader)
{
	const struct gputap_recorder_opts *given = &reader->context->options->given;
	const bool with_history = given->history_ns && !reader->info.gaps;
	const struct gputap_streamer_opts opts = {
		.size = sizeof(opts),
		.flags = with_history ? GPUTAP_STREAMER_HISTORY | GPUTAP_STREAMER_JOIN : 0,
		.mode = given->flags & GPUTAP_RECORDER_DIRECT ? GPUTAP_MODE_DIRECT :
								GPUTAP_MODE_AUTO,
		.period_cycles = reader->event->given.period_cycles,
		.period_ns = reader->event->given.period_ns,
		.ring_bytes = given->ring_bytes,
	};
	const struct gputap_streamer_info *streamer;
	int err;

	err = source_handle_open_stream(&reader->handle, reader->event, &opts);
	if (err)
		return err;
	streamer = gputap_streamer_info(reader->handle.streamer);
	reader->stream = *streamer->streams[0];
	reader->info.stream = &reader->stream;
	reader->info.period_ns = period_ns(&reader->stream);
	if (with_history)
		history_begin(&reader->history, streamer, reader->context->history_since_ns);
	reader->due_ns = NO_DEADLINE;
	return 0;
}

/* Flushes the stream. The reader then reads up to that point, and closes the streamer. */
static void begin_draining(struct source_reader *reader)
{
	memset(reader->flush_positions, 0xff, sizeof(reader->flush_positions));
	if (gputap_streamer_flush(reader->handle.streamer, reader->flush_positions))
		source_reader_begin_gap(reader);
	reader->state = READER_DRAINING;
	reader->batches_past_flush = 0;
	reader->due_ns = 0;
	reader->flush_due_ns = 0;
}

/* The OA report that covers this moment is yet to come, and the driver holds it until the next. */
static int stop_stream(struct source_reader *reader)
{
	const uint64_t report_ns = source_reader_startup_ns(reader);

	if (report_ns)
		reader->flush_due_ns = monotonic_ns() + 2 * report_ns;
	else
		begin_draining(reader);
	return 0;
}

static void compare_with_flush(struct source_reader *reader, const struct gputap_batch *batch)
{
	const struct gputap_streamer_info *streamer = reader->info.streamer;
	uint32_t i;

	for (i = 0; i < streamer->stream_count; i++) {
		if (streamer->streams[i]->tile != batch->stream->tile)
			continue;
		if (batch->position + batch->records > reader->flush_positions[i])
			reader->batches_past_flush++;
		else
			reader->batches_past_flush = 0;
	}
}

/* The tiles give batches in turn, so all are read up to the flush when each gave a later batch. */
static bool is_drained(const struct source_reader *reader)
{
	return reader->state == READER_DRAINING &&
	       reader->batches_past_flush >= reader->info.streamer->stream_count;
}

/* Returns an enum read_result, or the delivery's negative errno. Adds to *@records. */
static int read_batch(struct source_reader *reader, uint64_t *records)
{
	struct delivery *delivery = reader->context->delivery;
	const struct gputap_batch *lent;
	struct gputap_batch batch, staged;
	int ret, err = 0;
	bool keep;

	ret = gputap_streamer_acquire(reader->handle.streamer, &lent);
	if (ret <= 0)
		return ret ? READ_ENDED : READ_EMPTY;
	batch = *lent;
	staged = batch;
	keep = history_keeps(&reader->history, &staged);
	if (keep) {
		*records += batch.records;
		err = deliver_stage(delivery, &reader->info, &staged);
	}
	/*
	 * If the batch was overwritten while it was read, an error in staging it means nothing, and
	 * the next batch reports the loss.
	 */
	if (gputap_streamer_release(reader->handle.streamer))
		return READ_BATCH;
	if (err)
		return err;

	history_account(&reader->history, &batch);
	reader->delivered_until_ns = batch.time_ns;
	if (reader->state == READER_DRAINING)
		compare_with_flush(reader, &batch);
	if (keep)
		err = deliver_commit(delivery, &reader->info, batch.time_ns);
	return err ? err : READ_BATCH;
}

/*
 * How long a busy stream is left alone between services. A watermark would save the same wake-ups,
 * but a trickle below it would need a timer that also runs while the GPU is idle.
 *
 * The part of a ring beyond its capacity is the most that one drain can bring. So the ring holds
 * a known number of drains at any rate, and the pause lasts for half of them.
 */
static uint64_t pause_ns(const struct source_reader *reader)
{
	const struct gputap_stream_info *stream = &reader->stream;
	uint64_t ring_records = stream->ring_bytes / stream->record_bytes, safe_ns;

	if (ring_records <= stream->capacity)
		return 0;
	safe_ns = stream->capacity / (ring_records - stream->capacity) * DRAIN_INTERVAL_NS / 2;
	return MIN(safe_ns, MIN(reader->context->options->given.slice_ns, LONGEST_PAUSE_NS));
}

/* Decides what comes after a service whose last read gave @result. */
static int plan_next_service(struct source_reader *reader, enum read_result result, bool had_data)
{
	if (result == READ_BATCH && !is_drained(reader)) {
		reader->due_ns = 0;
	} else if (reader->state == READER_DRAINING && reader->context->stopping) {
		return source_reader_finish(reader);
	} else if (reader->state == READER_DRAINING) {
		source_reader_postpone(reader, monotonic_ns());
	} else if (result == READ_ENDED) {
		source_reader_begin_gap(reader);
		/* The stream may have ended long before this process came to notice. */
		if (reader->delivered_until_ns)
			reader->gap_from_ns = reader->delivered_until_ns;
		begin_draining(reader);
	} else if (had_data) {
		const uint64_t pause = pause_ns(reader);

		reader->due_ns = pause ? monotonic_ns() + pause : NO_DEADLINE;
	} else {
		reader->due_ns = NO_DEADLINE;
		reader->delivered_until_ns = 0;
	}
	return 0;
}

static int service_stream(struct source_reader *reader)
{
	uint64_t records = 0;
	int batches = 0, result;

	if (reader->flush_due_ns && monotonic_ns() >= reader->flush_due_ns)
		begin_draining(reader);
	do {
		result = read_batch(reader, &records);
	} while (result == READ_BATCH && ++batches < SERVICE_BATCHES && records < SERVICE_RECORDS &&
		 !is_drained(reader));
	source_reader_update_counts(reader);
	if (result < 0)
		return result;
	return plan_next_service(reader, result, batches > 0);
}

/* If the stream has ended, the next service finds that out. */
static int catch_up_stream(struct source_reader *reader)
{
	const uint32_t tiles = reader->info.streamer->stream_count;
	uint64_t records = 0, flushed_ns;
	uint32_t later_batches = 0;
	int result;

	gputap_streamer_flush(reader->handle.streamer, NULL);
	flushed_ns = monotonic_ns();
	do {
		result = read_batch(reader, &records);
		later_batches = reader->delivered_until_ns > flushed_ns ? later_batches + 1 : 0;
	} while (result == READ_BATCH && later_batches < tiles);
	source_reader_update_counts(reader);
	return MIN(result, 0);
}

const struct source_reader_ops stream_reader_ops = {
	.open = open_stream,
	.service = service_stream,
	.catch_up = catch_up_stream,
	.stop = stop_stream,
};
