/* SPDX-License-Identifier: MIT */
/* The state of a writer, and what importers and the recorder need beyond its public functions. */
#ifndef GPUTAP_CAPTURE_WRITER_H
#define GPUTAP_CAPTURE_WRITER_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "capture/slice-sums.h"
#include "base/util.h"

#define DEFAULT_SLICE_NS (100 * NSEC_PER_MSEC)

/* A writer's state for one stream. writer-slices.c explains windows. */
struct stream_writer {
	struct stream_writer *next;
	struct gputap_stream_info info;
	uint64_t position; /* after the latest batch */
	uint64_t overflow_total;
	uint64_t lost_buffer_total;
	uint64_t window; /* of the latest batch with records */
	bool raw;
	bool after_loss; /* records were lost after the latest one, so no OA delta may span that */
	bool window_known; /* there was such a batch, and nothing is missing since */
	struct gputap_slice slice; /* open while it has records */
	struct slice_sums sums; /* of that slice, for a stall stream */
	struct gputap_oa_deltas deltas; /* and for OA */
};

struct gputap_writer {
	struct encoder encoder;
	char host[HOST_BYTES];
	uint64_t slice_ns;
	uint64_t last_tick_ns; /* the latest time given to gputap_writer_tick() */
	/* The window of the latest slice of stall sums, which a thread may still be compressing. */
	uint64_t stall_slice_window;
	uint32_t flags; /* GPUTAP_WRITER_* */
	bool finished;
	struct stream_writer *streams;
	struct stream_writer *staged_stream; /* NULL if no batch is staged */
	struct gputap_slice staged;
	/* One of these has the content of that batch. */
	struct vector staged_records; /* bytes: a copy, for a raw capture */
	struct staged_stalls staged_stalls;
	struct gputap_oa_deltas staged_deltas;
};

/* As gputap_writer_open(). If the data is @imported, this machine's clocks are not stored. */
int writer_open(const struct gputap_writer_opts *opts, bool imported,
		struct gputap_writer **writer);
/* With @damage, the capture reads as truncated for that reason. */
int writer_finish(struct gputap_writer *writer, const char *damage);
/* 0 if the writer takes more, else an error with a message. */
int writer_check(const struct gputap_writer *writer);
struct stream_writer *writer_find_stream(const struct gputap_writer *writer, const uint8_t *uuid);
/* Write the open slices of the windows before @window. */
int writer_close_slices(struct gputap_writer *writer, uint64_t window);
/* Whether a slice has ended and was left to a thread, so that a later call must write it. */
bool writer_has_unwritten_slice(const struct gputap_writer *writer);

#endif /* GPUTAP_CAPTURE_WRITER_H */
