// SPDX-License-Identifier: MIT
/* Keeps a random subset of an interval's stall records, and ranks their IPs. */
#include <string.h>

#include "util/alloc.h"
#include "util/live/ip-reservoir.h"
#include "util/message.h"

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

/* Puts @row among the hot IPs, if it has enough samples. */
static void rank(struct ip_reservoir *reservoir, const struct gputap_stall_row *row)
{
	struct hot_ip ip = { .stalls = *row };
	size_t i;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		ip.samples += row->count[i];
	reservoir->samples += ip.samples;
	for (i = HOT_IP_COUNT; i && reservoir->hot[i - 1].samples < ip.samples; i--)
		if (i < HOT_IP_COUNT)
			reservoir->hot[i] = reservoir->hot[i - 1];
	if (i < HOT_IP_COUNT)
		reservoir->hot[i] = ip;
}

int ip_reservoir_end_interval(struct ip_reservoir *reservoir, enum gputap_layout layout)
{
	const size_t bytes = reservoir->count * sizeof(*reservoir->records);
	const struct gputap_stall_row *rows;
	struct gputap_sums *sums = NULL;
	size_t count, i;
	int err;

	memset(reservoir->hot, 0, sizeof(reservoir->hot));
	reservoir->samples = 0;
	reservoir->count = 0;
	reservoir->halvings = 0;
	reservoir->skip = 0;
	if (!bytes)
		return 0;

	err = gputap_sums_create(layout, &sums);
	if (!err)
		err = gputap_sums_add_records(sums, reservoir->records, bytes);
	if (err) {
		print_error("%s", gputap_last_error());
	} else {
		rows = gputap_sums_rows(sums, &count);
		for (i = 0; i < count; i++)
			rank(reservoir, &rows[i]);
	}
	gputap_sums_destroy(sums);
	return err;
}

void ip_reservoir_free(struct ip_reservoir *reservoir)
{
	free(reservoir->records);
}
