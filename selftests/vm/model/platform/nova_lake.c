// SPDX-License-Identifier: MIT
/* Nova Lake P: an Xe3p GPU, which xe binds only with force_probe. */
#include "xe2.h"

#define XECORES 12

static const struct constant constants[] = {
	XE2_CONSTANTS(XECORES), { 0xd8c, GT_VERSION(35, 10, 4) }, /* the graphics version */
	{ 0x9118, 0x30000 }, /* two L3 nodes */
	{ 0x9130, 0xff }, /* the banks of both */
	{ 0x9170, BIT(7) }, /* the copy engine bcs8 */
};

const struct platform nova_lake = {
	XE2_PLATFORM,
	.device_id = MODEL_NOVA_LAKE,
	.revision = 4,
	.xecores = XECORES,
	.xecores_per_slice = 6,
	.threads_per_eu = 10,
	.is_xe3p = true,
	.media_version = GT_VERSION(35, 0, 4),
	.media_slices = 1,
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
};
