// SPDX-License-Identifier: MIT
/*
 * The stall stream of i915. Only Intel's out-of-tree build has it, as a preliminary (PRELIM) ABI.
 */
#include <stdlib.h>

#include "base/util.h"
#include "driver/i915.h"

#define PRELIM_QUERY_COMPUTE_CORES 0x10008
#define CORE_BUFFER_BYTES (512 * 1024ULL)
/* The same period as xe's, so that one flush delay suits both drivers. */
#define POLL_PERIOD_NS (5 * NSEC_PER_MSEC)

static int count_cores(const struct gpu *gpu, uint16_t engine_instance)
{
	const struct drm_i915_query_topology_info *topology;
	void *answer = NULL;
	size_t mask_bytes;
	int ret;

	ret = i915_query(gpu, PRELIM_QUERY_COMPUTE_CORES, compute_engine_flags(engine_instance),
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

static int add_tiles(const struct gpu *gpu, struct stall_caps *caps)
{
	struct i915_tiles tiles;
	const int err = i915_find_tiles(gpu, &tiles);
	uint32_t i;

	if (err)
		return err;
	for (i = 0; i < tiles.count; i++) {
		const struct i915_tile *tile = &tiles.list[i];
		const int cores = count_cores(gpu, tile->engine);

		if (cores < 0)
			return cores;
		caps->tiles[caps->tile_count++] = (struct stall_tile){ tile->tile, tile->engine,
								       cores * CORE_BUFFER_BYTES };
	}
	return 0;
}

int i915_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	uint32_t i;
	int err;

	if (gpu->family->stall == STALL_NONE)
		return gpu_fail_no_stall(gpu);
	if (gpu->family->stall != STALL_I915_PRELIM || !i915_is_prelim(gpu))
		return gpu_fail_other_driver(gpu, GPUTAP_UNIT_STALL);

	err = add_tiles(gpu, caps);
	if (err)
		return gpu_fail_call(gpu, err, "list its tiles");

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
