/* SPDX-License-Identifier: MIT */
/* An OA stream of xe or i915 through plain ioctls, for oa_test. Errors are negative errnos. */
#ifndef SELFTESTS_VM_OA_STREAM_H
#define SELFTESTS_VM_OA_STREAM_H

#include "control.h"

enum oa_event {
	OA_REPORT,
	OA_REPORT_LOST,
	OA_BUFFER_LOST,
};

/* A field of a report, and the mask of its width. */
struct oa_field {
	uint64_t value, mask;
};

struct oa_sample {
	uint32_t id;
	struct oa_field timestamp, cycles, counters[MODEL_OA_COUNTERS];
	unsigned int nr_counters;
};

struct oa_stream {
	/* The caller sets these. Only xe heeds the last two. */
	unsigned int gpu, exponent;
	enum model_kind kind;
	uint32_t buffer_bytes;
	bool with_bc;

	int device, fd;
	size_t used, filled;
	uint8_t data[1 << 16];
};

/* The stream is enabled, and has the format that the published metric sets use. */
int oa_open(struct oa_stream *stream);
void oa_close(struct oa_stream *stream);

/* Returns an enum oa_event, or -ETIMEDOUT. Only OA_REPORT changes the sample. */
int oa_next(struct oa_stream *stream, struct oa_sample *sample, int timeout_ms);

/* Asks the driver for the timestamp of the render engine. */
int oa_read_timestamp(const struct oa_stream *stream, uint64_t *ticks);

#endif
