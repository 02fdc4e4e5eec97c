/* SPDX-License-Identifier: MIT */
/* What the files for the i915 driver share. Failures return a negative errno and set no message. */
#ifndef GPUTAP_DRIVER_I915_H
#define GPUTAP_DRIVER_I915_H

/* Before 2.4.114, libdrm's copy dates from 2018. Not every distribution installs Linux's. */
#ifdef WITH_OLD_LIBDRM
#include <drm/i915_drm.h>
#else
#include <i915_drm.h>
#endif

#include "driver/driver.h"

/* These are newer than the libdrm of some distributions. */
#define ENGINE_CLASS_COMPUTE 4
#define I915_OA_ENGINE_CLASS 9
#define I915_OA_ENGINE_INSTANCE 10

/* Only Intel's out-of-tree build has these, as a preliminary (PRELIM) ABI. */
#define PRELIM_PERF_FLAG_EU_STALL (1u << 16)

enum prelim_stall_property {
	PRELIM_STALL_BUFFER_BYTES = 1001,
	PRELIM_STALL_SAMPLE_RATE,
	PRELIM_STALL_POLL_PERIOD_NS,
	PRELIM_STALL_ENGINE_CLASS,
	PRELIM_STALL_ENGINE_INSTANCE,
	PRELIM_STALL_WAIT_REPORTS,
};

/* That build refuses I915_OA_ENGINE_CLASS and I915_OA_ENGINE_INSTANCE. */
enum prelim_oa_property {
	PRELIM_OA_BUFFER_BYTES = 0x10001,
	PRELIM_OA_ENGINE_CLASS,
	PRELIM_OA_ENGINE_INSTANCE,
	PRELIM_OA_WAIT_REPORTS,
};

/* The flags of a PRELIM query about a compute engine: a byte of class, and a byte of instance. */
static inline uint32_t compute_engine_flags(uint16_t instance)
{
	return ENGINE_CLASS_COMPUTE | (uint32_t)instance << 8;
}

/* Whether the driver is Intel's out-of-tree build. */
bool i915_is_prelim(const struct gpu *gpu);
/* Run a query whose answer, with any input in it, has a known size. */
int i915_query_into(const struct gpu *gpu, uint64_t id, uint32_t flags, void *answer, size_t bytes);
/* Run a query into a new buffer, and return its length. Free *answer even after a failure. */
int i915_query(const struct gpu *gpu, uint64_t id, uint32_t flags, size_t min_bytes, void **answer);
/* Call @fn for each engine, until it fails. */
int i915_for_each_engine(const struct gpu *gpu,
			 int (*fn)(const struct gpu *gpu, struct i915_engine_class_instance engine,
				   void *context),
			 void *context);
/* Open a disabled stream with @count pairs of property and value, and return its fd. */
int i915_open_stream(const struct gpu *gpu, const struct sampler *sampler,
		     const uint64_t properties[][2], size_t count);

struct i915_tile {
	uint32_t tile;
	uint16_t engine; /* the instance of its first compute engine */
};

struct i915_tiles {
	uint32_t count;
	struct i915_tile list[GPUTAP_MAX_TILES];
};

/* i915-tiles.c, for Ponte Vecchio. The first finds at least one; the second returns a tile. */
int i915_find_tiles(const struct gpu *gpu, struct i915_tiles *tiles);
int i915_engine_tile(const struct gpu *gpu, struct i915_engine_class_instance engine);

/* i915-stall.c and i915-oa.c, for struct driver_ops */
extern const struct stream_ops i915_stall_stream, i915_oa_stream;
int i915_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
int i915_probe_oa(const struct gpu *gpu, struct oa_caps *caps);
/* The format that one of i915's codes means, or 0 if gputap does not know it. */
enum gputap_oa_format i915_oa_format(uint64_t code);
int i915_add_config(const struct gpu *gpu, const struct oa_config *config);
int i915_remove_config(const struct gpu *gpu, uint64_t id);
int i915_switch_config(int stream, uint64_t id);
enum oa_register_kind i915_register_kind(uint32_t address);
int i915_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
			struct clock_sample *sample);

#endif /* GPUTAP_DRIVER_I915_H */
