/* SPDX-License-Identifier: MIT */
/* What the GPU model and the tests in the guest agree on: the record, and the control registers. */
#ifndef SELFTESTS_VM_ABI_H
#define SELFTESTS_VM_ABI_H

#include <stdbool.h>
#include <stdint.h>

#define MODEL_XECORES 8 /* of Lunar Lake; model_get_xecores() tells those of any GPU */
#define MODEL_MAX_XECORES 20
#define MODEL_XECORE_RECORDS 8192 /* what the hardware ring of one XeCore holds */
#define MODEL_RECORD_BYTES 64
#define MODEL_IP_BITS 29
#define MODEL_XE3P_IP_BITS 61
#define MODEL_MAX_GPUS 8
#define MODEL_FIRST_SLOT 2 /* GPU n is PCI device 0000:00:(2 + n).0 */

#define MODEL_DEFAULT_RATE 80000 /* records a second, from all XeCores together */
#define MODEL_MAX_RATE 100000000
#define MODEL_MAX_ENTRIES 4096

/*
 * The default table. Entry n has the IP MODEL_DEFAULT_IP(n), and the counts tdr 1, other 2,
 * control 3, pipe 4, send 5, dist 6, sbid 7, sync 8, inst_fetch 9 and active 10.
 */
#define MODEL_DEFAULT_ENTRIES 64
#define MODEL_DEFAULT_IP(n) (0x1000 + 2 * (n))

/* The order of the counts in a table entry. In a record, active comes last. */
enum model_count {
	MODEL_ACTIVE,
	MODEL_TDR,
	MODEL_OTHER,
	MODEL_CONTROL,
	MODEL_PIPE,
	MODEL_SEND,
	MODEL_DIST,
	MODEL_SBID,
	MODEL_SYNC,
	MODEL_INST_FETCH,
	MODEL_COUNTS
};

struct model_entry {
	uint64_t ip;
	uint8_t counts[MODEL_COUNTS];
	uint8_t reserved[6];
};

/* An Xe2 stall record. The model signs it in bytes that the hardware leaves unused. */
struct model_record {
	uint8_t sample[16]; /* the IP and counts: of a launch, or of table entry seq % entries */
	uint64_t seq; /* for each XeCore, from 0 at each enable; a dropped record uses one up */
	uint32_t xecore;
	uint32_t gpu;
	uint8_t zero[32];
};

/* An Xe3p sample is longer, so there the signature comes this much later. */
#define MODEL_XE3P_SHIFT_BYTES 8

_Static_assert(sizeof(struct model_record) == MODEL_RECORD_BYTES, "record size");
_Static_assert(sizeof(struct model_entry) == 24, "an entry is six control words");

/*
 * All GPUs have the same clocks. The engines and the OA units share one timestamp, but the OA
 * units of Meteor Lake count each of its ticks twice.
 */
#define MODEL_TIMESTAMP_HZ 19200000
#define MODEL_GPU_HZ 1950000000
#define MODEL_MEDIA_HZ 1200000000 /* the clock of a media GT */

/* The values are the PCI device ids. */
enum model_kind {
	MODEL_LUNAR_LAKE = 0x64a0,
	MODEL_PANTHER_LAKE = 0xb080,
	MODEL_BATTLEMAGE = 0xe20b,
	MODEL_NOVA_LAKE = 0xd750,
	MODEL_TIGER_LAKE = 0x9a49,
	MODEL_METEOR_LAKE = 0x7d55,
	MODEL_PONTE_VECCHIO = 0x0bd5,
};

/* The name that run.sh and gpuctl use. */
static inline const char *model_kind_name(enum model_kind kind)
{
	switch (kind) {
	case MODEL_LUNAR_LAKE:
		return "lnl";
	case MODEL_PANTHER_LAKE:
		return "ptl";
	case MODEL_BATTLEMAGE:
		return "bmg";
	case MODEL_NOVA_LAKE:
		return "nvl";
	case MODEL_TIGER_LAKE:
		return "tgl";
	case MODEL_METEOR_LAKE:
		return "mtl";
	case MODEL_PONTE_VECCHIO:
		return "pvc";
	}
	return "unknown";
}

static inline bool model_kind_has_i915(enum model_kind kind)
{
	return kind == MODEL_TIGER_LAKE || kind == MODEL_METEOR_LAKE;
}

/* All but the first are in a media GT. The driver uses only those that the real GPU has. */
enum model_oa_unit {
	MODEL_OA_MAIN,
	MODEL_OA_SAG, /* for the media GT as a whole; the only one of Meteor Lake */
	MODEL_OA_SCMI0, /* for a slice of media engines */
	MODEL_OA_SCMI1,
	MODEL_OA_UNITS
};

/*
 * OA counters are numbered in the order of the report. By default, counter n of the main unit rises
 * by n + 1 for each tick of the timestamp. Each further unit adds 100 to that.
 */
