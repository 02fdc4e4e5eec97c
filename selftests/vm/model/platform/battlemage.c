// SPDX-License-Identifier: MIT
/* Battlemage: an Xe2 card, with memory of its own (VRAM). */
#include "xe2.h"

#define XECORES 20
#define VRAM_GIB 1
#define VRAM_BYTES (VRAM_GIB * 1024 * MIB)

static const struct constant constants[] = {
	XE2_CONSTANTS(XECORES),
	{ 0xd8c, GT_VERSION(20, 1, 0) },
	{ 0x9118, 0x3f00f0 }, /* six L3 nodes of four banks */

	{ 0x1083a0, VRAM_GIB << 8 },
	{ 0x108100, VRAM_BYTES - 72 * MIB }, /* the end of what the driver may allocate */
	{ 0x1080c0, VRAM_BYTES - 64 * MIB }, /* the start of stolen memory */
	{ 0x101010, BIT(7) }, /* VRAM is ready */
	{ 0x138128, 1 }, /* so is the power unit, whatever it is asked */
};

const struct platform battlemage = {
	XE2_PLATFORM,
	.device_id = MODEL_BATTLEMAGE,
	.revision = 0,
	.xecores = XECORES,
	.xecores_per_slice = 4,
	.threads_per_eu = 8,
	.vram_bytes = VRAM_BYTES,
	.media_version = GT_VERSION(13, 1, 4),
	.media_slices = 2,
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
};
