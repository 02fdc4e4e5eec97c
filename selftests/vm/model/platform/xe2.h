/* SPDX-License-Identifier: MIT */
/* What the platforms of Xe2 and later have in common. None has a display. */
#ifndef MODEL_XE2_H
#define MODEL_XE2_H

#include "../model.h"

/* clang-format off */
#define XE2_CONSTANTS(xecores) \
	{ 0x9120, 4 }, /* a production part */ \
	{ 0x108040, 4 << 8 | 3 << 6 }, /* 128 MiB of stolen memory, 8 MiB of GGTT */ \
	{ 0xd00, 2 << 3 | 2 << 1 }, /* timestamps count at half of 38.4 MHz */ \
	{ 0xfd0, 1 }, /* the steering semaphore is always free */ \
	{ 0x10100c, BIT(31) }, /* the driver may not reset the whole device, as at shutdown */ \
	\
	{ 0x913c, BIT(xecores) - 1 }, /* the XeCores for geometry */ \
	{ 0x9144, BIT(xecores) - 1 }, /* and for compute */ \
	{ 0x9134, 0xff }, /* the EUs of an XeCore */ \
	{ 0x9114, BIT(16) }, /* one compute engine */ \
	{ 0xd08, 0xfffff }, /* doorbells */ \
	\
	{ 0x138000, MIN_FREQUENCY << 16 | MAX_FREQUENCY }, \
	{ 0x138008, MAX_FREQUENCY }, /* achievable */ \
	{ 0x13800c, MIN_FREQUENCY }, /* efficient */ \
	{ 0xc60, MAX_FREQUENCY }, /* actual */ \
	{ 0xa008, MAX_FREQUENCY << 23 }, /* requested */ \
	\
	/* The driver sets bits in these and waits for them to clear. */ \
	{ 0x138124, 0 }, /* power mailbox */ \
	{ 0xb404, 0 }, /* cache invalidation */ \
	{ 0xb418, 0 }, /* transient data flush */ \
	{ 0x444e8, 0 }, /* power unit interrupts */ \
	{ 0x444f8, 0 } /* miscellaneous interrupts */

/*
 * The first plain page has the steering, which xe sets for each read of an XeCore. To work around a
 * fault of Lunar Lake and Panther Lake, it also writes to the second four times before any read.
 */
#define XE2_PLATFORM \
	.class = 0x030000, /* VGA */ \
	.page_table_levels = 5, \
	.timestamp_mask = UINT64_MAX, \
	.gt_wake_ack = 0xdfc, \
	.interrupt_master = 0x190008, \
	.saves_run_times = true, \
	.plain_pages = { 0, 0x130000 }, \
	.nr_plain_pages = 2, \
	.oa_encode = oa_encode_xe2, \
	.oa_first_b = MODEL_LNL_B(0), \
	.engines = xe2_engines, \
	.nr_engines = ARRAY_SIZE(xe2_engines), \
	.units = xe2_units
/* clang-format on */

extern const struct engine xe2_engines[8];
extern const struct unit *const xe2_units[];

#endif
