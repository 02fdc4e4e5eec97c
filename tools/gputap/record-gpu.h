/* SPDX-License-Identifier: MIT */
/* One GPU of a recording, through its faults. A function that fails has printed the cause. */
#ifndef GPUTAP_RECORD_GPU_H
#define GPUTAP_RECORD_GPU_H

#include <gputap-capture.h>

#include "probe.h"
#include "session-io.h"
#include "record-options.h"

/* What the GPUs of a recording share. */
struct recording {
	const struct record_options *options;
	struct io io;
	struct gputap_writer *writer;
	uint64_t last_batch_ns; /* when the writer last got one */
	bool stopping;
};

/* Print the library's message for a non-zero @err, unless it is the output's. Returns @err. */
int recording_check(const struct recording *recording, int err);

enum gpu_state {
	GPU_DONE,
	GPU_WAITING, /* for the delay to pass, or for the GPU to come back */
	GPU_RUNNING,
	GPU_DRAINING, /* up to the cut */
};

struct gpu_totals {
	uint64_t records;
	uint64_t lost_records;
	uint64_t overflows;
};

struct gpu {
	struct recording *recording;
	struct gputap_address address;
	unsigned int watch;
	enum gpu_state state;
	struct probe probe;
	struct gputap_stream_info stream; /* of the latest streamer's first tile */
	uint64_t due_ns; /* when it needs a turn, even if its fd stays silent */
	uint64_t busy_ns; /* the time of the latest batch; 0 once a turn has found none */
	uint64_t cuts[GPUTAP_MAX_TILES];
	uint32_t past_cuts; /* the latest batches in a row that ended after their cuts */
	char *gap_cause; /* set while a gap lasts */
	uint64_t gap_from_ns;
	unsigned int gaps;
	struct gpu_totals closed; /* of the streamers that it had before */
};

/* Open the stream. This one prints nothing: the cause is in gpu->probe until gpu_close(). */
int gpu_open(struct gpu *gpu);
/* Begin to record from the open stream. */
int gpu_begin(struct gpu *gpu);
/* Close the stream, and open it again at @due_ns. */
void gpu_postpone(struct gpu *gpu, uint64_t due_ns);
/* Do a bounded amount of whatever is due. A fault of the GPU is not a failure. */
int gpu_turn(struct gpu *gpu);
/* Cut the stream here. The GPU is done once further turns have read up to the cut. */
int gpu_stop(struct gpu *gpu);
/* The time up to which no batch waits, given that a turn has been taken since @now_ns. */
uint64_t gpu_read_until(const struct gpu *gpu, uint64_t now_ns);
/* The fd to wait for, or -1. */
int gpu_fd(const struct gpu *gpu);
void gpu_close(struct gpu *gpu);
struct gpu_totals gpu_totals(const struct gpu *gpu);

/* record-messages.c */
/* Say how the open stream samples, and where that is not as asked. */
void gpu_announce(const struct gpu *gpu);
void print_progress(const struct gpu *gpus, uint32_t count, uint64_t elapsed_ns);
/* Warn of what is missing, and sum up. */
void print_summary(const struct gpu *gpus, uint32_t count, uint64_t elapsed_ns);

#endif /* GPUTAP_RECORD_GPU_H */
