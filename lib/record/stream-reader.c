// SPDX-License-Identifier: MIT
/* The source reader for a stream of stall records or OA reports. */
#include <string.h>

#include "base/drain.h"
#include "base/util.h"
#include "record/source-reader.h"

/* A service ends when it reaches either limit, so that it does not starve the other sources. */
#define SERVICE_BATCHES 64
#define SERVICE_RECORDS 16384
#define LONGEST_PAUSE_NS (100 * NSEC_PER_MSEC)
/* Time enough for the driver, the module and this reader to pass an OA report on. */
#define REPORT_DELAY_NS (50 * NSEC_PER_MSEC)
/* A working OA unit gives a report well within this many periods and this much time. */
#define SILENT_PERIODS 4
#define SILENT_SLACK_NS (100 * NSEC_PER_MSEC)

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

static struct gputap_streamer_opts streamer_opts(const struct source_reader *reader)
{
	const struct gputap_recorder_opts *given = &reader->context->options->given;
	struct gputap_streamer_opts opts = {
		.size = sizeof(opts),
		.mode = given->flags & GPUTAP_RECORDER_DIRECT ? GPUTAP_MODE_DIRECT :
								GPUTAP_MODE_AUTO,
		.period_cycles = reader->event->given.period_cycles,
		.period_ns = reader->event->given.period_ns,
		.ring_bytes = given->ring_bytes,
		.tile_mask = given->tile_mask,
	};

	if (given->history_ns && !reader->info.gaps)
		opts.flags = GPUTAP_STREAMER_HISTORY | GPUTAP_STREAMER_JOIN;
	/* Whichever reader is the first to reopen a stream, it runs as it did before. */
	if (reader->info.gaps && reader->first_run.period_cycles) {
		opts.period_cycles = reader->first_run.period_cycles;
		opts.period_ns = 0;
		opts.ring_bytes = reader->first_run.ring_bytes ?: given->ring_bytes;
		/* Direct mode would shut out the readers that it had the ring in common with. */
		if (reader->first_run.ring_bytes)
			opts.mode = GPUTAP_MODE_RING;
	}
	return opts;
}

static int open_stream(struct source_reader *reader)
{
	const struct gputap_streamer_opts opts = streamer_opts(reader);
	const struct gputap_streamer_info *streamer;
	uint64_t from_ns;
	uint32_t i;
	int err;

	err = source_handle_open_stream(&reader->handle, reader->event, &opts);
	if (err)
		return err;
	streamer = gputap_streamer_info(reader->handle.streamer);
	reader->stream = *streamer->streams[0];
	reader->info.stream = &reader->stream;
	reader->info.period_ns = period_ns(&reader->stream);
	if (!reader->info.gaps || !reader->first_run.period_cycles) {
		reader->first_run.period_cycles = reader->stream.period_cycles;
		reader->first_run.ring_bytes = reader->stream.ring_bytes;
		reader->first_run.is_own = !streamer->joined;
	}

	from_ns = gputap_clock_ns();
	if (opts.flags & GPUTAP_STREAMER_HISTORY) {
		history_begin(&reader->history, streamer, reader->context->history_since_ns);
		from_ns = reader->history.from_ns;
	}
	for (i = 0; i < streamer->stream_count; i++)
		reader->last_reports[i] = (struct last_report){ from_ns, from_ns };
	reader->due_ns = NO_DEADLINE;
	return 0;
}

/* The last report of the tile that has been silent for longest. */
static struct last_report oldest_last_report(const struct source_reader *reader)
{
	struct last_report oldest = reader->last_reports[0];
	uint32_t i;

	for (i = 1; i < reader->info.streamer->stream_count; i++)
		if (reader->last_reports[i].drained_ns < oldest.drained_ns)
			oldest = reader->last_reports[i];
	return oldest;
}

bool stream_reader_awaits_report(const struct source_reader *reader, uint64_t time_ns,
				 uint64_t limit_ns)
{
	return reader->info.kind == GPUTAP_SOURCE_OA && reader->state == READER_RUNNING &&
	       2 * reader->info.period_ns + REPORT_DELAY_NS <= limit_ns &&
	       oldest_last_report(reader).taken_ns < time_ns;
}

/*
 * A stream may have ended long before this process comes to notice, so the gap begins at the last
 * good data. For OA that is the last report. An idle GPU gives no stall records, so for stalls it
 * is the last drain that succeeded.
 */
static void begin_gap_at_end_of_data(struct source_reader *reader)
{
	if (reader->info.kind == GPUTAP_SOURCE_OA)
		reader->measured_until_ns = oldest_last_report(reader).taken_ns;
	else
		reader->measured_until_ns = reader->info.streamer->end_ns;
	source_reader_begin_gap(reader);
}

/* The streamer waits a second before it calls an OA unit silent, and the recording may end first. */
static void check_for_silence_at_stop(struct source_reader *reader)
{
	const uint64_t silence_ns = SILENT_PERIODS * reader->info.period_ns + SILENT_SLACK_NS;

	if (reader->info.kind != GPUTAP_SOURCE_OA ||
	    oldest_last_report(reader).drained_ns + silence_ns >= reader->stop_ns)
		return;
	gputap_set_error("the OA unit fell silent, as after a reset of the GPU");
	begin_gap_at_end_of_data(reader);
}

