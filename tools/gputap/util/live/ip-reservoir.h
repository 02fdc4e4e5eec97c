/* SPDX-License-Identifier: MIT */
/*
 * The hottest IPs of an interval, in fixed memory and time. They come from all its stall records
 * while those are few, and else from a random choice in which each has the same chance.
 */
#ifndef GPUTAP_IP_RESERVOIR_H
#define GPUTAP_IP_RESERVOIR_H

#include <gputap.h>

#define HOT_IP_COUNT 10

struct stall_record {
	unsigned char bytes[GPUTAP_STALL_RECORD_BYTES];
};

struct hot_ip {
	struct gputap_stall_row stalls;
	uint64_t samples;
};

/* All zeros is an empty one. */
struct ip_reservoir {
	struct stall_record *records;
	size_t count;
	size_t staged; /* they lie after the others */
	unsigned int halvings; /* a record is kept with a chance of 2^-halvings */
	uint64_t skip; /* the records before the next that is kept */
	unsigned short random[3];

	/* Of the latest interval that has ended. */
	uint64_t samples;
	struct hot_ip hot[HOT_IP_COUNT]; /* the hottest first; unused ones have no samples */
};

/* A staged batch that is not committed is dropped. */
void ip_reservoir_stage(struct ip_reservoir *reservoir, const struct stall_record *records,
			uint64_t count);
void ip_reservoir_commit(struct ip_reservoir *reservoir);
/* Fills in `samples` and `hot`, and empties it. A negative errno has printed its cause. */
int ip_reservoir_end_interval(struct ip_reservoir *reservoir, enum gputap_layout layout);
void ip_reservoir_free(struct ip_reservoir *reservoir);

#endif /* GPUTAP_IP_RESERVOIR_H */
