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

/*
 * Restores the default rates and table, empties the ledger, and ends idling, a pause and a pending
 * loss of reports.
 */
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

/* Keeps xe from noticing that a reset has cleared the stall unit, as in Linux 6.15 to 7.0. */
int model_hide_resets(unsigned int gpu);

/* Leaves the model's signature out of the records, so that they repeat as those of a tight loop do. */
int model_omit_signatures(unsigned int gpu);

/* Totals over all XeCores since the last enable. Produced records include the dropped ones. */
int model_get_produced(unsigned int gpu, uint64_t *records);
int model_get_dropped(unsigned int gpu, uint64_t *records);

/* A line of the ledger: an instruction that launches have given samples since the last reset. */
struct model_sampled {
	uint32_t kernel; /* from 0, in order of first launch; kernels differ in start or in code */
	uint32_t start; /* of the kernel, from the instruction base */
	uint32_t offset; /* from that start */
	uint64_t samples; /* all ten counts of all records that were written, not dropped */
};

/* In order of kernel and offset. @process may be MODEL_ALL_PROCESSES. The caller frees the lines. */
int model_get_sampled(unsigned int gpu, uint32_t process, struct model_sampled **lines,
		      size_t *count);
/* Makes a launch take so much of its engine's time for each record of an XeCore. */
int model_set_pace(unsigned int gpu, uint32_t ns);
int model_set_duration(unsigned int gpu, uint32_t ns);

int model_get_enabled(unsigned int gpu, bool *enabled);

/* The records that wait in the rings of all XeCores. */
int model_get_unread(unsigned int gpu, uint32_t *records);
/* The sampling period that the driver last programmed. It has no effect on the rate. */
int model_get_period(unsigned int gpu, uint32_t *cycles);

/* Makes the other model_oa_*() functions act on that unit. A reset returns to the main one. */
int model_oa_choose_unit(unsigned int gpu, enum model_oa_unit unit);

/* The counter rises by that much for each tick of the timestamp, from its present value. */
int model_oa_set_rate(unsigned int gpu, uint32_t counter, uint32_t per_tick);

/* While the GPU idles, all counters and the GPU clock stand still. Reports go on. */
int model_oa_set_idle(unsigned int gpu, bool idle);

/* While the unit is paused, it makes no reports and flags nothing. The counters go on. */
int model_oa_set_paused(unsigned int gpu, bool paused);

/*
 * Loses the next reports, 1 or more, and flags REPORT_LOST once, with the last of them. Returns at
 * once, before they are due. -ENODATA if the unit is not enabled.
 */
int model_oa_drop(unsigned int gpu, uint32_t reports);

/*
 * Likewise, but flags BUFFER_OVERFLOW. As when the unit laps its reader, the lost reports are the
 * oldest unread ones, so the gap is where read() reports the flag. i915 then restarts the unit,
 * which loses more.
 */
int model_oa_overflow(unsigned int gpu, uint32_t reports);

/* Since the last enable, lost ones included. A driver holds the newest report back. */
int model_oa_get_produced(unsigned int gpu, uint64_t *reports);

int model_oa_get_enabled(unsigned int gpu, bool *enabled);

/* What the driver last programmed. The period is 2 << exponent ticks. */
int model_oa_get_exponent(unsigned int gpu, uint32_t *exponent);

/*
 * The timestamp of the engines and the OA unit. It has 64 bits under xe and 36 under i915,
 * whose reports carry the low 32. Setting it leaves the counters and the GPU clock alone, so do it
 * before a stream opens, unless the stream should see a jump.
 */
int model_get_timestamp(unsigned int gpu, uint64_t *ticks);
int model_set_timestamp(unsigned int gpu, uint64_t ticks);

/* Sets the timestamp to reach 2^bits in that many milliseconds. Takes 32 to 63 bits. */
int model_wrap_timestamp(unsigned int gpu, unsigned int bits, uint32_t ms);

int model_get_kind(unsigned int gpu, enum model_kind *kind);
int model_get_xecores(unsigned int gpu, uint32_t *xecores);

/* Finds the first GPU of a platform, such as "bmg". */
int model_find(const char *platform, unsigned int *gpu);

/* Such as "0000:00:02.0". */
int model_get_address(unsigned int gpu, char address[MODEL_NAME_BYTES]);

/* Such as "/dev/dri/renderD128". -ENOENT if no driver is bound. */
int model_get_render_node(unsigned int gpu, char path[MODEL_NAME_BYTES]);

#endif
