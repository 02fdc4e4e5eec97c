/* SPDX-License-Identifier: MIT */
/* What a streamer needs to know of the streams that the module runs. */
#ifndef GPUTAP_STREAM_RUNNING_H
#define GPUTAP_STREAM_RUNNING_H

#include "module/module.h"
#include "stream/backend.h"

/* Check that a stream gives what @request asks for, and describe it in @info. */
int running_check_stream(const struct backend_request *request,
			 const struct gputap_ring_params *params, struct gputap_stream_info *info);
/* Set a message that says who holds the unit of @request, and return -EBUSY. */
int running_fail_busy(const struct backend_request *request);

#endif /* GPUTAP_STREAM_RUNNING_H */
