// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "record-gpu.h"

#define RETRY_NS (250 * NSEC_PER_MSEC)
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

int recording_check(const struct recording *recording, int err)
{
	if (err && !recording->io.error)
		cli_error("%s", gputap_last_error());
	return err;
}

int gpu_open(struct gpu *gpu)
{
	const struct record_options *options = gpu->recording->options;
	const struct gputap_streamer_opts opts = {
		.size = sizeof(opts),
		.mode = options->direct ? GPUTAP_MODE_DIRECT : GPUTAP_MODE_AUTO,
		.period_cycles = options->period.cycles,
		.period_ns = options->period.ns,
		.ring_bytes = options->ring_bytes,
	};
	int err = probe_open(&gpu->probe, &gpu->address, &opts);

	if (!err)
		gpu->stream = *gputap_streamer_info(gpu->probe.streamer)->streams[0];
	return err;
}

struct gpu_totals gpu_totals(const struct gpu *gpu)
{
	struct gpu_totals totals = gpu->closed;
	const struct gputap_streamer_info *info;

	if (!gpu->probe.streamer)
		return totals;
	info = gputap_streamer_info(gpu->probe.streamer);
	totals.records += info->records;
	totals.lost_records += info->lost_records;
	totals.overflows += info->hardware_overflows;
	return totals;
}

static void close_stream(struct gpu *gpu)
{
	io_watch(&gpu->recording->io, gpu->watch, -1);
	gpu->closed = gpu_totals(gpu);
	probe_close(&gpu->probe);
	gpu->busy_ns = 0;
}

static void forget_gap(struct gpu *gpu)
{
	free(gpu->gap_cause);
	gpu->gap_cause = NULL;
}

void gpu_close(struct gpu *gpu)
{
	close_stream(gpu);
	forget_gap(gpu);
	gpu->state = GPU_DONE;
	gpu->due_ns = IO_NEVER;
}

void gpu_postpone(struct gpu *gpu, uint64_t due_ns)
{
	close_stream(gpu);
	gpu->state = GPU_WAITING;
	gpu->due_ns = due_ns;
}

static void begin_gap(struct gpu *gpu, const char *cause)
{
	if (gpu->gap_cause)
		return;
	gpu->gap_cause = cli_need(strdup(probe_cause(&gpu->address, cause)));
	gpu->gap_from_ns = io_now();
	gpu->gaps++;
	cli_warning("%s is not being sampled: %s", gpu->address.text, gpu->gap_cause);
}

static int end_gap(struct gpu *gpu, const char *how)
{
	uint64_t now = io_now();
	int err;

	if (!gpu->gap_cause)
		return 0;
	cli_notice("%s %s; the capture marks a gap of %s", gpu->address.text, how,
		   cli_time(now - gpu->gap_from_ns).text);
	err = gputap_writer_add_gap(gpu->recording->writer, &gpu->address, gpu->gap_from_ns, now,
				    gpu->gap_cause);
	forget_gap(gpu);
	return recording_check(gpu->recording, err);
}

int gpu_begin(struct gpu *gpu)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(gpu->probe.streamer);
	uint32_t i;
	int err = 0;

	gpu->state = GPU_RUNNING;
	gpu->due_ns = IO_NEVER;
	for (i = 0; !err && i < info->stream_count; i++)
		err = gputap_writer_add_stream(gpu->recording->writer, info->streams[i]);
	return recording_check(gpu->recording, err) ?: end_gap(gpu, "is back");
}

static int reopen(struct gpu *gpu)
{
	int err;

	if (gpu_open(gpu)) {
		begin_gap(gpu, gpu->probe.problem);
		gpu_postpone(gpu, io_now() + RETRY_NS);
		return 0;
	}
	err = gpu_begin(gpu);
	if (!err)
		gpu_announce(gpu);
	return err;
}

static int finish(struct gpu *gpu)
{
	int err = end_gap(gpu, "did not come back");

	gpu_close(gpu);
	return err;
}

static void cut(struct gpu *gpu)
{
	memset(gpu->cuts, 0xff, sizeof(gpu->cuts));
	if (gputap_streamer_flush(gpu->probe.streamer, gpu->cuts))
		begin_gap(gpu, gputap_last_error());
	gpu->state = GPU_DRAINING;
	gpu->past_cuts = 0;
	gpu->due_ns = 0;
}

int gpu_stop(struct gpu *gpu)
{
	if (gpu->state == GPU_RUNNING)
		cut(gpu);
	return gpu->state == GPU_WAITING ? finish(gpu) : 0;
}

