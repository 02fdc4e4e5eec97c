/* SPDX-License-Identifier: MIT */
/* What the kernel holds, by its own accounts. Debian's kernels have no kmemleak. */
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
 * Waits until all is as it was, within noise, and prints what is not. One object that leaks in
 * each of a hundred rounds is beyond noise.
 */
bool footprint_returns(const struct footprint *before);

#endif
