/* SPDX-License-Identifier: MIT */
/*
 * libgputap-capture: capture files. The conventions of gputap.h hold here too, and
 * gputap_last_error() has the messages. Each object belongs to one thread at a time.
 */
#ifndef GPUTAP_CAPTURE_H
#define GPUTAP_CAPTURE_H

#include <gputap.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_writer;

/*
 * Writing
 */

/* Append all @bytes to the capture and return 0, or return a negative errno. */
typedef int (*gputap_sink_fn)(void *context, const void *data, size_t bytes);

/* Keep every record, not sums by IP and slice. */
#define GPUTAP_WRITER_RAW (1u << 0)

struct gputap_writer_opts {
	size_t size;
	gputap_sink_fn sink; /* required; it is given whole chunks */
	void *context;
	const char *host; /* default: unknown */
	uint64_t slice_ns; /* default: 100 ms */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
};

/* Once the sink has failed, every call returns its error and writes nothing more. */
int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer);
/* Describe a stream, before its first batch. @stream is copied. */
int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream);
/*
 * Take a batch in two steps, around gputap_streamer_release(). Stage reads the bytes and keeps no
 * pointer; commit makes them part of the capture. A staged batch that is not committed is dropped.
 */
int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch);
int gputap_writer_commit(struct gputap_writer *writer);
/* Write the slices whose time is over at @now_ns, so that an idle GPU holds nothing back. */
int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns);
/* Note that @device went unsampled between two times on CLOCK_MONOTONIC, and why. */
int gputap_writer_add_gap(struct gputap_writer *writer, const struct gputap_address *device,
			  uint64_t from_ns, uint64_t to_ns, const char *cause);
/* Write what is left, and the mark that the capture is whole. */
int gputap_writer_finish(struct gputap_writer *writer);
/* Free the writer. A capture that was not finished reads as truncated. */
void gputap_writer_close(struct gputap_writer *writer);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_CAPTURE_H */
