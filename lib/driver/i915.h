/* SPDX-License-Identifier: MIT */
/* What the files of the i915 driver share. Failures are bare errnos, with no message. */
#ifndef GPUTAP_DRIVER_I915_H
#define GPUTAP_DRIVER_I915_H

#include <i915_drm.h>

#include "driver/driver.h"

#define ENGINE_CLASS_COMPUTE 4

/* Returns the length of the answer. The driver puts an item's own error there. */
int i915_query_item(const struct gpu *gpu, struct drm_i915_query_item *item);
/* Returns the length of the answer. The caller frees it, also after a failure. */
int i915_query(const struct gpu *gpu, uint64_t id, uint32_t flags, size_t min_bytes, void **answer);
/* Call @fn for each engine, until it fails. */
int i915_for_each_engine(const struct gpu *gpu,
			 int (*fn)(const struct gpu *gpu, struct i915_engine_class_instance engine,
				   void *context),
			 void *context);
/* A disabled stream, from @count pairs of property and value. */
int i915_open_stream(const struct gpu *gpu, uint32_t flags, const uint64_t properties[][2],
		     size_t count);

/* i915_stall.c and i915_oa.c, for struct driver_ops */
extern const struct stream_ops i915_stall_stream, i915_oa_stream;
int i915_probe_stall(const struct gpu *gpu, struct stall_caps *caps);
int i915_probe_oa(const struct gpu *gpu, struct oa_caps *caps);
int i915_add_config(const struct gpu *gpu, const struct oa_config *config);
int i915_remove_config(const struct gpu *gpu, uint64_t id);
int i915_switch_config(int stream, uint64_t id);
enum oa_register_kind i915_register_kind(uint32_t address);
int i915_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
			struct gpu_moment *moment);

#endif /* GPUTAP_DRIVER_I915_H */
