/* SPDX-License-Identifier: MIT */
/* Turns a group and a streamer's options into the units to open, and their settings. */
#ifndef GPUTAP_STREAM_SAMPLER_PLAN_H
#define GPUTAP_STREAM_SAMPLER_PLAN_H

#include "metric/model.h"

struct sampler_plan {
	uint32_t count; /* at least 1 */
	struct sampler samplers[GPUTAP_MAX_TILES];
};

int sampler_plan_build(struct gputap_group *group, const struct gputap_streamer_opts *opts,
		       struct sampler_plan *plan);
/* The supported period that is nearest to @cycles. A tie goes to the longer one. */
uint64_t nearest_period(const struct gputap_source *source, long double cycles);

#endif /* GPUTAP_STREAM_SAMPLER_PLAN_H */
