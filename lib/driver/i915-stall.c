// SPDX-License-Identifier: MIT
/*
 * The stall stream of i915. Only Intel's out-of-tree build has it, as a preliminary (PRELIM) ABI.
 */
#include <stdlib.h>

#include "base/util.h"
#include "driver/i915.h"

#define PRELIM_QUERY_DISTANCE 0x10005
#define PRELIM_QUERY_COMPUTE_CORES 0x10008

struct prelim_distance {
	struct i915_engine_class_instance engine;
	struct drm_i915_gem_memory_class_instance region;
	__s32 distance;
	__u32 reserved[3];
};

/* A query's flags hold a byte of class and a byte of instance. */
#define ENGINE_INSTANCE_SHIFT 8
#define CORE_BUFFER_BYTES (512 * 1024ULL)
/* The same period as xe's, so that one flush delay suits both drivers. */
#define POLL_PERIOD_NS (5 * NSEC_PER_MSEC)

/* Engines are numbered across tiles. An engine's tile is the one whose memory is at distance 0. */
int i915_engine_tile(const struct gpu *gpu, struct i915_engine_class_instance engine)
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
		int err = i915_query_item(gpu, &item);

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

	ret = i915_query(gpu, PRELIM_QUERY_COMPUTE_CORES,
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

/*
 * The driver names a tile by one of its compute engines: take the first. Engines come in tile
 * order.
 */
static int add_engine(const struct gpu *gpu, struct i915_engine_class_instance engine,
		      void *context)
{
	struct stall_caps *caps = context;
	int tile, cores;

	if (engine.engine_class != ENGINE_CLASS_COMPUTE)
		return 0;
	tile = i915_engine_tile(gpu, engine);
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

/*
 * Inside a VM, sysfs does not mark an SR-IOV virtual function. But on one, i915 answers EOPNOTSUPP
 * to any perf request before validating it. So send an invalid request, which can open nothing.
 */
static bool is_virtual_function(const struct gpu *gpu)
{
	struct drm_i915_perf_open_param request = { .flags = PRELIM_PERF_FLAG_EU_STALL };

	return gpu_ioctl(gpu->fd, DRM_IOCTL_I915_PERF_OPEN, &request) && errno == EOPNOTSUPP;
}

int i915_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	uint32_t i;
	int err;

	if (gpu->family->stall == STALL_NONE)
		return gpu_fail_no_stall(gpu);
	if (gpu->family->stall != STALL_I915_PRELIM ||
	    !gpu_sysfs_exists(gpu, "drm/card*/prelim_uapi_version"))
		return gpu_fail_other_driver(gpu);
	if (is_virtual_function(gpu))
		return gpu_fail_virtual_function(gpu);

	err = i915_for_each_engine(gpu, add_engine, caps);
	if (err || !caps->tile_count)
		return gpu_fail_call(gpu, err ?: -EPROTO, "list its tiles");

	caps->layout = GPUTAP_LAYOUT_PVC;
	caps->clock_hz = gpu_sysfs_number(gpu, "drm/card*/gt_RP0_freq_mhz") * HZ_PER_MHZ;
	caps->period_count = STALL_PERIOD_STEPS;
	for (i = 0; i < STALL_PERIOD_STEPS; i++)
		caps->periods[i] = (i + 1ULL) * STALL_PERIOD_STEP;
	return 0;
}

static int open_stream(const struct gpu *gpu, const struct sampler *sampler,
		       uint64_t config __attribute__((unused)), uint32_t wait_records)
{
	const uint64_t properties[][2] = {
		{ PRELIM_STALL_BUFFER_BYTES, CORE_BUFFER_BYTES },
		{ PRELIM_STALL_SAMPLE_RATE, sampler->period_cycles / STALL_PERIOD_STEP },
		{ PRELIM_STALL_POLL_PERIOD_NS, POLL_PERIOD_NS },
		{ PRELIM_STALL_ENGINE_CLASS, ENGINE_CLASS_COMPUTE },
		{ PRELIM_STALL_ENGINE_INSTANCE, sampler->handle },
		{ PRELIM_STALL_WAIT_REPORTS, wait_records },
	};
	int stream = i915_open_stream(gpu, sampler, properties, ARRAY_SIZE(properties));

	/* From this driver, EPERM means that there is no unit. A lack of permission is EACCES. */
	return stream == -EPERM ? -EOPNOTSUPP : stream;
}

/* No handle_eio(): this driver reports an overflow by a flag in the records. */
const struct stream_ops i915_stall_stream = {
	.file = "anon_inode:[i915_eu_stall]",
	.open = open_stream,
};