#define MODEL_OA_COUNTERS 80
#define MODEL_OA_DEFAULT_RATE(n) ((n) + 1)
#define MODEL_OA_UNIT_RATE(unit, n) (100 * (unit) + MODEL_OA_DEFAULT_RATE(n))
#define MODEL_LNL_PEC(n) (n) /* 0 to 63 */
#define MODEL_LNL_B(n) (64 + (n)) /* B and C are in PEC64u64_B8_C8 only */
#define MODEL_LNL_C(n) (72 + (n))
#define MODEL_TGL_A(n) (n) /* 0 to 31 have 40 bits, and 32 to 35 have 32, like B and C */
#define MODEL_TGL_B(n) (36 + (n))
#define MODEL_TGL_C(n) (44 + (n))
#define MODEL_MTL_A(n) (n) /* 4 to 23 and 28 to 31 have 40 bits, and the others up to 37 have 32 */
#define MODEL_MTL_B(n) (38 + (n))
#define MODEL_MTL_C(n) (46 + (n))
#define MODEL_MEDIA_A(n) (n) /* 0 to 7 */
#define MODEL_MEDIA_B(n) (8 + (n))
#define MODEL_MEDIA_C(n) (16 + (n))

/*
 * Each enable sets the counters and the GPU clock to reach 2^40 after this many ticks (100 ms), so
 * every stream that lasts so long sees all fields of 32 and 40 bits wrap.
 */
#define MODEL_OA_WRAP_TICKS (MODEL_TIMESTAMP_HZ / 10)

/*
 * Each command in a user's batch on a render or compute engine also adds to the counters and the
 * GPU clock, once it is done: to the global ones, and to those of its context, which nothing else
 * moves. These reach 2^40 that many commands after a stream has enabled them.
 */
#define MODEL_COMMAND_COUNT(n) ((n) + 1)
#define MODEL_COMMAND_CYCLES 100
#define MODEL_CONTEXT_WRAP_COMMANDS 1000

/*
 * Each word that the guest reads costs a round trip, so the ledger is sent as unsigned LEB128
 * numbers: the number of kernels; then for each kernel its start and its number of instructions,
 * and for each of these its distance from the one before and its samples.
 */
#define MODEL_LEDGER_BITS 7
#define MODEL_LEDGER_MORE (1U << MODEL_LEDGER_BITS)
/* Processes are numbered from 0, in order of first launch. */
#define MODEL_ALL_PROCESSES UINT32_MAX

/* PCI configuration space: write a register's number to INDEX, then read or write DATA. */
#define MODEL_CONFIG_INDEX 0xf0
#define MODEL_CONFIG_DATA 0xf4

enum model_control {
	MODEL_CTL_RESET = 1, /* write: restore all defaults, and empty the ledger */
	MODEL_CTL_RATE, /* read, write */
	MODEL_CTL_BURST, /* write: records for each XeCore */
	MODEL_CTL_OVERFLOW, /* write: flag an overflow on each XeCore */
	MODEL_CTL_TABLE_BEGIN, /* write: start a new table */
	MODEL_CTL_TABLE_DATA, /* write: the next word of an array of struct model_entry */
	MODEL_CTL_TABLE_COMMIT, /* write: use the new table */
	MODEL_CTL_PRODUCED, /* read: the low half; latches the high half */
	MODEL_CTL_DROPPED, /* read: likewise */
	MODEL_CTL_HIGH, /* read: the latched half; write: the high half of the next write */
	MODEL_CTL_ENABLED, /* read */
	MODEL_CTL_UNREAD, /* read: stall records that the driver has yet to take */
	MODEL_CTL_PERIOD, /* read: in GPU cycles */
	MODEL_CTL_TIMESTAMP, /* read, write: the low half */
	MODEL_CTL_OA_RATE, /* write: the high half is the counter */
	MODEL_CTL_OA_IDLE, /* write: 0 or 1 */
	MODEL_CTL_OA_PAUSED, /* write: 0 or 1 */
	MODEL_CTL_OA_DROP, /* write: reports */
	MODEL_CTL_OA_OVERFLOW, /* write: reports */
	MODEL_CTL_OA_PRODUCED, /* read: the low half */
	MODEL_CTL_OA_ENABLED, /* read */
	MODEL_CTL_OA_EXPONENT, /* read */
	MODEL_CTL_KIND, /* read */
	MODEL_CTL_LEDGER, /* write: take a snapshot of that process; read: its next four bytes */
	MODEL_CTL_PACE, /* write: the ns that a launch runs for each record of an XeCore */
	MODEL_CTL_XECORES, /* read */
	MODEL_CTL_OA_UNIT, /* write: the unit that the other OA controls act on */
	MODEL_CTL_HIDE_RESETS, /* write */
	MODEL_CTL_OMIT_SIGNATURES, /* write */
	MODEL_CTL_DURATION, /* write: the ns that a launch takes for each work group */
};

#endif