/* Flushes the stream. The reader then reads up to that point, and closes the streamer. */
static void begin_draining(struct source_reader *reader)
{
	memset(reader->flush_positions, 0xff, sizeof(reader->flush_positions));
	if (gputap_streamer_flush(reader->handle.streamer, reader->flush_positions))
		begin_gap_at_end_of_data(reader);
	reader->state = READER_DRAINING;
	reader->batches_past_flush = 0;
	reader->due_ns = 0;
	reader->flush_due_ns = 0;
}

/* The OA report that covers this moment is yet to come, and the driver holds it until the next. */
static int stop_stream(struct source_reader *reader)
{
	const uint64_t report_ns = source_reader_startup_ns(reader);

	reader->stop_ns = gputap_clock_ns();
	if (report_ns)
		reader->flush_due_ns = reader->stop_ns + 2 * report_ns;
	else
		begin_draining(reader);
	return 0;
}

/* The place of the batch's stream among those of the streamer. */
static uint32_t stream_index(const struct source_reader *reader, const struct gputap_batch *batch)
{
	uint32_t i = 0;

	while (reader->info.streamer->streams[i]->tile != batch->stream->tile)
		i++;
	return i;
}

static void compare_with_flush(struct source_reader *reader, const struct gputap_batch *batch)
{
	if (batch->position + batch->records > reader->flush_positions[stream_index(reader, batch)])
		reader->batches_past_flush++;
	else
		reader->batches_past_flush = 0;
}

static void note_last_report(struct source_reader *reader, const struct gputap_batch *batch)
{
	struct last_report *last = &reader->last_reports[stream_index(reader, batch)];

	last->taken_ns = MAX(last->taken_ns, MIN(batch->last_report_ns, batch->time_ns));
	last->drained_ns = MAX(last->drained_ns, batch->time_ns);
	/* A flush can find the stream ended, and so begin the gap, before all of it is read. */
	if (reader->info.gap_cause)
		reader->gap_from_ns = oldest_last_report(reader).taken_ns;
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
		err = delivery_pass_cuts(delivery, &reader->batch_ns[stream_index(reader, &batch)],
					 batch.time_ns);
		if (!err)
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
	if (batch.last_report_ns)
		note_last_report(reader, &batch);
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
 * A ring holds a known number of drains at any rate, and the pause lasts for half of them. One that
 * holds only a few gets no pause, which would save hardly a wake-up and leave no time for a backlog.
 */
static uint64_t pause_ns(const struct source_reader *reader)
{
	const uint64_t drain_records = max_drain_records(&reader->stream);
	uint64_t safe_ns;

	if (!drain_records)
		return 0;
	safe_ns = reader->stream.capacity / drain_records * DRAIN_INTERVAL_NS / 2;
	if (safe_ns < 2 * DRAIN_INTERVAL_NS)
		return 0;
	return MIN(safe_ns, MIN(reader->context->options->given.slice_ns, LONGEST_PAUSE_NS));
}

/* Decides what comes after a service whose last read gave @result. */
static int plan_next_service(struct source_reader *reader, enum read_result result, bool had_data)
{
	if (result == READ_BATCH && !is_drained(reader)) {
		reader->due_ns = 0;
	} else if (reader->state == READER_DRAINING && reader->context->stopping) {
		check_for_silence_at_stop(reader);
		return source_reader_finish(reader);
	} else if (reader->state == READER_DRAINING) {
		source_reader_postpone(reader, gputap_clock_ns());
	} else if (result == READ_ENDED) {
		begin_gap_at_end_of_data(reader);
		begin_draining(reader);
	} else if (had_data) {
		const uint64_t pause = pause_ns(reader);

		reader->due_ns = pause ? gputap_clock_ns() + pause : NO_DEADLINE;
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

	if (reader->flush_due_ns && gputap_clock_ns() >= reader->flush_due_ns)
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
	const uint64_t flushed_ns = gputap_clock_ns();
	uint64_t records = 0;
	uint32_t later_batches = 0;
	int result;

	do {
		result = read_batch(reader, &records);
		later_batches = reader->delivered_until_ns > flushed_ns ? later_batches + 1 : 0;
	} while (result == READ_BATCH && later_batches < tiles);
	source_reader_update_counts(reader);
	return MIN(result, 0);
}

/* Returns 1, which ends the walk, if another reader is on one of the streamer's streams. */
static int find_other_reader(const struct gputap_running_stream *running, void *context)
{
	const struct gputap_streamer_info *streamer =
		((struct source_reader *)context)->info.streamer;
	uint32_t i;

	for (i = 0; i < streamer->stream_count; i++)
		if (!memcmp(running->stream->uuid, streamer->streams[i]->uuid,
			    sizeof(running->stream->uuid)))
			return running->reader_count > 1;
	return 0;
}

void stream_reader_restore_settings(struct source_reader *reader)
{
	const struct gputap_stream_info *stream = &reader->stream;

	if (reader->state != READER_RUNNING || !reader->first_run.is_own ||
	    !reader->info.streamer->joined)
		return;
	if (stream->period_cycles == reader->first_run.period_cycles &&
	    stream->ring_bytes == reader->first_run.ring_bytes &&
	    !strcmp(gputap_group_info(reader->handle.group)->name, reader->handle.first_set))
		return;
	if (gputap_device_walk_streams(reader->handle.device, find_other_reader, reader))
		return;
	gputap_set_error("the stream is restarted with the settings that it had at first");
	source_reader_begin_gap(reader);
	begin_draining(reader);
}

const struct source_reader_ops stream_reader_ops = {
	.open = open_stream,
	.service = service_stream,
	.catch_up = catch_up_stream,
	.stop = stop_stream,
};
