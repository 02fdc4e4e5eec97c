/* SPDX-License-Identifier: MIT */
/*
 * The part of xe's ABI that gputap uses, since distributions older than the driver lack xe_drm.h.
 * A test holds it against the real header.
 */
#ifndef GPUTAP_DRIVER_XE_ABI_H
#define GPUTAP_DRIVER_XE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define XE_QUERY_GT_LIST 3
#define XE_QUERY_TOPOLOGY 5
#define XE_QUERY_EU_STALL 10

struct xe_query {
	__u64 extensions;
	__u32 query;
	__u32 size;
	__u64 data;
	__u64 reserved[2];
};

#define XE_GT_MAIN 0

struct xe_gt {
	__u16 type;
	__u16 tile_id;
	__u16 gt_id;
	__u16 unused_a[13];
	__u16 ip_ver_major;
	__u16 unused_b[31];
};

struct xe_gt_list {
	__u32 num_gt;
	__u32 pad;
	struct xe_gt gt_list[];
};

#define XE_TOPOLOGY_GEOMETRY_CORES 1
#define XE_TOPOLOGY_COMPUTE_CORES 2

/* The answer is a series of these, each followed by its mask, with no alignment. */
struct xe_topology {
	__u16 gt_id;
	__u16 type;
	__u32 num_bytes;
};

struct xe_eu_stall {
	__u64 extensions;
	__u64 capabilities;
	__u64 record_size;
	__u64 per_xecore_buf_size;
	__u64 reserved[5];
	__u64 num_sampling_rates;
	__u64 sampling_rates[];
};

#define XE_OBSERVE_EU_STALL 1
#define XE_OBSERVE_OPEN 0

struct xe_observation {
	__u64 extensions;
	__u64 observation_type;
	__u64 observation_op;
	__u64 param;
};

#define XE_STALL_GT_ID 1
#define XE_STALL_SAMPLE_RATE 2
#define XE_STALL_WAIT_REPORTS 3

struct xe_property {
	__u64 next_extension;
	__u32 name; /* 0 sets a property */
	__u32 name_pad;
	__u32 property;
	__u32 pad;
	__u64 value;
	__u64 reserved[2];
};

#define XE_IOCTL_QUERY _IOWR('d', 0x40, struct xe_query)
#define XE_IOCTL_OBSERVATION _IOW('d', 0x4b, struct xe_observation)

#endif /* GPUTAP_DRIVER_XE_ABI_H */
