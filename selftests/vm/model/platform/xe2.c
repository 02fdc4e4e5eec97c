// SPDX-License-Identifier: MIT
#include "xe2.h"

const struct engine xe2_engines[] = {
	/* base, class, instance, interrupt bit, GuC class, GuC mask, reset domain, GT */
	{ 0x2000, 0, 0, 0, 0, BIT(0), 0, MAIN_GT }, /* rcs0 */
	{ 0x22000, 3, 0, 15, 3, BIT(0), 0, MAIN_GT }, /* bcs0 */
	{ 0x3ee000, 3, 8, 23, 3, BIT(1), 0, MAIN_GT }, /* bcs8 */
	{ 0x1a000, 5, 0, 4, 4, BIT(0), 0, MAIN_GT }, /* ccs0 */
	MEDIA_ENGINES,
};

const struct unit *const xe2_units[] = {
	&gt_unit,    &media_gt_unit, &activity_unit, &interrupt_unit, &guc_unit, &streamer_unit,
	&stall_unit, &oa_unit,	     NULL,
};
