/* SPDX-License-Identifier: MIT */
/* The state of a writer, and what an importer needs beyond its public functions. */
#ifndef GPUTAP_CAPTURE_WRITER_H
#define GPUTAP_CAPTURE_WRITER_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "base/util.h"

#define DEFAULT_SLICE_NS (100 * NSEC_PER_MSEC)

/* What a summed slice holds: one of the two. */
struct contents {
	struct gputap_sums *sums;
	struct gputap_oa_deltas deltas;
};

struct track {
	struct track *next;
	struct gputap_stream_info stream;
	uint64_t position; /* after the latest batch */
	uint64_t overflow_total;
	uint64_t lost_buffer_total;
	uint64_t window; /* of the latest batch with records */
	bool broken; /* loss follows the latest record */
	bool window_known; /* there was such a batch, and nothing is missing since */
	struct gputap_slice slice; /* open while it has records */
	struct contents open;
	struct contents staged;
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
	struct vector staged_records;
};

/* Data that is @imported was not taken on this machine's clocks. */
int writer_open(const struct gputap_writer_opts *opts, bool imported,
		struct gputap_writer **writer);
/* With @damage, the capture reads as truncated for that reason. */
int writer_finish(struct gputap_writer *writer, const char *damage);
/* 0 if the writer takes more, else an error with a message. */
int writer_check(const struct gputap_writer *writer);
struct track *writer_find_track(const struct gputap_writer *writer, const uint8_t *uuid);
/* Write the open slices of the windows before @window. */
int writer_close_slices(struct gputap_writer *writer, uint64_t window);

#endif /* GPUTAP_CAPTURE_WRITER_H */
