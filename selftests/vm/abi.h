/* SPDX-License-Identifier: MIT */
/* What the GPU model and the tests in the guest agree on: the record, and the control registers. */
#ifndef SELFTESTS_VM_ABI_H
#define SELFTESTS_VM_ABI_H

#include <stdint.h>

#define MODEL_XECORES 8
#define MODEL_XECORE_RECORDS 8192 /* what the hardware ring of one XeCore holds */
#define MODEL_RECORD_BYTES 64
#define MODEL_IP_BITS 29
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
	uint32_t ip;
	uint8_t counts[MODEL_COUNTS];
	uint8_t reserved[2];
};

/* An Xe2 stall record. The model signs it in bytes that the hardware leaves unused. */
struct model_record {
	uint8_t sample[16]; /* the IP and counts of table entry seq % entries */
	uint64_t seq; /* for each XeCore, from 0 at each enable; a dropped record uses one up */
	uint32_t xecore;
	uint32_t gpu;
	uint8_t zero[32];
};

_Static_assert(sizeof(struct model_record) == MODEL_RECORD_BYTES, "record size");
_Static_assert(sizeof(struct model_entry) == 16, "an entry is four control words");

/* PCI configuration space: write a register's number to INDEX, then read or write DATA. */
#define MODEL_CONFIG_INDEX 0xf0
#define MODEL_CONFIG_DATA 0xf4

enum model_control {
	MODEL_CTL_RESET = 1, /* write: default rate and table */
	MODEL_CTL_RATE, /* read, write */
	MODEL_CTL_BURST, /* write: records for each XeCore */
	MODEL_CTL_OVERFLOW, /* write: flag an overflow on each XeCore */
	MODEL_CTL_TABLE_BEGIN, /* write: start a new table */
	MODEL_CTL_TABLE_DATA, /* write: the next word of an array of struct model_entry */
	MODEL_CTL_TABLE_COMMIT, /* write: use the new table */
	MODEL_CTL_PRODUCED, /* read: the low half; latches the high half */
	MODEL_CTL_DROPPED, /* read: likewise */
	MODEL_CTL_HIGH, /* read: the latched half */
	MODEL_CTL_ENABLED, /* read */
	MODEL_CTL_PERIOD, /* read: in GPU cycles */
};

#endif
