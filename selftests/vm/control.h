/* SPDX-License-Identifier: MIT */
/*
 * Controls the GPU model from inside the guest. Every function takes the GPU's index (0, 1, ...)
 * and returns 0 or a negative errno: -ENODEV if there is no such GPU, -EINVAL for a value out of
 * range. The caller must be root. Settings outlive the caller, a stream, a GT reset and the driver.
 */
#ifndef SELFTESTS_VM_CONTROL_H
#define SELFTESTS_VM_CONTROL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi.h"

#define MODEL_NAME_BYTES 32

/* Restores the default rate and table. */
int model_reset(unsigned int gpu);

/* Records a second for the whole GPU, shared evenly among the XeCores. 0 is an idle GPU. */
int model_set_rate(unsigned int gpu, uint32_t records_per_s);

/* Record number seq of each XeCore carries entries[seq % count]. Takes 1 to MODEL_MAX_ENTRIES. */
int model_set_table(unsigned int gpu, const struct model_entry *entries, size_t count);

/*
 * Emits exactly that many more records on each XeCore before it returns. What does not fit is
 * dropped and flagged as an overflow. -ENODATA if the unit is not enabled.
 */
int model_burst(unsigned int gpu, uint32_t records_per_xecore);

/* Flags an overflow on each XeCore, and drops nothing. -ENODATA if the unit is not enabled. */
int model_force_overflow(unsigned int gpu);

/* Totals over all XeCores since the last enable. Produced records include the dropped ones. */
int model_get_produced(unsigned int gpu, uint64_t *records);
int model_get_dropped(unsigned int gpu, uint64_t *records);

int model_get_enabled(unsigned int gpu, bool *enabled);

/* The sampling period that the driver last programmed. It has no effect on the rate. */
int model_get_period(unsigned int gpu, uint32_t *cycles);

/* Such as "0000:00:02.0". */
int model_get_address(unsigned int gpu, char address[MODEL_NAME_BYTES]);

/* Such as "/dev/dri/renderD128". -ENOENT if no driver is bound. */
int model_get_render_node(unsigned int gpu, char path[MODEL_NAME_BYTES]);

#endif
