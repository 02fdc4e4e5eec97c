// SPDX-License-Identifier: MIT
/* Lunar Lake: the Xe2 GPU of a laptop. */
#include "xe2.h"

#define XECORES MODEL_XECORES

static const struct constant constants[] = {
	XE2_CONSTANTS(XECORES),
	{ 0xd8c, GT_VERSION(20, 4, 4) },
	{ 0x9118, 0x300f0 }, /* two L3 nodes of four banks */
};

const struct platform lunar_lake = {
	XE2_PLATFORM,
	.device_id = MODEL_LUNAR_LAKE,
	.revision = 4,
	.xecores = XECORES,
	.xecores_per_slice = 4,
	.threads_per_eu = 8,
	.media_version = GT_VERSION(20, 0, 4),
	.media_slices = 1,
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
};
