// SPDX-License-Identifier: MIT
#include <string.h>

#include "tally.h"
#include "vm/standin/abi.h"

#define HASH_PRIME 0x100000001b3ULL
#define WORDS (RECORD / sizeof(uint64_t))
#define DRIVER_WORD (STANDIN_RECORD_CORE_OFFSET / sizeof(uint64_t))
#define OVERFLOW_BIT \
	((uint64_t)STANDIN_FLAG_OVERFLOW << 8 * (STANDIN_RECORD_FLAGS_OFFSET % sizeof(uint64_t)))

union record {
	struct model_record fields;
	uint64_t words[WORDS];
};

/* The default table's counts, lowest byte first: eight, and then the rest. */
static const uint64_t xe2_counts[2] = { 0x0807060504030201, 0x0a09 };
static const uint64_t pvc_counts[2] = { 0x080706050403020a, 0x09 };

static bool is_pvc(void)
{
	return driver->layout == GPUTAP_DESC_LAYOUT_PVC;
}

static bool is_genuine(unsigned int unit, const union record *record)
{
	const uint64_t *counts = is_pvc() ? pvc_counts : xe2_counts;
	uint64_t seq = record->fields.seq, core = record->fields.xecore, wrong = 0;
	uint64_t expected[WORDS] = {
		counts[0] << MODEL_IP_BITS | MODEL_DEFAULT_IP(seq % MODEL_DEFAULT_ENTRIES),
		counts[1] << MODEL_IP_BITS | counts[0] >> (64 - MODEL_IP_BITS),
		seq,
		(uint64_t)unit << 32 | core,
	};
	size_t i;

	if (is_pvc())
		expected[DRIVER_WORD] = core | (record->words[DRIVER_WORD] & OVERFLOW_BIT);
	for (i = 0; i < WORDS; i++)
		wrong |= record->words[i] ^ expected[i];
	return !wrong && core < CORES;
}

static void add_record(struct tally *tally, unsigned int unit, const union record *record)
{
	uint64_t seq = record->fields.seq, *next;
	size_t i;

	tally->records++;
	tally->on_unit[unit]++;
	tally->flagged += !!(record->words[DRIVER_WORD] & OVERFLOW_BIT);
	for (i = 0; i < WORDS; i++)
		tally->hash = (tally->hash ^ record->words[i]) * HASH_PRIME + 1;
	if (!is_genuine(unit, record)) {
		tally->bad++;
		return;
	}

	next = &tally->next[unit][record->fields.xecore];
	if (seq < *next) {
		tally->bad++;
		tally->out_of_order++;
		return;
	}
	if (!*next)
		tally->skipped_at_first += seq;
	tally->gaps += seq - *next;
	*next = seq + 1;
}

void tally_add(struct tally *tally, unsigned int unit, const void *data, size_t bytes)
{
	union record record;
	size_t done;

	tally->bad += bytes % RECORD != 0;
	for (done = 0; done + RECORD <= bytes; done += RECORD) {
		memcpy(&record, data + done, RECORD);
		add_record(tally, unit, &record);
	}
}

void tally_chunks(struct tally *tally, const void *data, size_t bytes)
{
	uint32_t header[4];

	while (bytes >= CHUNK_HEADER) {
		memcpy(header, data, CHUNK_HEADER);
		if (header[0] != CHUNK_MAGIC || header[1] > bytes - CHUNK_HEADER ||
		    header[2] >= UNITS || header[3])
			break;
		tally_add(tally, header[2], data + CHUNK_HEADER, header[1]);
		data += CHUNK_HEADER + header[1];
		bytes -= CHUNK_HEADER + header[1];
	}
	tally->bad += bytes != 0;
}
