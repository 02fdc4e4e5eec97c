/* SPDX-License-Identifier: MIT */
/*
 * The part of xe's ABI that gputap uses, since distributions older than the driver lack xe_drm.h.
 * A test compares it with the real header.
 */
#ifndef GPUTAP_DRIVER_XE_ABI_H
#define GPUTAP_DRIVER_XE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define XE_QUERY_ENGINES 0
#define XE_QUERY_GT_LIST 3
#define XE_QUERY_HWCONFIG 4
#define XE_QUERY_TOPOLOGY 5
#define XE_QUERY_ENGINE_CYCLES 6
#define XE_QUERY_OA_UNITS 8
#define XE_QUERY_EU_STALL 10

struct xe_query {
	__u64 extensions;
	__u32 query;
	__u32 size;
	__u64 data;
	__u64 reserved[2];
};

#define XE_ENGINE_COPY 1
#define XE_ENGINE_COMPUTE 4

struct xe_engine_id {
	__u16 engine_class;
	__u16 engine_instance;
	__u16 gt_id;
	__u16 pad;
};

struct xe_engine {
	struct xe_engine_id instance;
	__u64 reserved[3];
};

struct xe_engine_list {
	__u32 num_engines;
	__u32 pad;
	struct xe_engine engines[];
};

struct xe_engine_cycles {
	struct xe_engine_id eci;
	__s32 clockid;
	__u32 width;
	__u64 engine_cycles;
	__u64 cpu_timestamp;
	__u64 cpu_delta;
};

#define XE_GT_MAIN 0

struct xe_gt {
	__u16 type;
	__u16 tile_id;
	__u16 gt_id;
	__u16 unused_a[3];
	__u32 reference_clock;
	__u16 unused_b[8];
	__u16 ip_ver_major;
	__u16 ip_ver_minor;
	__u16 unused_c[30];
};

struct xe_gt_list {
	__u32 num_gt;
	__u32 pad;
	struct xe_gt gt_list[];
};

#define XE_TOPOLOGY_GEOMETRY_CORES 1
#define XE_TOPOLOGY_COMPUTE_CORES 2
#define XE_TOPOLOGY_L3_BANKS 3
#define XE_TOPOLOGY_EUS 4
#define XE_TOPOLOGY_SIMD16_EUS 5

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

#define XE_OA_UNIT_OAG 0
#define XE_OA_UNIT_OAM 1
#define XE_OA_UNIT_OAM_SAG 2
#define XE_OA_CAN_WAIT_REPORTS (1u << 3)

struct xe_oa_unit {
	__u64 extensions;
	__u32 oa_unit_id;
	__u32 oa_unit_type;
	__u64 capabilities;
	__u64 oa_timestamp_freq;
	__u64 unused[4];
	__u64 num_engines;
	struct xe_engine_id eci[];
};

/* The units follow. */
struct xe_oa_unit_list {
	__u64 extensions;
	__u32 num_oa_units;
	__u32 pad;
};

#define XE_OBSERVE_OA 0
#define XE_OBSERVE_EU_STALL 1
#define XE_OBSERVE_OPEN 0
#define XE_OBSERVE_ADD_CONFIG 1
#define XE_OBSERVE_REMOVE_CONFIG 2

struct xe_observation {
	__u64 extensions;
	__u64 observation_type;
	__u64 observation_op;
	__u64 param;
};

#define XE_STALL_GT_ID 1
#define XE_STALL_SAMPLE_RATE 2
#define XE_STALL_WAIT_REPORTS 3

#define XE_OA_UNIT_ID 1
#define XE_OA_SAMPLE 2
#define XE_OA_METRIC_SET 3
#define XE_OA_FORMAT 4
#define XE_OA_EXPONENT 5
#define XE_OA_DISABLED 6
#define XE_OA_EXEC_QUEUE 7
#define XE_OA_ENGINE_INSTANCE 8
#define XE_OA_NO_PREEMPT 9
#define XE_OA_SYNC_COUNT 10
#define XE_OA_SYNCS 11
#define XE_OA_BUFFER_BYTES 12
#define XE_OA_WAIT_REPORTS 13

struct xe_property {
	__u64 next_extension;
	__u32 name; /* 0 sets a property */
	__u32 name_pad;
	__u32 property;
	__u32 pad;
	__u64 value;
	__u64 reserved[2];
};

struct xe_oa_config {
	__u64 extensions;
	char uuid[36];
	__u32 n_regs;
	__u64 regs_ptr;
};

#define XE_OA_REPORT_LOST (1u << 0)
#define XE_OA_BUFFER_OVERFLOW (1u << 1)

struct xe_oa_status {
	__u64 extensions;
	__u64 oa_status;
	__u64 reserved[3];
};

#define XE_IOCTL_STREAM_CONFIG _IO('i', 0x2)
#define XE_IOCTL_STREAM_STATUS _IO('i', 0x3)
#define XE_IOCTL_QUERY _IOWR('d', 0x40, struct xe_query)
#define XE_IOCTL_OBSERVATION _IOW('d', 0x4b, struct xe_observation)

#endif /* GPUTAP_DRIVER_XE_ABI_H */
