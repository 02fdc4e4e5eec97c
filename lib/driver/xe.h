/* SPDX-License-Identifier: MIT */
/* What the files for the xe driver share. Failures return a negative errno and set no message. */
#ifndef GPUTAP_DRIVER_XE_H
#define GPUTAP_DRIVER_XE_H

#include "driver/driver.h"
#include "driver/xe-abi.h"

#define XE_MASK_BYTES 64

struct xe_answer {
	void *data;
	size_t bytes;
};

struct xe_mask {
	unsigned char bytes[XE_MASK_BYTES];
};

/* Run a device query into a new buffer. Free answer->data even after a failure. */
int xe_query(const struct gpu *gpu, uint32_t id, size_t min_bytes, struct xe_answer *answer);
/* The same for a struct xe_gt_list or xe_engine_list, whose length they check. */
int xe_query_gts(const struct gpu *gpu, struct xe_answer *answer);
int xe_query_engines(const struct gpu *gpu, struct xe_answer *answer);
/* The union of a GT's topology masks. Bit N of @types selects the mask of type N. */
struct xe_mask xe_topology_mask(const struct xe_answer *topology, uint16_t gt_id, uint32_t types);
/* A core counts if it can do geometry or compute. */
#define XE_ALL_CORES (1u << XE_TOPOLOGY_GEOMETRY_CORES | 1u << XE_TOPOLOGY_COMPUTE_CORES)

/* Call the observation ioctl, and return its result. */
int xe_observe(const struct gpu *gpu, uint64_t type, uint64_t op, const void *param);
/* Chain the properties, and open a stream with them. */
int xe_open_stream(const struct gpu *gpu, const struct sampler *sampler,
		   struct xe_property *properties, size_t count);

/* xe-stall.c, xe-oa.c and xe-oa-probe.c, for struct driver_ops */
extern const struct stream_ops xe_stall_stream, xe_oa_stream;
int xe_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
int xe_probe_oa(const struct gpu *gpu, struct oa_caps *caps);
/* The format that one of xe's codes means on @gpu, or 0 if gputap does not know it. */
enum gputap_oa_format xe_oa_format(const struct gpu *gpu, uint64_t code);
int xe_add_config(const struct gpu *gpu, const struct oa_config *config);
int xe_remove_config(const struct gpu *gpu, uint64_t id);
int xe_switch_config(int stream, uint64_t id);
int xe_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
		      struct clock_sample *sample);

#endif /* GPUTAP_DRIVER_XE_H */
