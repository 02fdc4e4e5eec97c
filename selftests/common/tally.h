/* SPDX-License-Identifier: MIT */
/*
 * The GPU model numbers its records. A tally checks those numbers, so tests know what was lost
 * without asking the code under test.
 */
#ifndef SELFTESTS_COMMON_TALLY_H
#define SELFTESTS_COMMON_TALLY_H

#include "unit.h"

#define CHUNK_MAGIC 0xfeedbcbaU
#define CHUNK_HEADER ((size_t)16)

struct tally {
	uint64_t records, on_unit[UNITS];
	uint64_t flagged; /* with Ponte Vecchio's overflow flag */
	uint64_t gaps; /* the numbers skipped, counted from 0 */
	uint64_t skipped_at_first; /* those of them before each core's first record */
	uint64_t bad; /* out of order, or with a byte that the default table does not give */
	uint64_t out_of_order; /* those of them */
	uint64_t hash; /* of every byte, in order */
	uint64_t next[UNITS][CORES];
};

/* A broken record or chunk counts as bad. */
void tally_add(struct tally *tally, unsigned int unit, const void *data, size_t bytes);
void tally_chunks(struct tally *tally, const void *data, size_t bytes);

#endif
