// SPDX-License-Identifier: MIT
#include <drm/xe_drm.h>
#include <string.h>
#include <sys/ioctl.h>

#include "guest.h"
#include "unit.h"

static void xe_prepare_open(unsigned int unit __attribute__((unused)), struct open_ioctl *call)
{
	const struct drm_xe_ext_set_property gt = {
		.base.name = DRM_XE_EU_STALL_EXTENSION_SET_PROPERTY,
		.property = DRM_XE_EU_STALL_PROP_GT_ID,
	};
	const struct drm_xe_observation_param param = {
		.observation_type = DRM_XE_OBSERVATION_TYPE_EU_STALL,
		.observation_op = DRM_XE_OBSERVATION_OP_STREAM_OPEN,
		.param = (uintptr_t)call->properties,
	};

	call->request = DRM_IOCTL_XE_OBSERVATION;
	memcpy(call->argument, &param, sizeof(param));
	memcpy(call->properties, &gt, sizeof(gt));
}

static int xe_reset(void)
{
	return model_reset(0) ?: model_reset(1);
}

const struct unit_driver unit_xe = {
	.name = "xe",
	.paranoid = "/proc/sys/dev/xe/observation_paranoid",
	.addresses = { "0000:00:02.0", "0000:00:03.0" },
	.layout = GPUTAP_DESC_LAYOUT_XE2,
	.prepare_open = xe_prepare_open,
	.get_node = model_get_render_node,
	.reset = xe_reset,
	.set_rate = model_set_rate,
	.burst = model_burst,
	.force_overflow = model_force_overflow,
	.get_produced = model_get_produced,
	.get_dropped = model_get_dropped,
	.get_enabled = model_get_enabled,
	.get_period = model_get_period,
};
