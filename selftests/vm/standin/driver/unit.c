// SPDX-License-Identifier: GPL-2.0
/* The sampling hardware. It needs no timer: it writes the records that are due when looked at. */
#include <linux/math64.h>
#include <linux/vmalloc.h>

#include "standin.h"

#define IP_BITS 29
#define IPS 64
#define FIRST_IP 0x1000

/* From the lowest byte: active 10, then other 2 to sync 8. inst_fetch follows them. */
#define LOW_COUNTS 0x080706050403020aULL
#define INST_FETCH 9ULL

struct record {
	u64 sample[2];
	u64 seq;
	u32 xecore;
	u32 tile;
	u8 zero[32];
};

static_assert(sizeof(struct record) == RECORD_BYTES);

int unit_init(struct unit *unit, u32 xecore_bytes)
{
	u8 *buffer = vmalloc_array(STANDIN_XECORES, xecore_bytes);
	size_t i;

	if (!buffer)
		return -ENOMEM;
	unit->xecore_bytes = xecore_bytes;
	for (i = 0; i < STANDIN_XECORES; i++)
		unit->xecores[i].buffer = buffer + i * xecore_bytes;
	return 0;
}

void unit_free(struct unit *unit)
{
	vfree(unit->xecores[0].buffer);
}

static void fill_xecore(struct tile *tile, u32 index, u64 records)
{
	struct xecore *xecore = &tile->unit->xecores[index];
	u32 bytes = tile->unit->xecore_bytes;
	u64 fit = min(records, (bytes - (xecore->written - xecore->read)) / RECORD_BYTES);
	u64 seq;

	for (seq = tile->next_seq; seq < tile->next_seq + fit; seq++) {
		struct record *record = (void *)xecore->buffer + (xecore->written & (bytes - 1));

		*record = (struct record){ .seq = seq, .xecore = index, .tile = tile->index };
		record->sample[0] = LOW_COUNTS << IP_BITS | (FIRST_IP + 2 * (seq % IPS));
		record->sample[1] = INST_FETCH << IP_BITS | LOW_COUNTS >> (64 - IP_BITS);
		xecore->written += RECORD_BYTES;
	}
	if (fit < records) {
		xecore->overflow = true;
		tile->dropped += records - fit;
	}
}

/* The tile must have a unit. */
void unit_emit(struct tile *tile, u64 records_per_xecore)
{
	u32 i;

	for (i = 0; i < STANDIN_XECORES; i++)
		fill_xecore(tile, i, records_per_xecore);
	tile->next_seq += records_per_xecore;
}

/*
 * An engine reset sets the write pointers to 0, and the firmware turns the unit on again. Pointers
 * count over two laps of the buffer. The driver notices the jump only in the first: in the second,
 * it takes the rest of the buffer for new records.
 */
void unit_reset_engine(struct unit *unit)
{
	const u64 two_laps = 2 * unit->xecore_bytes;
	struct xecore *xecore;

	for (xecore = unit->xecores; xecore < unit->xecores + STANDIN_XECORES; xecore++) {
		if (!(xecore->read & unit->xecore_bytes))
			xecore->read = round_down(xecore->read, two_laps);
		xecore->seen = xecore->read;
		xecore->written = round_up(xecore->read, two_laps);
	}
}

/* Catches up with the clock. */
void unit_advance(struct tile *tile)
{
	const u64 divisor = (u64)NSEC_PER_SEC * STANDIN_XECORES;
	struct unit *unit = tile->unit;
	u64 now = ktime_get_ns(), ns, whole;

	if (!unit || !unit->enabled)
		return;
	/* In two parts, since the product can pass 64 bits. */
	whole = div64_u64_rem(now - unit->last_ns, divisor, &ns) * tile->rate;
	unit->last_ns = now;
	unit_emit(tile,
		  whole + div64_u64_rem(ns * tile->rate + unit->carry, divisor, &unit->carry));
}
