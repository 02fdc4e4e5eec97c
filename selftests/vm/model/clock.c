// SPDX-License-Identifier: MIT
/* The GPU's time. Ticks follow the host's clock. The timestamp is ticks plus what a test sets. */
#include <time.h>

#include "model.h"

/* Its high half is not zero, and its low half wraps only after 223 s. */
#define FIRST_TIMESTAMP (5ULL << 32)

static uint64_t offset;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

uint64_t now_ticks(void)
{
	uint64_t ns = now_ns();

	return ns / NS_PER_S * MODEL_TIMESTAMP_HZ + ns % NS_PER_S * MODEL_TIMESTAMP_HZ / NS_PER_S;
}

uint64_t timestamp_at(uint64_t ticks)
{
	return (ticks + offset) & platform->timestamp_mask;
}

/* Even where the engines' timestamp has 36 bits, this one goes on. */
uint64_t oa_timestamp_at(uint64_t ticks)
{
	return (ticks + offset) << platform->oa_clock_shift;
}

void timestamp_set(uint64_t timestamp)
{
	offset = timestamp - now_ticks();
}

void timestamp_init(void)
{
	timestamp_set(FIRST_TIMESTAMP);
}
