// SPDX-License-Identifier: MIT
/* Panther Lake: the Xe3 GPU of a laptop. */
#include "xe2.h"

#define XECORES 12

static const struct constant constants[] = {
	XE2_CONSTANTS(XECORES),
	{ 0xd8c, GT_VERSION(30, 0, 4) },
	{ 0x9118, 0x30000 }, /* two L3 nodes */
	{ 0x9130, 0xf }, /* the banks of each */
};

const struct platform panther_lake = {
	XE2_PLATFORM,
	.device_id = MODEL_PANTHER_LAKE,
	.revision = 4,
	.xecores = XECORES,
	.xecores_per_slice = 6,
	.threads_per_eu = 10,
	.media_version = GT_VERSION(30, 0, 4),
	.media_slices = 1,
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
};
