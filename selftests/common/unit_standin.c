// SPDX-License-Identifier: MIT
#include <drm/i915_drm.h>
#include <string.h>
#include <sys/ioctl.h>

#include "guest.h"
#include "unit.h"
#include "vm/standin/control.h"

#define FLAG_EU_STALL (1U << 16)
#define PROPERTY_BUFFER 1001
#define PROPERTY_POLL_PERIOD 1003
#define PROPERTY_ENGINE_CLASS 1004
#define PROPERTY_ENGINE_INSTANCE 1005
#define COMPUTE_ENGINES_PER_TILE 4ULL

_Static_assert(STANDIN_TILES == UNITS && STANDIN_XECORES == CORES, "a tile is as large as a GPU");

static void prepare_open(unsigned int unit, struct open_ioctl *call)
{
	const uint64_t properties[][2] = {
		{ PROPERTY_BUFFER, 512 * KIB },
		{ PROPERTY_POLL_PERIOD, 5 * NS_PER_MS },
		{ PROPERTY_ENGINE_CLASS, I915_ENGINE_CLASS_COMPUTE },
		{ PROPERTY_ENGINE_INSTANCE, unit * COMPUTE_ENGINES_PER_TILE },
	};
	struct drm_i915_perf_open_param param = {
		.flags = FLAG_EU_STALL | I915_PERF_FLAG_FD_CLOEXEC | I915_PERF_FLAG_DISABLED,
		.num_properties = sizeof(properties) / sizeof(properties[0]),
		.properties_ptr = (uintptr_t)call->properties,
	};

	call->request = DRM_IOCTL_I915_PERF_OPEN;
	memcpy(call->argument, &param, sizeof(param));
	memcpy(call->properties, properties, sizeof(properties));
}

static int get_node(unsigned int unit, char path[MODEL_NAME_BYTES])
{
	(void)unit;
	return standin_get_render_node(path);
}

const struct unit_driver unit_standin = {
	.name = "i915",
	.paranoid = "/proc/sys/dev/i915/perf_stream_paranoid",
	.addresses = { STANDIN_ADDRESS, STANDIN_ADDRESS },
	.tiles = true,
	.keeps_unread = true,
	.layout = GPUTAP_DESC_LAYOUT_PVC,
	.prepare_open = prepare_open,
	.get_node = get_node,
	.reset = standin_reset,
	.set_rate = standin_set_rate,
	.burst = standin_burst,
	.force_overflow = standin_force_overflow,
	.get_produced = standin_get_produced,
	.get_dropped = standin_get_dropped,
	.get_enabled = standin_get_enabled,
	.get_period = standin_get_period,
};
