// SPDX-License-Identifier: MIT
/* What belongs to a GT as a whole: force-wake, resets, steering and the engines' clocks. */
#include "model.h"

#define FORCEWAKE_GT 0xa188
#define FORCEWAKE_RENDER 0xa278
#define FORCEWAKE_RENDER_ACK 0xd84
#define FORCEWAKE_MEDIA 0xa540 /* a register for each video engine, then each enhancement engine */
#define FORCEWAKE_MEDIA_ACK 0xd50
#define FORCEWAKE_MEDIA_BYTES (12 * 4)
#define FORCEWAKE_GSC 0xa618
#define FORCEWAKE_GSC_ACK 0xdf8

#define RESET 0x941c
#define RESET_GT BIT(0)
#define RESET_GUC BIT(3)

#define STEERING 0xfd4
#define STEERING_MULTICAST BIT(31)

#define ENGINE_IDLE_MAX_COUNT 0x54
#define ENGINE_TIMESTAMP 0x358
#define ENGINE_TIMESTAMP_HIGH 0x35c

unsigned int steered_xecore(void)
{
	const uint32_t steering = register_stored(STEERING);

	return platform->xecores_per_slice * (steering >> 8 & 0x1f) + (steering & 0xf);
}

bool steering_reaches(unsigned int xecore)
{
	return (register_stored(STEERING) & STEERING_MULTICAST) || xecore == steered_xecore();
}

static bool engine_read(uint32_t offset, uint32_t *value)
{
	switch (offset) {
	case ENGINE_IDLE_MAX_COUNT:
		*value = 64;
		return true;
	case ENGINE_TIMESTAMP:
		*value = timestamp_at(now_ticks());
		return true;
	case ENGINE_TIMESTAMP_HIGH:
		*value = timestamp_at(now_ticks()) >> 32;
		return true;
	default:
		return false;
	}
}

static bool gt_read(uint32_t reg, uint32_t *value)
{
	size_t i;

	for (i = 0; i < platform->nr_engines; i++)
		if (engine_read(reg - platform->engines[i].base, value))
			return true;
	return false;
}

/* Returns true if the domain is now held awake. */
static bool acknowledge_wake(enum gt gt, uint32_t ack, uint32_t request)
{
	uint32_t holders = masked_write(register_read(GT_REGISTER(gt, ack)), request);

	register_write(GT_REGISTER(gt, ack), holders);
	return holders;
}

static void reset_domains(enum gt gt, uint32_t domains)
{
	if (domains & RESET_GT) {
		units_reset(gt);
	} else if (domains & RESET_GUC) {
		guc_unit.reset(gt);
		streamer_unit.reset(gt);
	} else {
		execlist_reset_engines(domains);
	}
}

static bool gt_write(uint32_t reg, uint32_t value)
{
	enum gt gt = register_split(&reg);

	if (reg == FORCEWAKE_GT)
		activity_set_forced_awake(gt, acknowledge_wake(gt, platform->gt_wake_ack, value));
	else if (reg == FORCEWAKE_RENDER)
		acknowledge_wake(gt, FORCEWAKE_RENDER_ACK, value);
	else if (reg == FORCEWAKE_GSC)
		acknowledge_wake(gt, FORCEWAKE_GSC_ACK, value);
	else if (reg - FORCEWAKE_MEDIA < FORCEWAKE_MEDIA_BYTES)
		acknowledge_wake(gt, FORCEWAKE_MEDIA_ACK + reg - FORCEWAKE_MEDIA, value);
	else if (reg == RESET)
		reset_domains(gt, value);
	else
		return false;
	return true;
}

static void gt_reset(enum gt gt)
{
	register_write(GT_REGISTER(gt, STEERING), STEERING_MULTICAST);
}

const struct unit gt_unit = { .read = gt_read, .write = gt_write, .reset = gt_reset };
