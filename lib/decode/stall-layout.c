// SPDX-License-Identifier: MIT
/* Where each generation of hardware puts the fields of a stall record. */
#include <endian.h>
#include <string.h>

#include "base/util.h"
#include "decode/stall.h"

/* A u16 core number and u16 flags, read as one word. */
#define LOSS_WORD_OFFSET 48
#define LOSS_CORE_MASK 0xffffu
#define LOSS_FLAG (0x100u << 16)

#define COMMON_COUNTS                                                                   \
	GPUTAP_STALL_OTHER, GPUTAP_STALL_CONTROL, GPUTAP_STALL_PIPE, GPUTAP_STALL_SEND, \
		GPUTAP_STALL_DIST, GPUTAP_STALL_SBID, GPUTAP_STALL_SYNC, GPUTAP_STALL_INST_FETCH

static const struct stall_layout layouts[] = {
	[GPUTAP_LAYOUT_PVC] = { "pvc", 29, 9, { GPUTAP_STALL_ACTIVE, COMMON_COUNTS }, true },
	[GPUTAP_LAYOUT_XE2] = { "xe2",
				29,
				10,
				{ GPUTAP_STALL_TDR, COMMON_COUNTS, GPUTAP_STALL_ACTIVE },
				false },
	[GPUTAP_LAYOUT_XE3P] = { "xe3p",
				 61,
				 10,
				 { GPUTAP_STALL_TDR, COMMON_COUNTS, GPUTAP_STALL_ACTIVE },
				 false },
};

const struct stall_layout *stall_layout_get(unsigned int layout)
{
	return layout < ARRAY_SIZE(layouts) && layouts[layout].name ? &layouts[layout] : NULL;
}

/* The driver flags every record of a core that overflowed, so a run of them is one overflow. */
void stall_count_loss(struct stall_loss *loss, const void *data, size_t records)
{
	const unsigned char *record = data;
	struct stall_loss sum = *loss;
	uint32_t word;

	for (; records; records--, record += GPUTAP_STALL_RECORD_BYTES) {
		memcpy(&word, record + LOSS_WORD_OFFSET, sizeof(word));
		word = le32toh(word) & (LOSS_FLAG | LOSS_CORE_MASK);
		sum.overflows += ((word & LOSS_FLAG) != 0) & (word != sum.last);
		sum.last = word;
	}
	*loss = sum;
}
