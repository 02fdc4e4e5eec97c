// SPDX-License-Identifier: MIT
#include <string.h>

#include "util/alloc.h"
#include "util/excerpt.h"
#include "util/message.h"

#define ROOM 16384

static void halve(struct excerpt *excerpt)
{
	size_t kept = 0, i;

	for (i = 0; i < excerpt->count; i++)
		if (jrand48(excerpt->random) < 0)
			excerpt->records[kept++] = excerpt->records[i];
	excerpt->count = kept;
	excerpt->halvings++;
}

/* A fixed stride would keep meeting the same instructions of a loop. */
static uint64_t next_stride(struct excerpt *excerpt)
{
	return 1 + (uint64_t)(erand48(excerpt->random) * (double)((2ULL << excerpt->halvings) - 1));
}

void excerpt_stage(struct excerpt *excerpt, const struct excerpt_record *records, uint64_t count)
{
	uint64_t at;

	if (!excerpt->records)
		excerpt->records = xalloc(calloc(ROOM, sizeof(*records)));
	/* Twice the expected number leaves room for chance. */
	while (excerpt->count + (excerpt->halvings ? 2 * count >> excerpt->halvings : count) > ROOM)
		halve(excerpt);

	excerpt->staged = 0;
	for (at = excerpt->skip; at < count; at += next_stride(excerpt))
		if (excerpt->count + excerpt->staged < ROOM)
			excerpt->records[excerpt->count + excerpt->staged++] = records[at];
	excerpt->skip = at - count;
}

void excerpt_commit(struct excerpt *excerpt)
{
	excerpt->count += excerpt->staged;
	excerpt->staged = 0;
}

static void rank(struct excerpt *excerpt, const struct gputap_stall_row *row)
{
	struct hot_ip ip = { .stalls = *row };
	size_t i;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		ip.samples += row->count[i];
	excerpt->samples += ip.samples;
	for (i = EXCERPT_HOT_IPS; i && excerpt->hot[i - 1].samples < ip.samples; i--)
		if (i < EXCERPT_HOT_IPS)
			excerpt->hot[i] = excerpt->hot[i - 1];
	if (i < EXCERPT_HOT_IPS)
		excerpt->hot[i] = ip;
}

int excerpt_end(struct excerpt *excerpt, enum gputap_layout layout)
{
	const size_t bytes = excerpt->count * sizeof(*excerpt->records);
	const struct gputap_stall_row *rows;
	struct gputap_sums *sums = NULL;
	size_t count, i;
	int err;

	memset(excerpt->hot, 0, sizeof(excerpt->hot));
	excerpt->samples = 0;
	excerpt->count = 0;
	excerpt->halvings = 0;
	excerpt->skip = 0;
	if (!bytes)
		return 0;

	err = gputap_sums_create(layout, &sums) ?:
		      gputap_sums_add_records(sums, excerpt->records, bytes);
	if (err) {
		print_error("%s", gputap_last_error());
	} else {
		rows = gputap_sums_rows(sums, &count);
		for (i = 0; i < count; i++)
			rank(excerpt, &rows[i]);
	}
	gputap_sums_destroy(sums);
	return err;
}

void excerpt_free(struct excerpt *excerpt)
{
	free(excerpt->records);
}
