/* SPDX-License-Identifier: GPL-2.0 */
/* i915's ABI, with the stall records and the ioctl that only Intel's out-of-tree build has. */
#ifndef GPUTAP_I915_ABI_H
#define GPUTAP_I915_ABI_H

#include <linux/bits.h>
#include <linux/types.h>

#include <uapi/drm/i915_drm.h>

#define I915_STALL_OVERFLOW_DROP BIT(8)

struct i915_stall_record {
	u8 sample[48];
	u16 core;
	u16 flags;
	u8 unused[12];
};

struct i915_oa_buffer_info {
	u32 type;
	u32 flags;
	u64 size;
	u64 offset;
	u64 reserved;
};

#define I915_OA_IOCTL_BUFFER_INFO _IOWR('i', 0x80, struct i915_oa_buffer_info)

#endif /* GPUTAP_I915_ABI_H */
