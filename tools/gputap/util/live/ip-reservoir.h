/* SPDX-License-Identifier: MIT */
/*
 * The sums for each IP of an interval, in fixed memory and time. They come from all its stall records
 * while those are few, and else from a random choice in which each has the same chance.
 */
#ifndef GPUTAP_IP_RESERVOIR_H
#define GPUTAP_IP_RESERVOIR_H

#include <gputap.h>

struct stall_record {
	unsigned char bytes[GPUTAP_STALL_RECORD_BYTES];
};

/* All zeros is an empty one. */
struct ip_reservoir {
	struct stall_record *records;
	size_t count;
	size_t staged; /* they lie after the others */
	unsigned int halvings; /* a record is kept with a chance of 2^-halvings */
	uint64_t skip; /* the records before the next that is kept */
	unsigned short random[3];
};

/* A staged batch that is not committed is dropped. */
void ip_reservoir_stage(struct ip_reservoir *reservoir, const struct stall_record *records,
			uint64_t count);
void ip_reservoir_commit(struct ip_reservoir *reservoir);
/* Moves its records into new *@sums, to destroy even after an error. Fails with the library's message. */
int ip_reservoir_take(struct ip_reservoir *reservoir, enum gputap_layout layout,
		      struct gputap_sums **sums);
void ip_reservoir_free(struct ip_reservoir *reservoir);

#endif /* GPUTAP_IP_RESERVOIR_H */
