// SPDX-License-Identifier: MIT
/* Meteor Lake with 128 EUs and a media GT, and with no display. i915 drives it, through the GuCs. */
#include "../model.h"

#define XECORES 8

/* An engine is always idle, and ready for a reset. */
/* clang-format off */
#define AT_REST(base) { (base) + 0x9c, BIT(9) }, { (base) + 0xd0, BIT(1) }
/* clang-format on */

static const struct constant constants[] = {
	{ 0xd8c, GT_VERSION(12, 71, 4) },
	{ 0x108040, 3 << 6 }, /* no stolen memory, 8 MiB of GGTT */
	{ 0xd00,
	  2 << 3 | 2 << 1 }, /* timestamps count at half of 38.4 MHz, but OA's at all of it */
	{ 0xfd0, 1 }, /* the steering semaphore is always free */

	{ 0x913c, BIT(XECORES) - 1 }, /* the XeCores for geometry */
	{ 0x9144, BIT(XECORES) - 1 }, /* and for compute */
	{ 0x9134, 0xff }, /* the pairs of EUs of an XeCore */
	{ 0xd08, 0xfffff }, /* doorbells */

	{ 0x138000, MIN_FREQUENCY << 16 | MAX_FREQUENCY },
	{ 0x13800c, MIN_FREQUENCY }, /* efficient */
	{ 0xc60, MAX_FREQUENCY }, /* actual */
	{ 0xa008, MAX_FREQUENCY << 23 }, /* requested */
	{ 0xa094, 4 << 16 }, /* the BIOS lets each GT sleep */
	{ GT_REGISTER(MEDIA_GT, 0xa094), 4 << 16 },

	AT_REST(0x2000),
	AT_REST(0x22000),
	AT_REST(0x1a000),
	AT_REST(0x1c0000),
	AT_REST(0x1c8000),
	AT_REST(0x1d0000),

	/* The driver sets bits in these and waits for them to clear. */
	{ 0x138124, 0 }, /* power mailbox */
	{ 0xceec, 0 }, /* TLB invalidation for OA */
	{ GT_REGISTER(MEDIA_GT, 0xceec), 0 },
	{ 0x444e8, 0 }, /* power unit interrupts */
	{ 0x444f8, 0 }, /* miscellaneous interrupts */
};

static const struct engine engines[] = {
	/* base, class, instance, interrupt bit, GuC class, GuC mask, reset domain, GT */
	{ 0x2000, 0, 0, 0, 0, BIT(0), 0, MAIN_GT }, /* rcs0 */
	{ 0x22000, 3, 0, 15, 3, BIT(0), 0, MAIN_GT }, /* bcs0 */
	{ 0x1a000, 5, 0, 4, 4, BIT(0), 0, MAIN_GT }, /* ccs0 */
	MEDIA_ENGINES,
};

static const struct unit *const units[] = {
	&gt_unit,  &media_gt_unit, &activity_unit, &interrupt_unit,
	&guc_unit, &streamer_unit, &oa_unit,	   NULL,
};

const struct platform meteor_lake = {
	.device_id = MODEL_METEOR_LAKE,
	.class = 0x030000, /* VGA */
	.revision = 8,
	.xecores = XECORES,
	.xecores_per_slice = 4,
	.threads_per_eu = 8,
	.page_table_levels = 4,
	.timestamp_mask = (1ULL << 36) - 1,
	.gt_wake_ack = 0xdfc,
	.interrupt_master = 0x190008,
	.saves_oa_control = true,
	.media_version = GT_VERSION(13, 0, 8),
	.media_slices = 2, /* i915 knows only one enhancement engine */
	.oa_encode = oa_encode_xe_lpg,
	.oa_first_b = MODEL_MTL_B(0),
	.oa_clock_shift = 1,
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
	.engines = engines,
	.nr_engines = ARRAY_SIZE(engines),
	.units = units,
};
