/* SPDX-License-Identifier: MIT */
/* Turns each part of a capture into a chunk and hands it to a sink. */
#ifndef GPUTAP_CAPTURE_ENCODER_H
#define GPUTAP_CAPTURE_ENCODER_H

#include <gputap-capture.h>
#include <pthread.h>
#include <stdatomic.h>
#include <zstd.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "capture/format.h"
#include "decode/stall.h"

/* Copies as much of @text as fits into the zeroed array @field, and leaves a terminating zero. */
#define set_text(field, text) memcpy(field, text, strnlen(text, sizeof(field) - 1))

/* A recorder that is killed loses the frequent events and the launches of about this much time. */
#define BUFFER_MAX_DELAY_NS NSEC_PER_SEC

/* The chunk that is being built. While a thread compresses it, that owns the fields before `thread`. */
struct open_chunk {
	ZSTD_CCtx *zstd;
	struct chunk_header header;
	struct vector bytes; /* all that goes to the sink */
	struct vector plain; /* bytes: the payload that the thread compresses */
	size_t zstd_result; /* the compressed size, or an error */
	pthread_t thread;
	bool has_thread;
	atomic_bool is_compressed; /* the thread is done */
};

struct encoder {
	gputap_sink_fn sink;
	void *context;
	int error; /* once set, nothing more is written */
	char message[GPUTAP_MESSAGE_BYTES]; /* of that error */
	uint64_t id;
	uint64_t sequence;
	struct open_chunk chunk;
	struct vector rows; /* bytes: a payload of stall sums or launches, before compression */
	struct vector readings; /* struct reading_entry, which wait for their chunk */
	struct vector events; /* bytes: the entries that wait for their chunk */
	uint64_t first_event_ns, last_event_ns; /* when the first and the last of them begin */
	struct vector launches; /* struct gputap_launch, which wait for their chunk */
	struct map binaries; /* the keys are the ids of those that are written */
};

/* Write the start of a capture. Call encoder_free() whether or not this fails. */
int encoder_start(struct encoder *encoder, gputap_sink_fn sink, void *context,
		  const struct gputap_capture_info *info);
void encoder_free(struct encoder *encoder);

/* These return 0, or a negative errno with a message. @definitions is NULL for a stall stream. */
int encode_stream(struct encoder *encoder, const char *host,
		  const struct gputap_stream_info *stream, const char *definitions);
int encode_sums(struct encoder *encoder, const struct gputap_stream_info *stream,
		const struct gputap_slice *slice, const struct gputap_stall_row *rows,
		size_t count);
/* As encode_sums(), for the sums that it drains from @table. It uses encode_chunk_later(). */
int encode_table(struct encoder *encoder, const struct gputap_stream_info *stream,
		 const struct gputap_slice *slice, struct stall_table *table);
int encode_deltas(struct encoder *encoder, const struct gputap_stream_info *stream,
		  const struct gputap_slice *slice, const struct gputap_oa_deltas *deltas);
/*
 * Writes a raw slice, in several chunks if it is large. If leading_reports() is 1, @records begins
 * with the report before the slice.
 */
int encode_records(struct encoder *encoder, const struct gputap_stream_info *stream,
		   const struct gputap_slice *slice, const void *records);
int encode_gap(struct encoder *encoder, const struct gputap_gap *gap);
/* Buffers the reading. The buffer is written when it is full, or by encoder_flush_readings(). */
int encode_reading(struct encoder *encoder, const struct gputap_capture_reading *reading);
int encoder_flush_readings(struct encoder *encoder, const char *host);
/* Sets @id to the binary's hash, and writes the binary unless the capture has it already. */
int encode_binary(struct encoder *encoder, const void *data, size_t bytes, uint8_t id[16]);
/* @damage is NULL, or what was wrong with the input from which the capture was created. */
int encode_end(struct encoder *encoder, const char *damage, uint64_t stop_ns);

/* encoder-chunks.c */
int encode_chunk(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		 size_t field_bytes, const void *plain, size_t plain_bytes);
/*
 * The same, but it may leave a large payload to a thread, and give @plain another buffer in exchange.
 * The chunk is then written before the next one, or by encoder_flush_chunk().
 */
int encode_chunk_later(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		       size_t field_bytes, struct vector *plain);
int encoder_flush_chunk(struct encoder *encoder);
/* Whether encoder_flush_chunk() would have to wait. */
bool encoder_is_compressing(struct encoder *encoder);
int encoder_write(struct encoder *encoder, const void *data, size_t bytes);
/*
 * For an @err after which data is missing. Unless it is 0, this stops all writing, so that the capture
 * cannot be marked whole, and keeps the last error's message. Returns @err.
 */
int encoder_stop(struct encoder *encoder, int err);
/* 0, or the error that stopped the capture, with its message. */
int encoder_status(const struct encoder *encoder);
void open_chunk_free(struct open_chunk *chunk);

/* encoder-events.c */
/* Events that recur throughout a recording are buffered. Others are written at once, after them. */
int encode_event(struct encoder *encoder, const struct gputap_event *event);
/* Writes the buffered events if they have waited long enough by @now_ns, or if that is UINT64_MAX. */
int encoder_flush_events(struct encoder *encoder, uint64_t now_ns);

/* encoder-launches.c. Launches are buffered as the frequent events are. */
int encode_launch(struct encoder *encoder, const struct gputap_launch *launch);
int encoder_flush_launches(struct encoder *encoder, uint64_t now_ns);

#endif /* GPUTAP_CAPTURE_ENCODER_H */
