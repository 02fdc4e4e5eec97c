/* SPDX-License-Identifier: MIT */
/* Puts the timestamps of OA reports on CLOCK_MONOTONIC. */
#ifndef GPUTAP_STREAM_OA_CLOCK_H
#define GPUTAP_STREAM_OA_CLOCK_H

#include "driver/driver.h"

struct oa_clock {
	const struct gpu *gpu;
	const struct oa_unit *unit;
	struct clock_sample sync_point;
	uint64_t next_sync_ns; /* when to take a new sync point */
};

/* The time at which the GPU took the last report of @batch, which must not be empty. */
uint64_t oa_clock_last_report_ns(struct oa_clock *clock, const struct gputap_batch *batch);

#endif /* GPUTAP_STREAM_OA_CLOCK_H */
