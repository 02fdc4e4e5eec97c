// SPDX-License-Identifier: MIT
/* Keeps a random subset of an interval's stall records, and sums them by IP. */
#include "util/alloc.h"
#include "util/live/ip-reservoir.h"

#define CAPACITY 16384

/* Drops each record with a chance of one half, and keeps later ones half as often. */
static void halve(struct ip_reservoir *reservoir)
{
	size_t kept = 0, i;

	for (i = 0; i < reservoir->count; i++)
		if (jrand48(reservoir->random) < 0)
			reservoir->records[kept++] = reservoir->records[i];
	reservoir->count = kept;
	reservoir->halvings++;
}

/* The stride is random, because a fixed one could always hit the same instructions of a loop. */
static uint64_t next_stride(struct ip_reservoir *reservoir)
{
	return 1 +
	       (uint64_t)(erand48(reservoir->random) * (double)((2ULL << reservoir->halvings) - 1));
}

void ip_reservoir_stage(struct ip_reservoir *reservoir, const struct stall_record *records,
			uint64_t count)
{
	uint64_t at;

	if (!reservoir->records)
		reservoir->records = xalloc(calloc(CAPACITY, sizeof(*records)));
	/* Make room for twice the expected number of kept records, since that number is random. */
	while (reservoir->count + (reservoir->halvings ? 2 * count >> reservoir->halvings : count) >
	       CAPACITY)
		halve(reservoir);

	reservoir->staged = 0;
	for (at = reservoir->skip; at < count; at += next_stride(reservoir))
		if (reservoir->count + reservoir->staged < CAPACITY)
			reservoir->records[reservoir->count + reservoir->staged++] = records[at];
	reservoir->skip = at - count;
}

void ip_reservoir_commit(struct ip_reservoir *reservoir)
{
	reservoir->count += reservoir->staged;
	reservoir->staged = 0;
}

int ip_reservoir_take(struct ip_reservoir *reservoir, enum gputap_layout layout,
		      struct gputap_sums **sums)
{
	const size_t bytes = reservoir->count * sizeof(*reservoir->records);
	int err;

	reservoir->count = 0;
	reservoir->halvings = 0;
	reservoir->skip = 0;
	err = gputap_sums_create(layout, sums);
	if (err || !bytes)
		return err;
	return gputap_sums_add_records(*sums, reservoir->records, bytes);
}

void ip_reservoir_free(struct ip_reservoir *reservoir)
{
	free(reservoir->records);
}
