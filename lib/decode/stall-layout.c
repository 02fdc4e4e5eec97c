// SPDX-License-Identifier: MIT
/* Where each generation of hardware puts the fields of a stall record. */
#include "base/util.h"
#include "decode/stall.h"

#define COMMON_COUNTS                                                                   \
	GPUTAP_STALL_OTHER, GPUTAP_STALL_CONTROL, GPUTAP_STALL_PIPE, GPUTAP_STALL_SEND, \
		GPUTAP_STALL_DIST, GPUTAP_STALL_SBID, GPUTAP_STALL_SYNC, GPUTAP_STALL_INST_FETCH

static const struct stall_layout layouts[] = {
	[GPUTAP_LAYOUT_PVC] = { "pvc", 29, 9, { GPUTAP_STALL_ACTIVE, COMMON_COUNTS }, 16, true },
	[GPUTAP_LAYOUT_XE2] = { "xe2",
				29,
				10,
				{ GPUTAP_STALL_TDR, COMMON_COUNTS, GPUTAP_STALL_ACTIVE },
				16,
				false },
	[GPUTAP_LAYOUT_XE3P] = { "xe3p",
				 61,
				 10,
				 { GPUTAP_STALL_TDR, COMMON_COUNTS, GPUTAP_STALL_ACTIVE },
				 24,
				 false },
};

const struct stall_layout *stall_layout_get(unsigned int layout)
{
	return layout < ARRAY_SIZE(layouts) && layouts[layout].name ? &layouts[layout] : NULL;
}
