/* SPDX-License-Identifier: MIT */
/* Turns a group and a streamer's options into the units to open, and their settings. */
#ifndef GPUTAP_STREAM_PLAN_H
#define GPUTAP_STREAM_PLAN_H

#include "metric/model.h"

struct plan {
	uint32_t count; /* at least 1 */
	struct sampler samplers[GPUTAP_MAX_TILES];
};

int plan_make(struct gputap_group *group, const struct gputap_streamer_opts *opts,
	      struct plan *plan);
/* The nearest period on offer; the slower of two that are equally near. */
uint64_t plan_period(const struct gputap_source *source, long double cycles);

#endif /* GPUTAP_STREAM_PLAN_H */
