// SPDX-License-Identifier: MIT
/* A tap on a stream of stall records or OA reports. */
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "util/quantity.h"
#include "util/tap.h"

/* A turn ends with the batch that reaches either of these. */
#define TURN_BATCHES 64
#define TURN_RECORDS 16384
/* How often the module drains the driver's buffer. */
#define DRAIN_INTERVAL_NS (5 * NSEC_PER_MSEC)
#define LONGEST_REST_NS (100 * NSEC_PER_MSEC)

enum outcome {
	TOOK_BATCH,
	EMPTY,
	ENDED
};

const struct period *tap_period(const struct tap *tap)
{
	return period_is_set(&tap->event->period) ? &tap->event->period :
						    &tap->run->options->period;
}

static int open_stream(struct tap *tap)
{
	const struct session_options *options = tap->run->options;
	const bool history = options->last_ns && !tap->gaps;
	const struct gputap_streamer_opts opts = {
		.size = sizeof(opts),
		.flags = history ? GPUTAP_STREAMER_HISTORY | GPUTAP_STREAMER_JOIN : 0,
		.mode = options->direct ? GPUTAP_MODE_DIRECT : GPUTAP_MODE_AUTO,
		.period_cycles = tap_period(tap)->cycles,
		.period_ns = tap_period(tap)->ns,
		.ring_bytes = options->ring_bytes,
	};
	int err = probe_open(&tap->probe, tap->event, &opts);

	if (!err)
		tap->stream = *gputap_streamer_info(tap->probe.streamer)->streams[0];
	if (!err && history)
		history_begin(tap);
	tap->due_ns = IO_NEVER;
	return err;
}

/* OA measures from report to report, and the first may take a whole period. */
uint64_t tap_lead_ns(const struct tap *tap)
{
	uint64_t period_ns = probe_period_ns(tap->stream.period_cycles, tap->stream.clock_hz);

	return tap->kind == EVENT_OA && period_ns <= TAP_LONGEST_LEAD_NS ? period_ns : 0;
}

static void cut(struct tap *tap)
{
	memset(tap->cuts, 0xff, sizeof(tap->cuts));
	if (gputap_streamer_flush(tap->probe.streamer, tap->cuts))
		tap_begin_gap(tap, gputap_last_error());
	tap->state = TAP_DRAINING;
	tap->past_cuts = 0;
	tap->due_ns = 0;
	tap->cut_ns = 0;
}

/* The report that covers this moment is yet to come, and the driver holds it until the next. */
static int stop_stream(struct tap *tap)
{
	if (tap_lead_ns(tap))
		tap->cut_ns = io_now() + 2 * tap_lead_ns(tap);
	else
		cut(tap);
	return 0;
}

/* Tiles take turns, so all have been read up to their cuts when each has given a later batch. */
static void compare_with_cut(struct tap *tap, const struct gputap_stream_info *stream, uint64_t end)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(tap->probe.streamer);
	uint32_t i;

	for (i = 0; i < info->stream_count; i++)
		if (info->streams[i]->tile == stream->tile)
			tap->past_cuts = end > tap->cuts[i] ? tap->past_cuts + 1 : 0;
}

/* Returns an enum outcome, or a negative errno if the consumer has failed. */
static int take_batch(struct tap *tap, uint64_t *records)
{
	struct run *run = tap->run;
	const struct gputap_batch *lent;
	struct gputap_batch batch, staged;
	int ret = gputap_streamer_acquire(tap->probe.streamer, &lent);
	bool wanted;

	if (ret <= 0)
		return ret ? ENDED : EMPTY;
	batch = *lent;
	staged = batch;
	wanted = history_wants(tap, &staged);
	*records += wanted ? batch.records : 0;

	ret = wanted ? run->consumer->stage(tap, &staged) : 0;
	/* If the batch was overwritten while it was read, the next one reports that as loss. */
	if (gputap_streamer_release(tap->probe.streamer))
		return TOOK_BATCH;
	if (ret)
		return run_check(run, ret);

	history_note(tap, &batch);
	tap->busy_ns = batch.time_ns;
	if (tap->state == TAP_DRAINING)
		compare_with_cut(tap, batch.stream, batch.position + batch.records);
	return run_check(run, wanted ? run->consumer->commit(tap) : 0) ?: TOOK_BATCH;
}

