/* SPDX-License-Identifier: MIT */
/* Finds leaks from the kernel's own memory statistics, since Debian's kernels have no kmemleak. */
#ifndef SELFTESTS_KMOD_FOOTPRINT_H
#define SELFTESTS_KMOD_FOOTPRINT_H

#include <stdbool.h>

#define FOOTPRINT_CACHES 10

struct footprint {
	long long kib; /* all but free memory, the users' pages and page tables */
	long long slab_kib; /* part of that */
	long long objects[FOOTPRINT_CACHES]; /* of the slab caches that streams and readers use */
	long long driver_users;
	int vmaps; /* the module's */
};

struct footprint footprint_take(void);
/* Not on the debug kernel, whose red zones and quarantine it includes. There kmemleak looks. */
bool footprint_kib_is_true(void);

/*
 * Waits until the statistics are back at their earlier values, within a tolerance, and prints those
 * that are not. One leaked object in each of a hundred rounds exceeds the tolerance.
 */
bool footprint_returns(const struct footprint *before);

#endif
