// SPDX-License-Identifier: MIT
/* Reads the properties with which a program opens a stream of i915. */
#include "base/util.h"
#include "driver/i915.h"
#include "request.h"

#define DEFAULT_STALL_MULTIPLIER 4
#define NOT_GIVEN UINT64_MAX

/* The value of the property @id. If it comes more than once, the driver takes the last. */
static uint64_t property(const struct drm_i915_perf_open_param *param, uint64_t id,
			 uint64_t default_value)
{
	const uint64_t(*pairs)[2] = (const void *)(uintptr_t)param->properties_ptr;
	uint32_t i = param->num_properties;

	while (i--)
		if (pairs[i][0] == id)
			return pairs[i][1];
	return default_value;
}

/* Intel's out-of-tree driver has further ones, some of which choose the tile. */
static bool has_unknown_oa_property(const struct drm_i915_perf_open_param *param)
{
	const uint64_t(*pairs)[2] = (const void *)(uintptr_t)param->properties_ptr;
	uint32_t i = param->num_properties;

	while (i--)
		if (pairs[i][0] > I915_OA_ENGINE_INSTANCE)
			return true;
	return false;
}

static int read_stall_request(const struct gpu *gpu, const struct drm_i915_perf_open_param *param,
			      struct stream_request *request)
{
	const struct i915_engine_class_instance engine = {
		.engine_class = property(param, PRELIM_STALL_ENGINE_CLASS, UINT16_MAX),
		.engine_instance = property(param, PRELIM_STALL_ENGINE_INSTANCE, UINT16_MAX),
	};
	const uint64_t multiplier = property(param, PRELIM_STALL_SAMPLE_RATE,
					     DEFAULT_STALL_MULTIPLIER);
	struct stall_caps caps = {};
	uint32_t i;
	int tile;

	if (gpu_probe_stall(gpu, &caps))
		return -ENOTSUP;
	tile = engine.engine_class == UINT16_MAX ? 0 : i915_engine_tile(gpu, engine);

	request->wait_records = property(param, PRELIM_STALL_WAIT_REPORTS, 1);
	for (i = 0; i < caps.tile_count; i++)
		if ((int)caps.tiles[i].tile == tile)
			return request_set_stalls(request, &caps, &caps.tiles[i], multiplier);
	return -ENOTSUP;
}

static int read_oa_request(const struct gpu *gpu, const struct drm_i915_perf_open_param *param,
			   struct stream_request *request)
{
	const uint64_t class = property(param, I915_OA_ENGINE_CLASS, I915_ENGINE_CLASS_RENDER);
	const bool media = class == I915_ENGINE_CLASS_VIDEO ||
			   class == I915_ENGINE_CLASS_VIDEO_ENHANCE;
	const struct oa_caps *caps = &request->oa_caps;
	uint32_t i;

	/* Only the units of the first tile are known, and a later engine may be another tile's. */
	if (has_unknown_oa_property(param) ||
	    (!media && property(param, I915_OA_ENGINE_INSTANCE, 0)) ||
	    gpu_probe_oa(gpu, &request->oa_caps))
		return -ENOTSUP;

	request->config.format = i915_oa_format(property(param, DRM_I915_PERF_PROP_OA_FORMAT, 0));
	request->wait_records = 1;
	if (property(param, DRM_I915_PERF_PROP_CTX_HANDLE, NOT_GIVEN) != NOT_GIVEN ||
	    !property(param, DRM_I915_PERF_PROP_SAMPLE_OA, 0))
		request->unshareable = "the counters of one context";
	else if (property(param, DRM_I915_PERF_PROP_GLOBAL_SSEU, 0))
		request->unshareable = "a fixed set of powered EUs";

	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].kind == (media ? OA_UNIT_MEDIA_GT : OA_UNIT_MAIN))
			return request_set_oa(gpu, request, &caps->units[i],
					      property(param, DRM_I915_PERF_PROP_OA_METRICS_SET, 0),
					      (int)property(param, DRM_I915_PERF_PROP_OA_EXPONENT,
							    NOT_GIVEN));
	return -ENOTSUP;
}

/* This driver has read all properties before it says EBUSY, but not always before EACCES. */
int i915_read_request(const struct gpu *gpu, const void *argument, struct stream_request *request)
{
	const struct drm_i915_perf_open_param *param = argument;

	request->starts_enabled = !(param->flags & I915_PERF_FLAG_DISABLED);
	request->close_on_exec = param->flags & I915_PERF_FLAG_FD_CLOEXEC;
	request->nonblocking = param->flags & I915_PERF_FLAG_FD_NONBLOCK;
	if (param->flags & PRELIM_PERF_FLAG_EU_STALL)
		return read_stall_request(gpu, param, request);
	return read_oa_request(gpu, param, request);
}
