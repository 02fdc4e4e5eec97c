// SPDX-License-Identifier: MIT
/* The constants of a media GT, which differ between platforms only in its version and its engines. */
#include "model.h"

#define MEDIA(reg) GT_REGISTER(MEDIA_GT, reg)

/* Video engines in the low half and enhancement engines in the high, by their instances. */
#define ONE_SLICE (BIT(0) | BIT(16))
#define TWO_SLICES (ONE_SLICE | BIT(2) | BIT(17))

static bool media_gt_read(uint32_t reg, uint32_t *value)
{
	const struct constant constants[] = {
		{ MEDIA(0xd8c), platform->media_version },
		{ MEDIA(0x9140), platform->media_slices == 2 ? TWO_SLICES : ONE_SLICE },
		{ MEDIA(0xd00), 2 << 3 | 2 << 1 }, /* timestamps count at half of 38.4 MHz */
		{ MEDIA(0xfd0), 1 }, /* the steering semaphore is always free */
		{ MEDIA(0xd08), 0xfffff }, /* doorbells */
		{ MEDIA(0xb404), 0 }, /* cache invalidation is done at once */

		{ 0x138020, MEDIA_MIN_FREQUENCY << 16 | MEDIA_MAX_FREQUENCY },
		{ 0x138028, MEDIA_MAX_FREQUENCY }, /* achievable */
		{ 0x13802c, MEDIA_MIN_FREQUENCY }, /* efficient */
		{ MEDIA(0xc60), MEDIA_MAX_FREQUENCY }, /* actual */
		{ MEDIA(0xa008), MEDIA_MAX_FREQUENCY << 23 }, /* requested */
	};

	return platform->media_version &&
	       constant_find(constants, ARRAY_SIZE(constants), reg, value);
}

const struct unit media_gt_unit = { .read = media_gt_read };
