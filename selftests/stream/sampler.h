/* SPDX-License-Identifier: MIT */
/* A reader of the modelled OA unit, through the library. GPU 0 has xe, and GPU 1 i915. */
#ifndef SELFTESTS_STREAM_SAMPLER_H
#define SELFTESTS_STREAM_SAMPLER_H

#include <gputap.h>

#include "common/guest.h"
#include "vm/control.h"

/* The nearest to 1 ms. */
#define PERIOD_TICKS 16384

struct sampler {
	struct gputap_streamer_opts opts;
	struct gputap_device *device;
	struct gputap_group *group;
	struct gputap_streamer *s;

	/* Of what was read. */
	struct gputap_oa_deltas deltas;
	uint64_t reports;
	uint64_t breaks; /* batches with reports and none before them */
	uint64_t latest_ns; /* the last report's time, by the library */
	uint64_t latest_ticks;
};

/* Aborts unless the device opens. */
void sampler_init(struct sampler *sampler, unsigned int gpu, enum gputap_mode mode,
		  const char *metrics_dir);
int sampler_open(struct sampler *sampler, const char *set);
void sampler_close(struct sampler *sampler);
/* Take what waits. Returns 0, or the error that ended the stream. */
int sampler_read(struct sampler *sampler);
/* Read until that many more reports have come; -ETIMEDOUT if they do not. */
int sampler_read_more(struct sampler *sampler, uint64_t reports);
union gputap_value sampler_value(const struct sampler *sampler, const char *metric);
/* Whether the last report was taken at the time that the library gave it. @hz is its clock. */
bool sampler_time_is_right(const struct sampler *sampler, unsigned int gpu, uint64_t hz);

#endif
