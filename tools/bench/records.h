/* SPDX-License-Identifier: MIT */
#ifndef BENCH_RECORDS_H
#define BENCH_RECORDS_H

#include <gputap.h>

#include "measure.h"

#define RECORD_WORDS (GPUTAP_STALL_RECORD_BYTES / sizeof(uint64_t))

enum spread {
	UNIFORM, /* leaves the sums no locality to gain from */
	SKEWED, /* half of the records have the hottest sixteenth of the IPs */
	CLUSTERED, /* 256 records at a time stay within 64 neighbours, as in a loop */
	SPREADS
};

/* Makes noise into stall records with just @ips IPs, which first come once each, out of order. */
void choose_ips(struct buffer *buffer, enum gputap_layout layout, size_t ips, enum spread spread);
unsigned int ip_bits_of(enum gputap_layout layout);

#endif
