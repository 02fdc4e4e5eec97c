// SPDX-License-Identifier: MIT
/* The arithmetic of the engines' time less the clients'. */
#include <stdbool.h>

#include "base/util.h"
#include "record/busy/balance.h"

/* An engine also spends time between contexts. Up to 0.5% of its work is put down to that. */
#define OVERHEAD_DIVISOR 200

/* xe's total is too high for a moment if an engine stops while it is read. */
static uint64_t least_engines(const struct balance_reading *reading)
{
	return MIN(reading->engines_before, reading->engines_after);
}

static int64_t lower_bound(const struct balance_reading *reading)
{
	return (int64_t)(least_engines(reading) - reading->clients);
}

static int64_t upper_bound(const struct balance_reading *reading)
{
	return (int64_t)(reading->engines_after - reading->clients);
}

void balance_start(struct balance *balance, const struct balance_reading *reading)
{
	balance->engines = least_engines(reading);
	balance->unexplained_bound = upper_bound(reading);
}

uint64_t balance_engine_ticks(const struct balance *balance, const struct balance_reading *reading)
{
	return reading->engines_after - MIN(reading->engines_after, balance->engines);
}

uint64_t balance_unexplained_ticks(const struct balance *balance,
				   const struct balance_reading *reading)
{
	uint64_t ticks;

	if (lower_bound(reading) <= balance->unexplained_bound)
		return 0;
	ticks = lower_bound(reading) - balance->unexplained_bound;
	return ticks > balance_engine_ticks(balance, reading) / OVERHEAD_DIVISOR ? ticks : 0;
}

/* An older bound that is lower stays, so that work during a reading shows in the next one. */
void balance_settle(struct balance *balance, const struct balance_reading *reading)
{
	const bool has_stranger = balance_unexplained_ticks(balance, reading);
	const int64_t earlier = balance->unexplained_bound;

	balance_start(balance, reading);
	/* A stranger may have gone on during the reading, which is a part of the next interval. */
	if (has_stranger)
		balance->unexplained_bound = lower_bound(reading);
	else if (lower_bound(reading) <= earlier)
		balance->unexplained_bound = MIN(balance->unexplained_bound, earlier);
}
