// SPDX-License-Identifier: MIT
/*
 * Prints the rate of this CPU's time-stamp counter, which a guest shares. Left to measure it on a
 * busy host, Linux can be wrong by a factor of three, and the guest's clock then runs that fast.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define TRIES 16
#define SPAN_US 20000

struct moment {
	double ticks, ms;
};

/* Of several readings, takes the one that was held up least. */
static struct moment read_clocks(void)
{
	uint64_t least = UINT64_MAX;
	struct moment best = {};
	struct timespec now;
	int i;

	for (i = 0; i < TRIES; i++) {
		const uint64_t before = __rdtsc();
		uint64_t taken;

		clock_gettime(CLOCK_MONOTONIC, &now);
		taken = __rdtsc() - before;
		if (taken < least) {
			least = taken;
			best.ticks = (double)before + (double)taken / 2;
			best.ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
		}
	}
	return best;
}

int main(void)
{
	const struct moment from = read_clocks();
	struct moment to;

	usleep(SPAN_US);
	to = read_clocks();
	printf("%.0f\n", (to.ticks - from.ticks) / (to.ms - from.ms));
	return 0;
}
