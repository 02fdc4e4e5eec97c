/* SPDX-License-Identifier: MIT */
/* The formats of OA reports. */
#ifndef GPUTAP_DECODE_OA_H
#define GPUTAP_DECODE_OA_H

#include <gputap.h>

#define OA_MAX_RUNS 12

/* The kinds of counter in a report, in the order that they have in struct gputap_oa_deltas. */
enum oa_bank {
	OA_BANK_TIME,
	OA_BANK_CLOCK,
	OA_BANK_A,
	OA_BANK_B,
	OA_BANK_C,
	OA_BANK_PEC,
	OA_BANKS,
};

/* A run is a series of counters of one width that are adjacent in a report and in the deltas. */
struct oa_run {
	enum oa_bank bank;
	uint8_t count;
	uint8_t bits; /* 32, 40 or 64 */
	uint16_t offset;
	uint16_t top_offset; /* of the top bytes of 40-bit counters, which lie apart */
};

struct oa_layout {
	const char *name;
	uint32_t bytes;
	/* In the order of the deltas, ended by a count of 0. */
	struct oa_run runs[OA_MAX_RUNS];
};

/* NULL for an unknown format. */
const struct oa_layout *oa_layout_get(enum gputap_oa_format format);
/* Where counter @index of @bank is in the deltas, or -1 if the format lacks it. */
int oa_delta_index(const struct oa_layout *layout, enum oa_bank bank, uint64_t index);

#endif /* GPUTAP_DECODE_OA_H */
