// SPDX-License-Identifier: MIT
/* Lunar Lake with 8 XeCores and one GT, and with neither media engines nor a display. */
#include "model.h"

#define ALL_XECORES (BIT(MODEL_XECORES) - 1)

static const struct constant constants[] = {
	{ 0xd8c, 20 << 22 | 4 << 14 | 4 }, /* graphics version 20.04 */
	{ 0x9120, 4 }, /* a production part */
	{ 0x108040, 4 << 8 | 3 << 6 }, /* 128 MiB of stolen memory, 8 MiB of GGTT */
	{ 0xd00, 2 << 3 | 2 << 1 }, /* timestamps count at half of 38.4 MHz */
	{ 0xfd0, 1 }, /* the steering semaphore is always free */
	{ 0x10100c, BIT(31) }, /* the driver may not reset the whole device, as at shutdown */

	{ 0x913c, ALL_XECORES }, /* for geometry */
	{ 0x9144, ALL_XECORES }, /* for compute */
	{ 0x9134, 0xff }, /* the EUs of an XeCore */
	{ 0x9114, BIT(16) }, /* one compute engine */
	{ 0x9118, 0x300f0 }, /* L3 banks */
	{ 0xd08, 0xfffff }, /* doorbells */

	{ 0x138000, MIN_FREQUENCY << 16 | MAX_FREQUENCY },
	{ 0x138008, MAX_FREQUENCY }, /* achievable */
	{ 0x13800c, MIN_FREQUENCY }, /* efficient */
	{ 0xc60, MAX_FREQUENCY }, /* actual */
	{ 0xa008, MAX_FREQUENCY << 23 }, /* requested */

	/* The driver sets bits in these and waits for them to clear. */
	{ 0x138124, 0 }, /* power mailbox */
	{ 0xb404, 0 }, /* cache invalidation */
	{ 0xb418, 0 }, /* transient data flush */
	{ 0x444e8, 0 }, /* power unit interrupts */
	{ 0x444f8, 0 }, /* miscellaneous interrupts */
};

static const struct engine engines[] = {
	/* base, class, instance, interrupt bit, GuC class, GuC mask, reset domain */
	{ 0x2000, 0, 0, 0, 0, BIT(0), 0 }, /* rcs0 */
	{ 0x22000, 3, 0, 15, 3, BIT(0), 0 }, /* bcs0 */
	{ 0x3ee000, 3, 8, 23, 3, BIT(1), 0 }, /* bcs8 */
	{ 0x1a000, 5, 0, 4, 4, BIT(0), 0 }, /* ccs0 */
};

static const struct unit *const units[] = {
	&gt_unit,	&activity_unit, &interrupt_unit, &guc_unit,
	&streamer_unit, &stall_unit,	&oa_unit,	 NULL,
};

const struct platform lunar_lake = {
	.device_id = MODEL_LUNAR_LAKE,
	.class = 0x030000, /* VGA */
	.revision = 4,
	.page_table_levels = 5,
	.timestamp_mask = UINT64_MAX,
	.gt_wake_ack = 0xdfc,
	.interrupt_master = 0x190008,
	.saves_run_times = true,
	/*
	 * The first has the steering, which xe sets for each read of an XeCore. To work around a fault
	 * of this chip, it also writes to the second four times before any read.
	 */
	.plain_pages = { 0, 0x130000 },
	.nr_plain_pages = 2,
	.oa_encode = oa_encode_xe2,
	.oa_first_b = MODEL_LNL_B(0),
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
	.engines = engines,
	.nr_engines = ARRAY_SIZE(engines),
	.units = units,
};
