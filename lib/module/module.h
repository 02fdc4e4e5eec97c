/* SPDX-License-Identifier: MIT */
/*
 * The calls of /dev/gputap that find, join and publish streams. Unless a comment says otherwise, a
 * failure returns a negative errno and sets the thread's error message.
 */
#ifndef GPUTAP_MODULE_MODULE_H
#define GPUTAP_MODULE_MODULE_H

#include <linux/gputap.h>

#include "driver/driver.h"

/* device.c. Open /dev/gputap and return the fd. -ENOENT if the module is not loaded. */
int module_open(void);
/* The unit's number in the uapi (gputap_stream_desc.instance). */
uint32_t module_instance(const struct sampler *sampler);
bool module_desc_is_valid(const struct gputap_stream_desc *desc);
/*
 * Call @fn for each running stream of @gpu, until it returns non-zero, and return that. Without the
 * module there are none. A stream that the caller may not join has a pid_count of 0.
 */
int module_for_each_stream(const struct gpu *gpu,
			   int (*fn)(const struct gputap_ioc_list *list, const int32_t *pids,
				     void *context),
			   void *context);
/* Whether the module runs a stream on the unit of @sampler. */
bool module_holds_unit(const struct gpu *gpu, const struct sampler *sampler);

/* The stream to join. All but the unit and @join_only matters only if it must be published. */
struct module_request {
	const struct gpu *gpu;
	struct sampler sampler;
	const uint8_t *metric_set; /* the 16 bytes of its UUID; NULL for stalls */
	uint64_t ring_bytes; /* 0: the default */
	bool join_only;
};

/* join.c. Return an fd that has joined the unit's stream (*joined) or has published it. */
int module_join(const struct module_request *request, bool *joined);
/* Whether module_join() failed for a cause that reading the driver's file directly avoids. */
bool module_cannot_publish(int err);

#endif /* GPUTAP_MODULE_MODULE_H */