/* Tiles take turns, so all have been read up to their cuts when each has given a later batch. */
static void compare_with_cut(struct gpu *gpu, const struct gputap_stream_info *stream, uint64_t end)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(gpu->probe.streamer);
	uint32_t i;

	for (i = 0; i < info->stream_count; i++)
		if (info->streams[i]->tile == stream->tile)
			gpu->past_cuts = end > gpu->cuts[i] ? gpu->past_cuts + 1 : 0;
}

/* Returns an enum outcome, or a negative errno if the capture has failed. */
static int take_batch(struct gpu *gpu, uint64_t *records)
{
	struct recording *recording = gpu->recording;
	const struct gputap_batch *lent;
	struct gputap_batch batch;
	int ret = gputap_streamer_acquire(gpu->probe.streamer, &lent);

	if (ret <= 0)
		return ret ? ENDED : EMPTY;
	batch = *lent;
	*records += batch.records;

	ret = gputap_writer_stage(recording->writer, &batch);
	/* If the batch was overwritten while it was read, the next one reports that as loss. */
	if (gputap_streamer_release(gpu->probe.streamer))
		return TOOK_BATCH;
	if (ret)
		return recording_check(recording, ret);

	gpu->busy_ns = batch.time_ns;
	recording->last_batch_ns = MAX(recording->last_batch_ns, batch.time_ns);
	if (gpu->state == GPU_DRAINING)
		compare_with_cut(gpu, batch.stream, batch.position + batch.records);
	return recording_check(recording, gputap_writer_commit(recording->writer)) ?: TOOK_BATCH;
}

static bool is_past_cut(const struct gpu *gpu)
{
	return gpu->state == GPU_DRAINING &&
	       gpu->past_cuts >= gputap_streamer_info(gpu->probe.streamer)->stream_count;
}

/*
 * How long a busy GPU is left alone between turns. A watermark would save the same wake-ups, but
 * a trickle below it would need a timer that also runs while the GPU is idle.
 *
 * The part of a ring beyond its capacity is the most that one drain can bring. So the ring holds
 * a known number of drains at any rate, and the rest takes half of them.
 */
static uint64_t rest_ns(const struct gpu *gpu)
{
	const struct gputap_stream_info *stream = &gpu->stream;
	uint64_t ring_records = stream->ring_bytes / stream->record_bytes, safe_ns;

	if (ring_records <= stream->capacity)
		return 0;
	safe_ns = stream->capacity / (ring_records - stream->capacity) * DRAIN_INTERVAL_NS / 2;
	return MIN(safe_ns, MIN(gpu->recording->options->slice_ns, LONGEST_REST_NS));
}

static int read_stream(struct gpu *gpu)
{
	uint64_t records = 0, rest = rest_ns(gpu);
	int batches = 0, outcome;

	do {
		outcome = take_batch(gpu, &records);
	} while (outcome == TOOK_BATCH && ++batches < TURN_BATCHES && records < TURN_RECORDS &&
		 !is_past_cut(gpu));
	if (outcome < 0)
		return outcome;

	if (outcome == TOOK_BATCH && !is_past_cut(gpu)) {
		gpu->due_ns = 0;
	} else if (gpu->state == GPU_DRAINING && gpu->recording->stopping) {
		return finish(gpu);
	} else if (gpu->state == GPU_DRAINING) {
		gpu_postpone(gpu, io_now());
	} else if (outcome == ENDED) {
		begin_gap(gpu, gputap_last_error());
		/* The recorder may have been held up since the stream's last sign of life. */
		gpu->gap_from_ns = gpu->busy_ns ?: gpu->gap_from_ns;
		cut(gpu);
	} else {
		gpu->due_ns = batches && rest ? io_now() + rest : IO_NEVER;
		gpu->busy_ns = batches ? gpu->busy_ns : 0;
	}
	return 0;
}

int gpu_turn(struct gpu *gpu)
{
	if (gpu->state == GPU_WAITING)
		return io_now() < gpu->due_ns ? 0 : reopen(gpu);
	if (gpu->state == GPU_DONE ||
	    (io_now() < gpu->due_ns && !io_ready(&gpu->recording->io, gpu->watch)))
		return 0;
	return read_stream(gpu);
}

uint64_t gpu_read_until(const struct gpu *gpu, uint64_t now_ns)
{
	return gpu->busy_ns && gpu->due_ns != IO_NEVER ? gpu->busy_ns : now_ns;
}

int gpu_fd(const struct gpu *gpu)
{
	if (gpu->state != GPU_RUNNING || gpu->due_ns != IO_NEVER)
		return -1;
	return gputap_streamer_fd(gpu->probe.streamer);
}
