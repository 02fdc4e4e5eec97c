// SPDX-License-Identifier: MIT
/*
 * Usage: pvc_oa_tool COMPUTE_ENGINE SET_ID
 *
 * Opens an OA stream of Ponte Vecchio with the calls that Intel's Metrics Discovery makes. Prints
 * the size of the buffer, and the ticks and the GPU clocks between two reports.
 */
#include <drm/i915_drm.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/guest.h"
#include "vm/standin/control.h"

enum {
	BUFFER_BYTES = 0x10001,
	ENGINE_CLASS,
	ENGINE_INSTANCE,
	WAIT_REPORTS
};

struct buffer_info {
	uint32_t type, flags;
	uint64_t size, offset, reserved;
};

struct record {
	struct drm_i915_perf_record_header header;
	uint32_t reason, ticks, context, clocks, counters[60];
};

static int open_stream(uint64_t engine, uint64_t set)
{
	const uint64_t properties[][2] = {
		{ DRM_I915_PERF_PROP_SAMPLE_OA, 1 },
		{ DRM_I915_PERF_PROP_OA_METRICS_SET, set },
		{ DRM_I915_PERF_PROP_OA_FORMAT, I915_OA_FORMAT_A24u40_A14u32_B8_C8 },
		{ DRM_I915_PERF_PROP_OA_EXPONENT, 15 },
		{ BUFFER_BYTES, 8 * MIB },
		{ WAIT_REPORTS, 2 },
		{ ENGINE_CLASS, I915_ENGINE_CLASS_COMPUTE },
		{ ENGINE_INSTANCE, engine },
	};
	struct drm_i915_perf_open_param param = { I915_PERF_FLAG_FD_CLOEXEC,
						  sizeof(properties) / sizeof(properties[0]),
						  (uintptr_t)properties };
	char node[MODEL_NAME_BYTES];

	must(standin_get_render_node(node));
	return ioctl(must(or_errno(open(node, O_RDWR))), DRM_IOCTL_I915_PERF_OPEN, &param);
}

int main(int argc, char **argv)
{
	struct buffer_info buffer = {};
	struct record records[2];
	int stream, i;

	if (argc != 3)
		errx(2, "usage: pvc_oa_tool COMPUTE_ENGINE SET_ID");
	stream = open_stream(strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10));
	if (stream < 0)
		err(1, "open");
	if (ioctl(stream, _IOWR('i', 0x80, struct buffer_info), &buffer))
		err(1, "the size of the buffer");
	for (i = 0; i < 2; i++)
		if (read(stream, &records[i], sizeof(records[i])) != sizeof(records[i]))
			err(1, "read");
	printf("%" PRIu64 " bytes, %" PRIu32 " ticks, %" PRIu32 " clocks\n", buffer.size,
	       records[1].ticks - records[0].ticks, records[1].clocks - records[0].clocks);
	return 0;
}
