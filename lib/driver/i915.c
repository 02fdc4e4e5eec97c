// SPDX-License-Identifier: MIT
/* The i915 driver. Its stall stream is a PRELIM interface, which only Intel's own build has. */
#include <i915_drm.h>
#include <stdlib.h>
#include <xf86drm.h>

#include "core/error.h"
#include "core/util.h"
#include "driver/driver.h"

#define PRELIM_QUERY_DISTANCE 0x10005
#define PRELIM_QUERY_COMPUTE_CORES 0x10008
#define PRELIM_PERF_FLAG_EU_STALL (1u << 16)

enum prelim_stall_property {
	PRELIM_STALL_BUFFER_BYTES = 1001,
	PRELIM_STALL_SAMPLE_RATE,
	PRELIM_STALL_POLL_PERIOD_NS,
	PRELIM_STALL_ENGINE_CLASS,
	PRELIM_STALL_ENGINE_INSTANCE,
	PRELIM_STALL_WAIT_REPORTS,
};

struct prelim_distance {
	struct i915_engine_class_instance engine;
	struct drm_i915_gem_memory_class_instance region;
	__s32 distance;
	__u32 reserved[3];
};

#define ENGINE_CLASS_COMPUTE 4
/* A query's flags hold a byte of class and a byte of instance. */
#define ENGINE_INSTANCE_SHIFT 8
#define CORE_BUFFER_BYTES (512 * 1024ULL)
/* The period is a multiple of this many cycles. The driver has no query for it. */
#define PERIOD_STEP 251
#define PERIOD_STEPS 7
/* As xe, so that a flush waits long enough for both. */
#define POLL_PERIOD_NS (5 * NSEC_PER_MSEC)

/* Returns the length of the answer. The driver puts an item's own error there. */
static int query_item(const struct gpu *gpu, struct drm_i915_query_item *item)
{
	struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t)item };

	return drmIoctl(gpu->fd, DRM_IOCTL_I915_QUERY, &query) ? -errno : item->length;
}

/* Returns the length of the answer. The caller frees it, also after a failure. */
static int query_alloc(const struct gpu *gpu, uint64_t id, uint32_t flags, size_t min_bytes,
		       void **answer)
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

/* Engines are numbered across tiles. An engine's tile is the one whose memory is at distance 0. */
static int find_engine_tile(const struct gpu *gpu, struct i915_engine_class_instance engine)
{
	uint16_t tile;

	for (tile = 0; tile < GPUTAP_MAX_TILES; tile++) {
		struct prelim_distance answer = {
			.engine = engine,
			.region = { I915_MEMORY_CLASS_DEVICE, tile },
		};
		struct drm_i915_query_item item = {
			.query_id = PRELIM_QUERY_DISTANCE,
			.length = sizeof(answer),
			.data_ptr = (uintptr_t)&answer,
		};
		int err = query_item(gpu, &item);

		if (err < 0)
			return err;
		if (!answer.distance)
			return tile;
	}
	return -EPROTO;
}

static int count_cores(const struct gpu *gpu, uint16_t engine_instance)
{
	const struct drm_i915_query_topology_info *topology;
	void *answer = NULL;
	size_t mask_bytes;
	int ret;

	ret = query_alloc(gpu, PRELIM_QUERY_COMPUTE_CORES,
			  ENGINE_CLASS_COMPUTE | (uint32_t)engine_instance << ENGINE_INSTANCE_SHIFT,
			  sizeof(*topology), &answer);
	if (ret > 0) {
		topology = answer;
		mask_bytes = (size_t)topology->max_slices * topology->subslice_stride;
		if (sizeof(*topology) + topology->subslice_offset + mask_bytes > (size_t)ret)
			ret = -EPROTO;
		else
			ret = (int)count_bits(topology->data + topology->subslice_offset,
					      mask_bytes);
	}
	free(answer);
	return ret ?: -EPROTO;
}

/* The first compute engine of a tile stands for it. Tiles come in order, as their engines do. */
static int add_engine(const struct gpu *gpu, struct i915_engine_class_instance engine,
		      struct stall_caps *caps)
{
	int tile, cores;

	if (engine.engine_class != ENGINE_CLASS_COMPUTE)
		return 0;
	tile = find_engine_tile(gpu, engine);
	if (tile < 0)
		return tile;
	if (caps->tile_count && (uint32_t)tile <= caps->tiles[caps->tile_count - 1].tile)
		return 0;

