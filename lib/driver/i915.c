// SPDX-License-Identifier: MIT
/* The i915 driver: its queries, and the ioctl that opens its streams. */
#include <errno.h>
#include <stdlib.h>

#include "driver/i915.h"

bool i915_is_prelim(const struct gpu *gpu)
{
	return gpu_sysfs_exists(gpu, "drm/card*/prelim_uapi_version");
}

/*
 * On a virtual function, the out-of-tree i915 answers EOPNOTSUPP to any perf request before
 * validating it. So send an invalid request, which can open nothing.
 */
static bool is_virtual_function(const struct gpu *gpu)
{
	struct drm_i915_perf_open_param request = { .flags = PRELIM_PERF_FLAG_EU_STALL };

	return gpu->fd >= 0 && i915_is_prelim(gpu) &&
	       gpu_ioctl(gpu->fd, DRM_IOCTL_I915_PERF_OPEN, &request) && errno == EOPNOTSUPP;
}

/* Returns the length of the answer, or a negative errno. */
static int query_item(const struct gpu *gpu, struct drm_i915_query_item *item)
{
	struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t)item };

	return gpu_ioctl(gpu->fd, DRM_IOCTL_I915_QUERY, &query) ? -errno : item->length;
}

int i915_query_into(const struct gpu *gpu, uint64_t id, uint32_t flags, void *answer, size_t bytes)
{
	struct drm_i915_query_item item = { id, (int32_t)bytes, flags, (uintptr_t)answer };
	const int ret = query_item(gpu, &item);

	return ret < 0 ? ret : 0;
}

int i915_query(const struct gpu *gpu, uint64_t id, uint32_t flags, size_t min_bytes, void **answer)
{
	struct drm_i915_query_item item = { .query_id = id, .flags = flags };
	int bytes = query_item(gpu, &item);

	if (bytes < 0)
		return bytes;
	if ((size_t)bytes < min_bytes)
		return -EPROTO;

	*answer = calloc(1, bytes);
	if (!*answer)
		return -ENOMEM;
	item.data_ptr = (uintptr_t)*answer;
	return query_item(gpu, &item);
}

int i915_for_each_engine(const struct gpu *gpu,
			 int (*fn)(const struct gpu *gpu, struct i915_engine_class_instance engine,
				   void *context),
			 void *context)
{
	const struct drm_i915_query_engine_info *list;
	void *answer = NULL;
	int bytes, err = 0;
	uint32_t i;

	bytes = i915_query(gpu, DRM_I915_QUERY_ENGINE_INFO, 0, sizeof(*list), &answer);
	list = answer;
	if (bytes <= 0)
		err = bytes ?: -EPROTO;
	else if (list->num_engines > (bytes - sizeof(*list)) / sizeof(list->engines[0]))
		err = -EPROTO;

	for (i = 0; !err && i < list->num_engines; i++)
		err = fn(gpu, list->engines[i].engine, context);
	free(answer);
	return err;
}

int i915_open_stream(const struct gpu *gpu, const struct sampler *sampler,
		     const uint64_t properties[][2], size_t count)
{
	struct drm_i915_perf_open_param request = {
		.flags = I915_PERF_FLAG_FD_CLOEXEC | I915_PERF_FLAG_FD_NONBLOCK |
			 I915_PERF_FLAG_DISABLED,
		.num_properties = count,
		.properties_ptr = (uintptr_t)properties,
	};

	if (sampler->unit == GPUTAP_UNIT_STALL)
		request.flags |= PRELIM_PERF_FLAG_EU_STALL;
	return sampler_open_ioctl(gpu, sampler, DRM_IOCTL_I915_PERF_OPEN, &request);
}

const struct driver_ops i915_ops = {
	.name = "i915",
	.paranoid_sysctl = "dev.i915.perf_stream_paranoid",
	.is_virtual_function = is_virtual_function,
	.probe_stall = i915_probe_stall,
	.probe_oa = i915_probe_oa,
	.stall = &i915_stall_stream,
	.oa = &i915_oa_stream,
	.add_config = i915_add_config,
	.remove_config = i915_remove_config,
	.switch_config = i915_switch_config,
	.register_kind = i915_register_kind,
	.read_timestamp = i915_read_timestamp,
};
