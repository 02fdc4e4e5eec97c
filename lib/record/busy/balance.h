/* SPDX-License-Identifier: MIT */
/*
 * Finds the time of the engines that the known clients do not explain.
 *
 * The clients and the engines cannot be read at one instant. So the engines are read before and
 * after the clients, which puts the unexplained time between two bounds. Only what the lower bound
 * gains over an earlier upper bound is certain to be somebody else's. Once such a stranger has
 * shown, the time between the bounds is taken for its own too.
 */
#ifndef GPUTAP_RECORD_BUSY_BALANCE_H
#define GPUTAP_RECORD_BUSY_BALANCE_H

#include <stdint.h>

/* Running totals in ticks, each from any origin. */
struct balance_reading {
	uint64_t engines_before;
	uint64_t clients;
	uint64_t engines_after;
};

struct balance {
	uint64_t engines; /* at the start of the interval */
	int64_t unexplained_bound; /* what was unexplained by then; only more counts */
};

void balance_start(struct balance *balance, const struct balance_reading *reading);
/* The most that the engines, and the least that unknown clients, have run in the interval. */
uint64_t balance_engine_ticks(const struct balance *balance, const struct balance_reading *reading);
uint64_t balance_unexplained_ticks(const struct balance *balance,
				   const struct balance_reading *reading);
/* Begins the next interval. */
void balance_settle(struct balance *balance, const struct balance_reading *reading);

#endif /* GPUTAP_RECORD_BUSY_BALANCE_H */
