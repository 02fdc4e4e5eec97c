// SPDX-License-Identifier: MIT
/* Tiger Lake with 96 EUs, and with neither media engines nor a display. i915 drives it. */
#include "../model.h"

#define TO_50_MHZ(frequency) ((frequency) / 3)
#define RENDER 0x2000
#define COPY 0x22000
#define ENGINE_MODE 0x9c
#define MODE_IDLE BIT(9)

static const struct constant constants[] = {
	{ 0xd00, 2 << 3 | 2 << 1 }, /* timestamps count at half of 38.4 MHz */
	{ 0x51000, 0x50600000 }, /* no display pipes */
	{ 0xc000, 1 }, /* the GuC stays in reset */

	{ 0x9138, 1 }, /* one slice */
	{ 0x913c, 0x3f }, /* six dual subslices */
	{ 0x9134, 0 }, /* no EU is disabled */
	{ 0x9118, 0 }, /* nor is an L3 bank */
	{ 0x9140, 0xf00ff }, /* all video engines are */

	{ 0x145998, TO_50_MHZ(MIN_FREQUENCY) << 16 | TO_50_MHZ(MAX_FREQUENCY) },
	{ 0x145ef0, TO_50_MHZ(MIN_FREQUENCY) << 8 }, /* efficient */
	{ 0x1381b4, MAX_FREQUENCY << 11 }, /* actual */

	{ RENDER + ENGINE_MODE, MODE_IDLE },
	{ COPY + ENGINE_MODE, MODE_IDLE },

	/* The driver sets bits in these and waits for them to clear. */
	{ 0x138124, 0 }, /* power mailbox */
	{ 0xced8, 0 }, /* TLB invalidation: render */
	{ 0xcee4, 0 }, /* copy */
	{ 0xceec, 0 }, /* OA */
	{ 0x444e8, 0 }, /* power unit interrupts */
	{ 0x444f8, 0 }, /* miscellaneous interrupts */
};

static const struct engine engines[] = {
	{ .base = RENDER, .class = 0, .irq_bit = 0, .reset_domain = BIT(1) },
	{ .base = COPY, .class = 3, .irq_bit = 15, .reset_domain = BIT(2) },
};

/* The streamers come before the lists, which look for contexts that have ended. */
static const struct unit *const units[] = {
	&gt_unit, &activity_unit, &interrupt_unit, &streamer_unit, &execlist_unit, &oa_unit, NULL,
};

const struct platform tiger_lake = {
	.device_id = MODEL_TIGER_LAKE,
	.class = 0x030000, /* VGA */
	.revision = 1,
	.page_table_levels = 4,
	.timestamp_mask = (1ULL << 36) - 1,
	.gt_wake_ack = 0x130044,
	.interrupt_master = 0x190010,
	.oa_encode = oa_encode_gen12,
	.oa_first_b = MODEL_TGL_B(0),
	.constants = constants,
	.nr_constants = ARRAY_SIZE(constants),
	.engines = engines,
	.nr_engines = ARRAY_SIZE(engines),
	.units = units,
};
