/* SPDX-License-Identifier: MIT */
/* /dev/gputap: becoming a member of a stream. */
#ifndef GPUTAP_STREAM_MODULE_H
#define GPUTAP_STREAM_MODULE_H

#include <linux/gputap.h>

#include "stream/feed.h"

/* The device's fd; -ENOENT if the module is not loaded. */
int module_open(void);
/* Fill in what a stream says of itself, and check it as far as @device allows. */
int module_describe(const struct gputap_device *device, const struct gputap_ring_params *params,
		    struct gputap_stream_info *info);
/* -EBUSY, with the message for a unit that the driver will not open. */
int module_fail_busy(struct gputap_device *device, uint32_t tile);

/* join.c: an fd that has joined the tile's stream, or published it. */
int module_join(const struct feed_request *request, bool *joined);

#endif /* GPUTAP_STREAM_MODULE_H */
