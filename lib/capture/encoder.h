/* SPDX-License-Identifier: MIT */
/* Turns each part of a capture into a chunk and hands it to a sink. */
#ifndef GPUTAP_CAPTURE_ENCODER_H
#define GPUTAP_CAPTURE_ENCODER_H

#include <gputap-capture.h>
#include <zstd.h>

#include "capture/buffer.h"

struct encoder {
	gputap_sink_fn sink;
	void *context;
	int error; /* once set, nothing more is written */
	uint64_t id;
	uint64_t sequence;
	ZSTD_CCtx *zstd;
	struct buffer rows;
	struct buffer chunk;
};

/* Write the start of a capture. Call encoder_free() whether or not this fails. */
int encoder_start(struct encoder *encoder, gputap_sink_fn sink, void *context,
		  const struct gputap_capture_info *info);
void encoder_free(struct encoder *encoder);
/* 0, or the error that stopped the capture, with a message. */
int encoder_status(const struct encoder *encoder);

int encode_stream(struct encoder *encoder, const char *host,
		  const struct gputap_stream_info *stream);
int encode_sums(struct encoder *encoder, const struct gputap_stream_info *stream,
		const struct gputap_slice *slice, struct gputap_sums *sums);
/* Writes several chunks if the slice is large. */
int encode_records(struct encoder *encoder, const struct gputap_stream_info *stream,
		   const struct gputap_slice *slice, const void *records);
int encode_gap(struct encoder *encoder, const struct gputap_gap *gap);
int encode_end(struct encoder *encoder);

#endif /* GPUTAP_CAPTURE_ENCODER_H */
