/* SPDX-License-Identifier: MIT */
/* What a program asks of a driver when it opens a stream, in the same form for every driver. */
#ifndef GPUTAP_SHIM_REQUEST_H
#define GPUTAP_SHIM_REQUEST_H

#include "driver/driver.h"

struct stream_request {
	struct sampler sampler; /* for OA it points to the next two, so the request must stay put */
	struct oa_caps oa_caps;
	struct oa_config config;
	uint8_t metric_set[16];

	uint32_t wait_records;
	uint64_t buffer_bytes; /* of an OA buffer */
	bool starts_enabled;
	bool close_on_exec;
	bool nonblocking;
	/* A setting that no shared stream can have, to follow "it asks for"; else NULL. */
	const char *unshareable;
};

/*
 * These read the argument of a driver's ioctl into a zeroed @request. They return -EINVAL where the
 * driver would, as far as it has not checked before it says EBUSY or EACCES. They return -ENOTSUP
 * for a unit that gputap does not sample.
 */
int xe_read_request(const struct gpu *gpu, const void *argument, struct stream_request *request);
int i915_read_request(const struct gpu *gpu, const void *argument, struct stream_request *request);

/* For those two. Set the sampler of an OA @unit of request->oa_caps. @exponent is -1 for none. */
int request_set_oa(const struct gpu *gpu, struct stream_request *request,
		   const struct oa_unit *unit, uint64_t config_id, int exponent);
/* The same for stalls. @multiplier is the period, in steps of STALL_PERIOD_STEP. */
int request_set_stalls(struct stream_request *request, const struct stall_caps *caps,
		       const struct stall_tile *tile, uint64_t multiplier);

#endif /* GPUTAP_SHIM_REQUEST_H */
