/* SPDX-License-Identifier: MIT */
/* A profile over time, in bins that widen as the captures go on. It is a profile's observer. */
#ifndef GPUTAP_TIMELINE_H
#define GPUTAP_TIMELINE_H

#include "util/stacks.h"

struct cell {
	uint32_t bin;
	uint32_t node;
	uint64_t counts[GPUTAP_STALL_COUNTS];
};

/* Loss, a gap or a mark, in ns since the profile began. */
struct incident {
	uint64_t from_ns, to_ns;
	char *text;
	bool is_phase;
};

struct gauge;

/* Set the first three, and zero the rest. */
struct timeline {
	struct stacks stacks;
	uint32_t max_bins;
	bool kernels_only; /* a cell is of a kernel, and not of a leaf */

	uint64_t slice_ns, bin_ns; /* 0 if the captures have no times */
	uint32_t bins;
	struct cell *cells; /* by bin and node, once finished */
	size_t cell_count, joined_count;
	struct gauge **gauges;
	size_t gauge_count;
	struct incident *incidents;
	size_t incident_count;
};

/* One OA metric or counter. What was not measured is NaN. */
struct series {
	const char *name, *unit, *place;
	const double *values; /* one for each bin */
};

void timeline_attach(struct timeline *timeline, struct profile_request *request);
void timeline_finish(struct timeline *timeline);
void timeline_walk_series(const struct timeline *timeline,
			  void (*fn)(void *context, const struct series *series), void *context);
void timeline_free(struct timeline *timeline);

/* timeline-gauges.c */
int gauges_add(struct timeline *timeline, const struct gputap_observation *seen, uint32_t bin);
/* Join each two bins. */
void gauges_widen(struct timeline *timeline);
void gauges_free(struct timeline *timeline);

#endif /* GPUTAP_TIMELINE_H */
