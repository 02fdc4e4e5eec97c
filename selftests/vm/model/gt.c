// SPDX-License-Identifier: MIT
/* What belongs to the GT as a whole: force-wake, resets, steering and the engines' clocks. */
#include "model.h"

#define FORCEWAKE_GT 0xa188
#define FORCEWAKE_RENDER 0xa278
#define FORCEWAKE_RENDER_ACK 0xd84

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

static void acknowledge_wake(uint32_t ack, uint32_t request)
{
	register_write(ack, masked_write(register_read(ack), request));
}

static void reset_domains(uint32_t domains)
{
	if (domains & RESET_GT) {
		units_reset();
	} else if (domains & RESET_GUC) {
		guc_unit.reset();
		streamer_unit.reset();
	} else {
		execlist_reset_engines(domains);
	}
}

static bool gt_write(uint32_t reg, uint32_t value)
{
	switch (reg) {
	case FORCEWAKE_GT:
		acknowledge_wake(platform->gt_wake_ack, value);
		activity_set_forced_awake(register_read(platform->gt_wake_ack));
		return true;
	case FORCEWAKE_RENDER:
		acknowledge_wake(FORCEWAKE_RENDER_ACK, value);
		return true;
	case RESET:
		reset_domains(value);
		return true;
	default:
		return false;
	}
}

static void gt_reset(void)
{
	register_write(STEERING, STEERING_MULTICAST);
}

const struct unit gt_unit = { .read = gt_read, .write = gt_write, .reset = gt_reset };
