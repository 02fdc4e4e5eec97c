/* SPDX-License-Identifier: MIT */
/* The stand-in's state, and its numbering: the tests' own account of what a reader should get. */
#ifndef SELFTESTS_TILES_PVC_H
#define SELFTESTS_TILES_PVC_H

#include "ring/guest.h"
#include "vm/standin/control.h"

#define TILES STANDIN_TILES
#define CORES STANDIN_XECORES
#define RECORD ((size_t)MODEL_RECORD_BYTES)
#define HEADER ((size_t)16) /* of a chunk */
#define CHUNK_MAGIC 0xfeedbcbaU
#define TEST_SECONDS 90

struct tally {
	uint64_t records, on_tile[TILES];
	uint64_t flagged; /* with the overflow flag */
	uint64_t gaps; /* numbers skipped */
	uint64_t bad; /* repeated, out of order, or with a byte that is wrong; and broken chunks */
	uint64_t next[TILES][CORES];
};

void tally_records(struct tally *tally, unsigned int tile, const void *data, size_t bytes);
void tally_chunks(struct tally *tally, const void *data, size_t bytes);

/* Resets the stand-in, but with idle tiles, so that a test knows of every record. */
void pvc_idle(void);
void pvc_unbind(void);
/* Binds the driver if need be, and resets it. */
void pvc_restore(void);

/* These are masks, with a bit for each tile. */
unsigned int pvc_open_tiles(void);
unsigned int pvc_enabled_tiles(void);

uint64_t pvc_calls(unsigned int tile, enum standin_call call);
uint32_t pvc_period(unsigned int tile);

#endif
