// SPDX-License-Identifier: GPL-2.0
/* The stream files of the i915 driver. Only Intel's out-of-tree build has a stall stream. */
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/gputap.h>

#include "driver.h"

#define I915_STALL_OVERFLOW_DROP BIT(8)

struct i915_stall_record {
	u8 sample[48];
	u16 core;
	u16 flags;
	u8 unused[12];
};

static_assert(sizeof(struct i915_stall_record) == GPUTAP_STALL_RECORD_BYTES);

/* The driver flags every record that it reads from an overflowed core, so a run is one event. */
static u32 i915_stall_count_overflows(const void *data, size_t bytes)
{
	const struct i915_stall_record *record, *end = data + bytes;
	int flagged_core = -1;
	u32 events = 0;

	for (record = data; record < end; record++) {
		int core = record->flags & I915_STALL_OVERFLOW_DROP ? record->core : -1;

		if (core >= 0 && core != flagged_core)
			events++;
		flagged_core = core;
	}
	return events;
}

const struct gputap_driver gputap_i915_stall = {
	.module = "i915",
	.file_name = "[i915_eu_stall]",
	.feature = GPUTAP_FEATURE_I915_STALL,
	.unit = GPUTAP_DESC_UNIT_STALL,
	.record_bytes = GPUTAP_STALL_RECORD_BYTES,
	.count_overflows = i915_stall_count_overflows,
};
