// SPDX-License-Identifier: MIT
/* What the OA unit counts. Each value is a straight line in time, which bends when a test says. */
#include "model.h"

#define WRAP (1ULL << 40)

/* The GPU clock is no whole multiple of the timestamp, so it is kept in fractions of a cycle. */
#define CYCLE_PARTS 16ULL
#define PARTS_PER_TICK (MODEL_GPU_HZ * CYCLE_PARTS / MODEL_TIMESTAMP_HZ)

static uint32_t rates[MODEL_OA_COUNTERS];
static bool idle;

/* The values at the last bend. */
static uint64_t bend_ticks, bend_parts, bend_counters[MODEL_OA_COUNTERS];

static uint64_t busy_ticks(uint64_t ticks)
{
	return idle ? 0 : ticks - bend_ticks;
}

uint64_t oa_counter_at(unsigned int counter, uint64_t ticks)
{
	return bend_counters[counter] + busy_ticks(ticks) * rates[counter];
}

uint64_t oa_cycles_at(uint64_t ticks)
{
	return (bend_parts + busy_ticks(ticks) * PARTS_PER_TICK) / CYCLE_PARTS;
}

static void bend(uint64_t ticks)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		bend_counters[i] = oa_counter_at(i, ticks);
	bend_parts += busy_ticks(ticks) * PARTS_PER_TICK;
	bend_ticks = ticks;
}

void oa_counters_add_command(void)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		bend_counters[i] += MODEL_COMMAND_COUNT(i);
	bend_parts += MODEL_COMMAND_CYCLES * CYCLE_PARTS;
}

void oa_counters_restart(uint64_t ticks)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		bend_counters[i] = WRAP - (uint64_t)rates[i] * MODEL_OA_WRAP_TICKS;
	bend_parts = WRAP * CYCLE_PARTS - PARTS_PER_TICK * MODEL_OA_WRAP_TICKS;
	bend_ticks = ticks;
}

void oa_counters_set_rate(uint64_t ticks, uint32_t counter, uint32_t per_tick)
{
	bend(ticks);
	if (counter < MODEL_OA_COUNTERS)
		rates[counter] = per_tick;
}

void oa_counters_set_idle(uint64_t ticks, bool on)
{
	bend(ticks);
	idle = on;
}