static bool is_past_cut(const struct tap *tap)
{
	return tap->state == TAP_DRAINING &&
	       tap->past_cuts >= gputap_streamer_info(tap->probe.streamer)->stream_count;
}

/*
 * How long a busy GPU is left alone between turns. A watermark would save the same wake-ups, but
 * a trickle below it would need a timer that also runs while the GPU is idle.
 *
 * The part of a ring beyond its capacity is the most that one drain can bring. So the ring holds
 * a known number of drains at any rate, and the rest takes half of them.
 */
static uint64_t rest_ns(const struct tap *tap)
{
	const struct gputap_stream_info *stream = &tap->stream;
	uint64_t ring_records = stream->ring_bytes / stream->record_bytes, safe_ns;

	if (ring_records <= stream->capacity)
		return 0;
	safe_ns = stream->capacity / (ring_records - stream->capacity) * DRAIN_INTERVAL_NS / 2;
	return MIN(safe_ns, MIN(tap->run->options->slice_ns, LONGEST_REST_NS));
}

static int read_stream(struct tap *tap)
{
	uint64_t records = 0, rest = rest_ns(tap);
	int batches = 0, outcome;

	if (tap->cut_ns && io_now() >= tap->cut_ns)
		cut(tap);
	do {
		outcome = take_batch(tap, &records);
	} while (outcome == TOOK_BATCH && ++batches < TURN_BATCHES && records < TURN_RECORDS &&
		 !is_past_cut(tap));
	if (outcome < 0)
		return outcome;

	if (outcome == TOOK_BATCH && !is_past_cut(tap)) {
		tap->due_ns = 0;
	} else if (tap->state == TAP_DRAINING && tap->run->stopping) {
		return tap_finish(tap);
	} else if (tap->state == TAP_DRAINING) {
		tap_postpone(tap, io_now());
	} else if (outcome == ENDED) {
		tap_begin_gap(tap, gputap_last_error());
		/* The reader may have been held up since the stream's last sign of life. */
		tap->gap_from_ns = tap->busy_ns ?: tap->gap_from_ns;
		cut(tap);
	} else {
		tap->due_ns = batches && rest ? io_now() + rest : IO_NEVER;
		tap->busy_ns = batches ? tap->busy_ns : 0;
	}
	return 0;
}

/* A stream that has ended is found by the next turn. */
static int catch_up(struct tap *tap)
{
	const uint32_t tiles = gputap_streamer_info(tap->probe.streamer)->stream_count;
	uint64_t records = 0, flushed_ns;
	uint32_t later = 0;
	int outcome;

	gputap_streamer_flush(tap->probe.streamer, NULL);
	flushed_ns = io_now();
	do {
		outcome = take_batch(tap, &records);
		later = tap->busy_ns > flushed_ns ? later + 1 : 0;
	} while (outcome == TOOK_BATCH && later < tiles);
	return MIN(outcome, 0);
}

uint64_t tap_read_until(const struct tap *tap, uint64_t now_ns)
{
	return tap->probe.streamer && tap->busy_ns && tap->due_ns != IO_NEVER ? tap->busy_ns :
										now_ns;
}

int tap_fd(const struct tap *tap)
{
	if (!tap->probe.streamer || tap->state != TAP_RUNNING || tap->due_ns != IO_NEVER)
		return -1;
	return gputap_streamer_fd(tap->probe.streamer);
}

const struct tap_ops tap_stream_ops = {
	.open = open_stream,
	.read = read_stream,
	.catch_up = catch_up,
	.stop = stop_stream,
};
