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

static bool has_unknown_oa_property(const struct drm_i915_perf_open_param *param)
{
	const uint64_t(*pairs)[2] = (const void *)(uintptr_t)param->properties_ptr;
	uint32_t i = param->num_properties;

	while (i--)
		if (pairs[i][0] > I915_OA_ENGINE_INSTANCE &&
		    (pairs[i][0] < PRELIM_OA_BUFFER_BYTES || pairs[i][0] > PRELIM_OA_WAIT_REPORTS))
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

/* The unit that the request's engine belongs to, or NULL if gputap does not sample that. */
static const struct oa_unit *find_unit(const struct gpu *gpu,
				       const struct drm_i915_perf_open_param *param,
				       const struct oa_caps *caps)
{
	/* A driver takes only one of the two kinds of property, and a byte of each value. */
	const uint8_t class =
		property(param, PRELIM_OA_ENGINE_CLASS,
			 property(param, I915_OA_ENGINE_CLASS, caps->units[0].engine_class));
	const uint8_t instance = property(param, PRELIM_OA_ENGINE_INSTANCE, 0);
	const bool media = class == I915_ENGINE_CLASS_VIDEO ||
			   class == I915_ENGINE_CLASS_VIDEO_ENHANCE;
	const enum oa_unit_kind kind = media ? OA_UNIT_MEDIA_GT : OA_UNIT_MAIN;
	int tile = 0;
	uint32_t i;

	if (gpu->family->stall == STALL_I915_PRELIM)
		tile = i915_engine_tile(gpu,
					(struct i915_engine_class_instance){ class, instance });
	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].kind == kind && (int)caps->units[i].tile == tile)
			return &caps->units[i];
	return NULL;
}

static int read_oa_request(const struct gpu *gpu, const struct drm_i915_perf_open_param *param,
			   struct stream_request *request)
{
	const struct oa_unit *unit;

	if (has_unknown_oa_property(param) || gpu_probe_oa(gpu, &request->oa_caps))
		return -ENOTSUP;
	unit = find_unit(gpu, param, &request->oa_caps);
	if (!unit)
		return -ENOTSUP;

	request->config.format = i915_oa_format(property(param, DRM_I915_PERF_PROP_OA_FORMAT, 0));
	request->wait_records = MAX((uint32_t)property(param, PRELIM_OA_WAIT_REPORTS, 1), 1);
	if (i915_is_prelim(gpu))
		request->buffer_bytes = property(param, PRELIM_OA_BUFFER_BYTES, 0) ?:
										     OA_BUFFER_BYTES;
	if (property(param, DRM_I915_PERF_PROP_CTX_HANDLE, NOT_GIVEN) != NOT_GIVEN ||
	    !property(param, DRM_I915_PERF_PROP_SAMPLE_OA, 0))
		request->unshareable = "the counters of one context";
	else if (property(param, DRM_I915_PERF_PROP_GLOBAL_SSEU, 0))
		request->unshareable = "a fixed set of powered EUs";

	return request_set_oa(gpu, request, unit,
			      property(param, DRM_I915_PERF_PROP_OA_METRICS_SET, 0),
			      (int)property(param, DRM_I915_PERF_PROP_OA_EXPONENT, NOT_GIVEN));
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
