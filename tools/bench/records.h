/* SPDX-License-Identifier: MIT */
/* Synthetic stall records for the benchmarks. */
#ifndef BENCH_RECORDS_H
#define BENCH_RECORDS_H

#include <gputap.h>

#include "measure.h"

#define RECORD_WORDS (GPUTAP_STALL_RECORD_BYTES / sizeof(uint64_t))

enum spread {
	UNIFORM, /* all IPs are equally likely, which is the worst case for the caches */
	SKEWED, /* half of the records have the hottest sixteenth of the IPs */
	CLUSTERED, /* 256 records at a time stay within 64 neighbours, as in a loop */
	SCATTERED, /* uniform, but the IPs lie at random in 256 times their room, so they collide */
	SPREADS
};

/* Turns random bytes into stall records with exactly @ips distinct IPs. Each IP occurs early on. */
void fill_with_ips(struct buffer *buffer, enum gputap_layout layout, size_t ips,
		   enum spread spread);
unsigned int ip_bits_of(enum gputap_layout layout);

#endif
