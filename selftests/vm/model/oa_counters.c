// SPDX-License-Identifier: MIT
/* What an OA unit counts. Each value is a straight line in time, which bends when a test says. */
#include "model.h"

#define WRAP (1ULL << 40)

/* A GT's clock is no whole multiple of the timestamp, so it is kept in fractions of a cycle. */
#define CYCLE_PARTS 16ULL

static uint64_t parts_per_tick(const struct oa_counters *counters)
{
	return counters->clock_hz * CYCLE_PARTS / MODEL_TIMESTAMP_HZ;
}

static uint64_t busy_ticks(const struct oa_counters *counters, uint64_t ticks)
{
	return counters->idle ? 0 : ticks - counters->bend_ticks;
}

static uint64_t parts_at(const struct oa_counters *counters, uint64_t ticks)
{
	return counters->bend_parts + busy_ticks(counters, ticks) * parts_per_tick(counters);
}

uint64_t oa_counter_at(const struct oa_counters *counters, unsigned int counter, uint64_t ticks)
{
	uint32_t rate = counters->unselected ? 0 : counters->rates[counter];

	return counters->bend_values[counter] + busy_ticks(counters, ticks) * rate;
}

uint64_t oa_cycles_at(const struct oa_counters *counters, uint64_t ticks)
{
	return parts_at(counters, ticks) / CYCLE_PARTS;
}

static void bend(struct oa_counters *counters, uint64_t ticks)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		counters->bend_values[i] = oa_counter_at(counters, i, ticks);
	counters->bend_parts = parts_at(counters, ticks);
	counters->bend_ticks = ticks;
}

void oa_counters_add_command(struct oa_counters *counters)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		counters->bend_values[i] += MODEL_COMMAND_COUNT(i);
	counters->bend_parts += MODEL_COMMAND_CYCLES * CYCLE_PARTS;
}

void oa_counters_restart(struct oa_counters *counters, uint64_t ticks)
{
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		counters->bend_values[i] = WRAP -
					   (uint64_t)counters->rates[i] * MODEL_OA_WRAP_TICKS;
	counters->bend_parts = WRAP * CYCLE_PARTS - parts_per_tick(counters) * MODEL_OA_WRAP_TICKS;
	counters->bend_ticks = ticks;
}

void oa_counters_set_rate(struct oa_counters *counters, uint64_t ticks, uint32_t counter,
			  uint32_t per_tick)
{
	bend(counters, ticks);
	if (counter < MODEL_OA_COUNTERS)
		counters->rates[counter] = per_tick;
}

void oa_counters_set_idle(struct oa_counters *counters, uint64_t ticks, bool on)
{
	bend(counters, ticks);
	counters->idle = on;
}

void oa_counters_set_selected(struct oa_counters *counters, uint64_t ticks, bool on)
{
	bend(counters, ticks);
	counters->unselected = !on;
}
