/* SPDX-License-Identifier: MIT */
/* Checks the model's numbering, which is the tests' independent account of what was lost. */
#ifndef SELFTESTS_RING_TALLY_H
#define SELFTESTS_RING_TALLY_H

#include "unit.h"

struct tally {
	uint64_t records;
	uint64_t gaps; /* the numbers skipped, counted from 0 */
	uint64_t skipped_at_first; /* those of them before each core's first record */
	uint64_t bad; /* out of order, or not of the model and this unit */
	uint64_t out_of_order; /* those of them */
	uint64_t hash; /* of every byte, in order */
	uint64_t next[UNIT_MAX_CORES];
};

void tally_add(struct tally *tally, unsigned int unit, const void *data, size_t bytes);

#endif
