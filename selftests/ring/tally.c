// SPDX-License-Identifier: MIT
#include <string.h>

#include "tally.h"

#define HASH_PRIME 0x100000001b3ULL

static bool is_genuine(unsigned int unit, const struct model_record *record)
{
	uint32_t ip;

	memcpy(&ip, record->sample, sizeof(ip));
	ip &= (1U << MODEL_IP_BITS) - 1;
	return record->gpu == unit && record->xecore < driver->cores &&
	       ip == MODEL_DEFAULT_IP(record->seq % MODEL_DEFAULT_ENTRIES);
}

static void add_record(struct tally *tally, unsigned int unit, const struct model_record *record)
{
	uint64_t *next;

	tally->records++;
	if (!is_genuine(unit, record)) {
		tally->bad++;
		return;
	}
	next = &tally->next[record->xecore];
	if (record->seq < *next) {
		tally->bad++;
		tally->out_of_order++;
		return;
	}
	if (!*next)
		tally->skipped_at_first += record->seq;
	tally->gaps += record->seq - *next;
	*next = record->seq + 1;
}

void tally_add(struct tally *tally, unsigned int unit, const void *data, size_t bytes)
{
	const struct model_record *records = data;
	uint64_t word;
	size_t i;

	for (i = 0; i < bytes / sizeof(*records); i++)
		add_record(tally, unit, &records[i]);
	for (i = 0; i < bytes; i += sizeof(word)) {
		memcpy(&word, data + i, sizeof(word));
		tally->hash = (tally->hash ^ word) * HASH_PRIME + 1;
	}
}
