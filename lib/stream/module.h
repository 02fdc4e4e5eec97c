/* SPDX-License-Identifier: MIT */
/* /dev/gputap: becoming a member of a stream. */
#ifndef GPUTAP_STREAM_MODULE_H
#define GPUTAP_STREAM_MODULE_H

#include <linux/gputap.h>

#include "stream/feed.h"

/* The device's fd; -ENOENT if the module is not loaded. */
int module_open(void);
/* Tells the units of one kind apart: a tile has an OA unit for media beside its main one. */
uint32_t module_instance(const struct sampler *sampler);
/* Fill in what a stream says of itself, and check that it gives what @request asks for. */
int module_adopt(const struct feed_request *request, const struct gputap_ring_params *params,
		 struct gputap_stream_info *info);
/* -EBUSY, with the message for a unit that the driver will not open. */
int module_fail_busy(const struct feed_request *request);

/* join.c: an fd that has joined the tile's stream, or published it. */
int module_join(const struct feed_request *request, bool *joined);

#endif /* GPUTAP_STREAM_MODULE_H */
