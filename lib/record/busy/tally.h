/* SPDX-License-Identifier: MIT */
/* What each known client of a GPU has run in the present interval. All zeros is an empty tally. */
#ifndef GPUTAP_RECORD_BUSY_TALLY_H
#define GPUTAP_RECORD_BUSY_TALLY_H

#include "base/map.h"
#include "driver/clients/usage.h"
#include "trace/process.h"

struct tallied_client {
	struct process_info process; /* its PID is 0 if the process is unknown */
	uint64_t total_ticks;
	uint64_t interval_ticks;
	bool is_open; /* the last round found it */
	bool closed_earlier; /* in the interval before this one */
};

struct tally {
	struct map clients; /* from its id to each struct tallied_client */
	uint64_t explained_ticks; /* a running total of the time that is known to be theirs */
	/*
	 * The time that earlier intervals left unexplained since the last search. A client that is
	 * found now may have run for so long before this interval.
	 */
	uint64_t unclaimed_ticks;
	uint64_t highest_id; /* when the interval began */
	struct {
		uint64_t first_ticks, first_ns;
		double ns_per_tick;
	} clock;
};

/* A round gives each open client to tally_add(), which is a client_usage_fn. */
void tally_begin_round(struct tally *tally);
int tally_add(const struct client_usage *usage, void *context);
/* Whether a client has closed in this interval. What it ran last is then in no total of its own. */
bool tally_lost_a_client(const struct tally *tally);
bool tally_has_open_client(const struct tally *tally, const struct process_identity *identity);
uint64_t tally_ticks_to_ns(const struct tally *tally, uint64_t ticks);
void tally_begin_interval(struct tally *tally);
void tally_free(struct tally *tally);

#endif /* GPUTAP_RECORD_BUSY_TALLY_H */
