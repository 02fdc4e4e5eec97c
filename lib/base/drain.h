/* SPDX-License-Identifier: MIT */
/* How the module fills a ring. Each drain of the driver's buffer gives one batch. */
#ifndef GPUTAP_BASE_DRAIN_H
#define GPUTAP_BASE_DRAIN_H

#include <gputap.h>

#include "base/util.h"

/* The driver polls the hardware this often. Draining less often would lower the top rate. */
#define DRAIN_INTERVAL_NS (5 * NSEC_PER_MSEC)

/* The most that one drain can bring is the part of the ring beyond its capacity. 0 without a ring. */
static inline uint64_t max_drain_records(const struct gputap_stream_info *stream)
{
	const uint64_t ring_records = stream->ring_bytes / stream->record_bytes;

	return ring_records - MIN(ring_records, stream->capacity);
}

#endif /* GPUTAP_BASE_DRAIN_H */
