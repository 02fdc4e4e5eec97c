/* SPDX-License-Identifier: MIT */
/*
 * Controls the stand-in for Ponte Vecchio's driver from inside the guest. Every function returns 0
 * or a negative errno: -ENODEV if the stand-in is not loaded or has no such tile. The caller must
 * be root. Settings outlive the caller, a stream and an unbind, but not the module.
 *
 * A record is a struct model_record with the tile in `gpu`. Its sample is that of the model's
 * default table in Ponte Vecchio's layout, which has no tdr. An XeCore holds as many records as the
 * stream's opener asked for: MODEL_XECORE_RECORDS with buffers of 512 KiB. As with the real driver,
 * read() and poll() see a record only after the stream's next timer tick.
 */
#ifndef SELFTESTS_VM_STANDIN_CONTROL_H
#define SELFTESTS_VM_STANDIN_CONTROL_H

#include "../control.h"
#include "abi.h"

#define STANDIN_ADDRESS "0000:00:14.0"
#define STANDIN_EVERY_CALL 0

/* On all tiles: restores the default rate, ends all faults and zeroes the counts of calls. */
int standin_reset(void);

/* Records a second for the whole tile, shared evenly among its XeCores. 0 is an idle tile. */
int standin_set_rate(unsigned int tile, uint32_t records_per_s);

/*
 * Emits exactly that many more records on each XeCore before it returns. What does not fit is
 * dropped and flagged as an overflow. -ENODATA if the unit is not enabled.
 */
int standin_burst(unsigned int tile, uint32_t records_per_xecore);

/*
 * Flags an overflow on each XeCore, and drops nothing. It shows only in the next records that are
 * read from that XeCore. -ENODATA if the unit is not enabled.
 */
int standin_force_overflow(unsigned int tile);

/* Totals over all XeCores since the last enable. Produced records include the dropped ones. */
int standin_get_produced(unsigned int tile, uint64_t *records);
int standin_get_dropped(unsigned int tile, uint64_t *records);

/* The records that wait in the driver's buffer. */
int standin_get_unread(unsigned int tile, uint64_t *records);

/* Whether the tile has a stream file, and whether that is sampling. */
int standin_get_open(unsigned int tile, bool *open);
int standin_get_enabled(unsigned int tile, bool *enabled);

/* The sampling period of the last stream opened. It has no effect on the rate. */
int standin_get_period(unsigned int tile, uint32_t *cycles);

/*
 * Makes the nth such call from now (1 is the next), or STANDIN_EVERY_CALL, do nothing and fail with
 * error, which is positive. An error of 0 ends the fault. A query fails in its item's length.
 */
int standin_fail(unsigned int tile, enum standin_call call, uint32_t nth, int error);

/* Such calls since the last reset, the failed ones included. */
int standin_get_calls(unsigned int tile, enum standin_call call, uint64_t *calls);

/* Makes read() wait for records in spite of O_NONBLOCK. */
int standin_set_blocking(unsigned int tile, bool blocking);

/* Such as "/dev/dri/renderD128". -ENOENT if no driver is bound. */
int standin_get_render_node(char path[MODEL_NAME_BYTES]);

#endif
