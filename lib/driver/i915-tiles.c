// SPDX-License-Identifier: MIT
/* The tiles of Ponte Vecchio. Intel's out-of-tree i915 names a tile by one of its engines. */
#include <errno.h>

#include "driver/i915.h"

#define PRELIM_QUERY_DISTANCE 0x10005

struct prelim_distance {
	struct i915_engine_class_instance engine;
	struct drm_i915_gem_memory_class_instance region;
	__s32 distance;
	__u32 reserved[3];
};

/* Engines are numbered across tiles. An engine's tile is the one whose memory is at distance 0. */
int i915_engine_tile(const struct gpu *gpu, struct i915_engine_class_instance engine)
{
	uint16_t tile;

	for (tile = 0; tile < GPUTAP_MAX_TILES; tile++) {
		struct prelim_distance answer = {
			.engine = engine,
			.region = { I915_MEMORY_CLASS_DEVICE, tile },
		};
		const int err = i915_query_into(gpu, PRELIM_QUERY_DISTANCE, 0, &answer,
						sizeof(answer));

		if (err)
			return err;
		if (!answer.distance)
			return tile;
	}
	return -EPROTO;
}

static int add_engine(const struct gpu *gpu, struct i915_engine_class_instance engine,
		      void *context)
{
	struct i915_tiles *tiles = context;
	int tile;

	if (engine.engine_class != ENGINE_CLASS_COMPUTE)
		return 0;
	tile = i915_engine_tile(gpu, engine);
	if (tile < 0)
		return tile;
	/* Engines come in the order of their tiles. */
	if (!tiles->count || (uint32_t)tile > tiles->list[tiles->count - 1].tile)
		tiles->list[tiles->count++] = (struct i915_tile){ tile, engine.engine_instance };
	return 0;
}

int i915_find_tiles(const struct gpu *gpu, struct i915_tiles *tiles)
{
	int err;

	tiles->count = 0;
	err = i915_for_each_engine(gpu, add_engine, tiles);
	if (err)
		return err;
	return tiles->count ? 0 : -EPROTO;
}
