/* SPDX-License-Identifier: MIT */
/* Access to /dev/gputap: finding, joining and publishing streams. */
#ifndef GPUTAP_STREAM_MODULE_H
#define GPUTAP_STREAM_MODULE_H

#include <linux/gputap.h>

#include "stream/backend.h"

/* Open /dev/gputap and return the fd. -ENOENT if the module is not loaded. */
int module_open(void);
/* The unit's number in the uapi (gputap_stream_desc.instance). */
uint32_t module_instance(const struct sampler *sampler);
/* Check that a stream gives what @request asks for, and describe it in @info. */
int module_check_stream(const struct backend_request *request,
			const struct gputap_ring_params *params, struct gputap_stream_info *info);
/* Set a message that says who holds the unit of @request, and return -EBUSY. */
int module_fail_busy(const struct backend_request *request);

/* join.c. Return an fd that has joined the tile's stream (*joined) or has published it. */
int module_join(const struct backend_request *request, bool *joined);

#endif /* GPUTAP_STREAM_MODULE_H */