	cores = count_cores(gpu, engine.engine_instance);
	if (cores < 0)
		return cores;
	caps->tiles[caps->tile_count++] = (struct stall_tile){ tile, engine.engine_instance,
							       cores * CORE_BUFFER_BYTES };
	return 0;
}

static int find_tiles(const struct gpu *gpu, struct stall_caps *caps)
{
	const struct drm_i915_query_engine_info *list;
	void *answer = NULL;
	int bytes, err = 0;
	uint32_t i;

	bytes = query_alloc(gpu, DRM_I915_QUERY_ENGINE_INFO, 0, sizeof(*list), &answer);
	list = answer;
	if (bytes <= 0)
		err = bytes ?: -EPROTO;
	else if (list->num_engines > (bytes - sizeof(*list)) / sizeof(list->engines[0]))
		err = -EPROTO;

	for (i = 0; !err && i < list->num_engines; i++)
		err = add_engine(gpu, list->engines[i].engine, caps);
	free(answer);
	return err ?: (caps->tile_count ? 0 : -EPROTO);
}

/*
 * In a guest, sysfs does not mark a virtual function. The driver has no perf interface on one, and
 * says so before it looks at the request. This request is invalid, and so opens nothing.
 */
static bool is_virtual_function(const struct gpu *gpu)
{
	struct drm_i915_perf_open_param request = { .flags = PRELIM_PERF_FLAG_EU_STALL };

	return drmIoctl(gpu->fd, DRM_IOCTL_I915_PERF_OPEN, &request) && errno == EOPNOTSUPP;
}

static int i915_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	uint32_t i;
	int err;

	if (gpu->family->stall == STALL_NONE)
		return gpu_fail_no_unit(gpu);
	if (gpu->family->stall != STALL_I915_PRELIM ||
	    !gpu_sysfs_exists(gpu, "drm/card*/prelim_uapi_version"))
		return gpu_fail_other_driver(gpu);
	if (is_virtual_function(gpu))
		return gpu_fail_virtual_function(gpu);

	err = find_tiles(gpu, caps);
	if (err)
		return gpu_fail_call(gpu, err, "list its tiles");

	caps->layout = GPUTAP_LAYOUT_PVC;
	caps->clock_hz = gpu_sysfs_number(gpu, "drm/card*/gt_RP0_freq_mhz") * HZ_PER_MHZ;
	caps->period_count = PERIOD_STEPS;
	for (i = 0; i < PERIOD_STEPS; i++)
		caps->periods[i] = (i + 1ULL) * PERIOD_STEP;
	return 0;
}

static int i915_open_stall(const struct gpu *gpu, const struct stall_tile *tile, uint64_t period,
			   uint32_t wait_records)
{
	const uint64_t properties[][2] = {
		{ PRELIM_STALL_BUFFER_BYTES, CORE_BUFFER_BYTES },
		{ PRELIM_STALL_SAMPLE_RATE, period / PERIOD_STEP },
		{ PRELIM_STALL_POLL_PERIOD_NS, POLL_PERIOD_NS },
		{ PRELIM_STALL_ENGINE_CLASS, ENGINE_CLASS_COMPUTE },
		{ PRELIM_STALL_ENGINE_INSTANCE, tile->handle },
		{ PRELIM_STALL_WAIT_REPORTS, wait_records },
	};
	struct drm_i915_perf_open_param request = {
		.flags = PRELIM_PERF_FLAG_EU_STALL | I915_PERF_FLAG_FD_CLOEXEC |
			 I915_PERF_FLAG_FD_NONBLOCK | I915_PERF_FLAG_DISABLED,
		.num_properties = ARRAY_SIZE(properties),
		.properties_ptr = (uintptr_t)properties,
	};
	int stream = drmIoctl(gpu->fd, DRM_IOCTL_I915_PERF_OPEN, &request);

	if (stream >= 0)
		return stream;
	/* This is how the driver says that there is no unit. A lack of rights is EACCES. */
	return errno == EPERM ? -EOPNOTSUPP : -errno;
}

const struct driver_ops i915_ops = {
	.name = "i915",
	.paranoid = "dev.i915.perf_stream_paranoid",
	.stall_file = "anon_inode:[i915_eu_stall]",
	.probe_stall = i915_probe_stall,
	.open_stall = i915_open_stall,
};
