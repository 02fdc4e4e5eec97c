// SPDX-License-Identifier: MIT
#include <string.h>

#include "pvc.h"

#define DRIVER "/sys/bus/pci/drivers/i915/"

/* The record that the stand-in should give, from Ponte Vecchio's layout and the default table. */
static struct model_record expected_record(unsigned int tile, uint16_t core, uint64_t seq)
{
	/* Active, other, control, pipe, send, dist, sbid, sync and inst_fetch. */
	static const uint8_t counts[] = { 10, 2, 3, 4, 5, 6, 7, 8, 9 };
	struct model_record record = { .seq = seq, .xecore = core, .gpu = tile };
	__uint128_t bits = 0;

	memcpy(&bits, counts, sizeof(counts));
	bits = bits << MODEL_IP_BITS | MODEL_DEFAULT_IP(seq % MODEL_DEFAULT_ENTRIES);
	memcpy(record.sample, &bits, sizeof(bits));
	memcpy((char *)&record + STANDIN_RECORD_CORE_OFFSET, &core, sizeof(core));
	return record;
}

static void tally_record(struct tally *tally, unsigned int tile, const char *bytes)
{
	struct model_record record, expected;
	uint16_t flags;

	memcpy(&record, bytes, sizeof(record));
	memcpy(&flags, bytes + STANDIN_RECORD_FLAGS_OFFSET, sizeof(flags));
	flags &= STANDIN_FLAG_OVERFLOW;
	expected = expected_record(tile, record.xecore, record.seq);
	memcpy((char *)&expected + STANDIN_RECORD_FLAGS_OFFSET, &flags, sizeof(flags));

	tally->records++;
	tally->on_tile[tile]++;
	tally->flagged += !!flags;
	if (record.xecore >= CORES || record.seq < tally->next[tile][record.xecore] ||
	    memcmp(&record, &expected, sizeof(record))) {
		tally->bad++;
		return;
	}
	tally->gaps += record.seq - tally->next[tile][record.xecore];
	tally->next[tile][record.xecore] = record.seq + 1;
}

void tally_records(struct tally *tally, unsigned int tile, const void *data, size_t bytes)
{
	size_t done;

	tally->bad += bytes % RECORD != 0;
	for (done = 0; done + RECORD <= bytes; done += RECORD)
		tally_record(tally, tile, (const char *)data + done);
}

void tally_chunks(struct tally *tally, const void *data, size_t bytes)
{
	const char *at = data, *end = at + bytes;
	uint32_t header[4];

	while (end - at >= (ptrdiff_t)HEADER) {
		memcpy(header, at, HEADER);
		if (header[0] != CHUNK_MAGIC || header[1] > end - at - HEADER ||
		    header[2] >= TILES || header[3])
			break;
		tally_records(tally, header[2], at + HEADER, header[1]);
		at += HEADER + header[1];
	}
	tally->bad += at != end;
}

void pvc_idle(void)
{
	unsigned int tile;

	must(standin_reset());
	for (tile = 0; tile < TILES; tile++)
		must(standin_set_rate(tile, 0));
}

void pvc_unbind(void)
{
	must(write_text(DRIVER "unbind", STANDIN_ADDRESS));
}

void pvc_restore(void)
{
	if (access(DRIVER STANDIN_ADDRESS, F_OK))
		must(write_text(DRIVER "bind", STANDIN_ADDRESS));
	must(standin_reset());
}

static unsigned int tiles_where(int (*get)(unsigned int tile, bool *flag))
{
	unsigned int tile, mask = 0;
	bool flag;

	for (tile = 0; tile < TILES; tile++) {
		must(get(tile, &flag));
		mask |= (unsigned int)flag << tile;
	}
	return mask;
}

unsigned int pvc_open_tiles(void)
{
	return tiles_where(standin_get_open);
}

unsigned int pvc_enabled_tiles(void)
{
	return tiles_where(standin_get_enabled);
}

uint64_t pvc_calls(unsigned int tile, enum standin_call call)
{
	uint64_t calls;

	must(standin_get_calls(tile, call, &calls));
	return calls;
}

uint32_t pvc_period(unsigned int tile)
{
	uint32_t cycles;

	must(standin_get_period(tile, &cycles));
	return cycles;
}
