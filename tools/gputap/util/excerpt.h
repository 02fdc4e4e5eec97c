/* SPDX-License-Identifier: MIT */
/*
 * The hottest IPs of an interval, in fixed memory and time. They come from all its stall records
 * while those are few, and else from a random choice in which each has the same chance.
 */
#ifndef GPUTAP_EXCERPT_H
#define GPUTAP_EXCERPT_H

#include <gputap.h>

#define EXCERPT_HOT_IPS 10

struct excerpt_record {
	unsigned char bytes[GPUTAP_STALL_RECORD_BYTES];
};

struct hot_ip {
	struct gputap_stall_row stalls;
	uint64_t samples;
};

/* Zero it. */
struct excerpt {
	struct excerpt_record *records;
	size_t count;
	size_t staged; /* they lie after the others */
	unsigned int halvings; /* a record is kept with a chance of 2^-halvings */
	uint64_t skip; /* the records before the next that is kept */
	unsigned short random[3];

	/* Of the latest interval that has ended. */
	uint64_t samples;
	struct hot_ip hot[EXCERPT_HOT_IPS]; /* by falling samples, and then with none */
};

/* A staged batch that is not committed is dropped. */
void excerpt_stage(struct excerpt *excerpt, const struct excerpt_record *records, uint64_t count);
void excerpt_commit(struct excerpt *excerpt);
/* End the interval. A negative errno has printed its cause. */
int excerpt_end(struct excerpt *excerpt, enum gputap_layout layout);
void excerpt_free(struct excerpt *excerpt);

#endif /* GPUTAP_EXCERPT_H */
