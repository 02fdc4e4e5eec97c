/* SPDX-License-Identifier: MIT */
/* The byte totals of the xGMI links (between AMD GPUs), from amdgpu's sysfs file gpu_metrics. */
#ifndef GPUTAP_DECODE_GPU_METRICS_H
#define GPUTAP_DECODE_GPU_METRICS_H

#include <stddef.h>
#include <stdint.h>

/* The driver writes less than a page of this size. */
#define GPU_METRICS_MAX_BYTES 4096
#define GPU_METRICS_MAX_LINKS 32
#define GPU_METRICS_ABSENT UINT64_MAX

enum xgmi_direction {
	XGMI_READ,
	XGMI_WRITE,
	XGMI_DIRECTIONS,
};

/* Any of the 64-bit values can be absent. */
struct gpu_metrics {
	uint64_t driver_ns; /* when the file was read */
	uint64_t firmware_10ns; /* when the values were taken */
	uint32_t links[XGMI_DIRECTIONS]; /* 1 if the firmware gives one total for all links */
	uint64_t kilobytes[XGMI_DIRECTIONS][GPU_METRICS_MAX_LINKS];
};

/*
 * -EOPNOTSUPP for a version that has no xGMI fields, and -EINVAL for bytes that are cut, malformed
 * or of an unknown version. The message names @path.
 */
int gpu_metrics_parse(const void *data, size_t bytes, const char *path,
		      struct gpu_metrics *metrics);

#endif /* GPUTAP_DECODE_GPU_METRICS_H */
