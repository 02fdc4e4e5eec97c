/* SPDX-License-Identifier: MIT */
/* The stand-in's state, for tests of both its tiles. */
#ifndef SELFTESTS_STREAM_PVC_H
#define SELFTESTS_STREAM_PVC_H

#include "common/reader.h"
#include "vm/standin/control.h"

#define TILES STANDIN_TILES

/* These are masks, with a bit for each tile. */
unsigned int pvc_open_tiles(void);
unsigned int pvc_enabled_tiles(void);

uint64_t pvc_calls(unsigned int tile, enum standin_call call);

/* As reader_sample(), with a number for each tile. */
void pvc_sample(struct reader *reader, uint32_t on_first, uint32_t on_second);

#endif
