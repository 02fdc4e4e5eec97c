// SPDX-License-Identifier: MIT
/*
 * The EU stall unit: a ring of records for each XeCore. The driver learns of records only by
 * reading a register, so the unit needs no timer. It writes those that are due before each access.
 */
#include <string.h>

#include "model.h"

#define BASE 0xe520
#define BASE_ENABLE BIT(1)
#define BASE_ADDRESS (~63U)
#define REPORT 0xe528 /* the write pointer, for each XeCore */
#define REPORT_OVERFLOW BIT(1)
#define REPORT1 0xe52c /* the read pointer, for each XeCore */
#define CONTROL 0xe53c
#define CONTROL_PERIOD 7
#define PERIOD_UNIT_CYCLES 251

/* A pointer counts records over two laps, which tells a full ring from an empty one. */
#define POINTER_MASK (2 * MODEL_XECORE_RECORDS - 1)
#define POINTER_SHIFT 2

/*
 * How long a launch waits for room in a ring: long, as the guest may be short of CPU time, but less
 * than the 5 s after which xe ends a job.
 */
#define READER_TIMEOUT_NS (3 * NS_PER_S)

static struct {
	uint32_t base, control;
	struct xecore {
		uint32_t write, read;
		bool overflow;
	} xecores[MODEL_MAX_XECORES];
	uint64_t full_since_ns; /* when a launch first found no room; 0 again after a read */
} regs;

#define MAX_SAMPLE_BYTES (16 + MODEL_XE3P_SHIFT_BYTES)

static uint8_t samples[MODEL_MAX_ENTRIES][MAX_SAMPLE_BYTES];
static size_t nr_samples;
static uint32_t rate, default_rate = MODEL_DEFAULT_RATE;
static bool hides_resets, omits_signatures;

static uint64_t next_seq; /* the XeCores keep in step */
static uint64_t dropped;
static uint64_t last_ns;
static uint64_t carry; /* of nanoseconds times the rate, short of one more record each */

static void put_byte(uint8_t *sample, unsigned int first_bit, uint8_t value)
{
	sample[first_bit / 8] |= value << first_bit % 8;
	sample[first_bit / 8 + 1] |= value >> (8 - first_bit % 8);
}

/* The IP, then eight bits for each count, with active last. */
static void encode(uint8_t *sample, const struct model_entry *entry)
{
	unsigned int bit = platform->is_xe3p ? MODEL_XE3P_IP_BITS : MODEL_IP_BITS;
	uint64_t ip = entry->ip & ((1ULL << bit) - 1);
	int i;

	memset(sample, 0, MAX_SAMPLE_BYTES);
	memcpy(sample, &ip, sizeof(ip));
	for (i = MODEL_TDR; i <= MODEL_INST_FETCH; i++, bit += 8)
		put_byte(sample, bit, entry->counts[i]);
	put_byte(sample, bit, entry->counts[MODEL_ACTIVE]);
}

void stall_set_table(const struct model_entry *entries, size_t count)
{
	for (nr_samples = 0; nr_samples < count; nr_samples++)
		encode(samples[nr_samples], &entries[nr_samples]);
}

void stall_set_rate(uint32_t records_per_s)
{
	rate = records_per_s;
}

void stall_set_default_rate(uint32_t records_per_s)
{
	default_rate = records_per_s;
}

void stall_set_defaults(void)
{
	struct model_entry entry = { .counts = { 10, 1, 2, 3, 4, 5, 6, 7, 8, 9 } };

	for (nr_samples = 0; nr_samples < MODEL_DEFAULT_ENTRIES; nr_samples++) {
		entry.ip = MODEL_DEFAULT_IP(nr_samples);
		encode(samples[nr_samples], &entry);
	}
	rate = default_rate;
	hides_resets = false;
	omits_signatures = false;
}

void stall_hide_resets(void)
{
	hides_resets = true;
}

void stall_omit_signatures(void)
{
	omits_signatures = true;
}

static uint32_t count_unread(const struct xecore *ring)
{
	return (ring->write - ring->read) & POINTER_MASK;
}

static bool is_full(const struct xecore *ring)
{
	return count_unread(ring) >= MODEL_XECORE_RECORDS;
}

/* Returns false, and flags an overflow, if the ring is full. */
static bool write_record(unsigned int xecore, uint64_t seq, const uint8_t *sample)
{
	struct xecore *ring = &regs.xecores[xecore];
	uint64_t slot = xecore * MODEL_XECORE_RECORDS + ring->write % MODEL_XECORE_RECORDS;
	struct model_record *record;

	if (is_full(ring)) {
		ring->overflow = true;
		return false;
	}
	record = memory_translate(GGTT, (regs.base & BASE_ADDRESS) + slot * sizeof(*record));
	if (record) {
		*record = (struct model_record){ .seq = seq, .xecore = xecore, .gpu = gpu_index };
		if (omits_signatures)
			memset(record, 0, sizeof(*record));
		if (platform->is_xe3p)
			memmove((uint8_t *)record + MODEL_XE3P_SHIFT_BYTES, record,
				sizeof(*record) - MODEL_XE3P_SHIFT_BYTES);
		memcpy(record, sample,
		       platform->is_xe3p ? MAX_SAMPLE_BYTES : sizeof(record->sample));
	}
	ring->write = (ring->write + 1) & POINTER_MASK;
	return true;
}

static void fill_ring(unsigned int xecore, uint64_t records)
{
	uint64_t seq, end = next_seq + records;

	for (seq = next_seq; seq < end; seq++)
		if (!write_record(xecore, seq, samples[seq % nr_samples]))
			break;
	dropped += end - seq;
}

void stall_emit(uint64_t records_per_xecore)
{
	unsigned int xecore;

	if (!(regs.base & BASE_ENABLE))
		return;
	for (xecore = 0; xecore < platform->xecores; xecore++)
		fill_ring(xecore, records_per_xecore);
	next_seq += records_per_xecore;
}

/* One record on each XeCore. Returns how many of them were written. */
unsigned int stall_emit_sample(const struct model_entry *entry)
{
	uint8_t sample[sizeof(samples[0])];
	unsigned int xecore, written = 0;

	if (!(regs.base & BASE_ENABLE))
		return 0;
	encode(sample, entry);
	for (xecore = 0; xecore < platform->xecores; xecore++)
		written += write_record(xecore, next_seq, sample);
	dropped += platform->xecores - written;
	next_seq++;
	return written;
}

/*
 * Unlike the hardware, a launch waits while a ring is full, so that a slow guest loses nothing.
 * Once the reader has let the time-out pass, launches overflow at once, until it reads again.
 */
bool stall_awaits_reader(void)
{
	unsigned int xecore;
	bool full = false;

	for (xecore = 0; xecore < platform->xecores; xecore++)
		full |= is_full(&regs.xecores[xecore]);
	if (!full || !(regs.base & BASE_ENABLE))
		return false;
	if (!regs.full_since_ns)
		regs.full_since_ns = now_ns();
	return now_ns() - regs.full_since_ns < READER_TIMEOUT_NS;
}

/* On one XeCore. The driver polls them in turn, and could take flags on several for two overflows. */
void stall_flag_overflow(void)
{
	regs.xecores[0].overflow = true;
}

struct stall_status stall_get_status(void)
{
	uint32_t unread = 0;
	unsigned int xecore;

	for (xecore = 0; xecore < platform->xecores; xecore++)
		unread += count_unread(&regs.xecores[xecore]);
	return (struct stall_status){
		.unread = unread,
		.produced = next_seq * platform->xecores,
		.dropped = dropped,
		.rate = rate,
		.period_cycles = (regs.control & CONTROL_PERIOD) * PERIOD_UNIT_CYCLES,
		.enabled = regs.base & BASE_ENABLE,
	};
}

static bool stall_advance(void)
{
	uint64_t now = now_ns();
	unsigned __int128 due = (unsigned __int128)(now - last_ns) * rate + carry;

	last_ns = now;
	carry = due % (NS_PER_S * platform->xecores);
	stall_emit(due / (NS_PER_S * platform->xecores));
	return false;
}

static bool stall_read(uint32_t reg, uint32_t *value)
{
	const struct xecore *ring = &regs.xecores[steered_xecore() % MODEL_MAX_XECORES];

	switch (reg) {
	case BASE:
		/* xe reads this register only to see whether a reset has cleared it. */
		*value = hides_resets ? regs.base | BASE_ADDRESS : regs.base;
		return true;
	case CONTROL:
		*value = regs.control;
		return true;
	case REPORT:
		*value = ring->write << POINTER_SHIFT | (ring->overflow ? REPORT_OVERFLOW : 0);
		return true;
	case REPORT1:
		*value = ring->read << POINTER_SHIFT;
		return true;
	default:
		return false;
	}
}

static void xecore_write(struct xecore *ring, uint32_t reg, uint32_t value)
{
	if (reg == REPORT1) {
		ring->read = masked_write(ring->read << POINTER_SHIFT, value) >> POINTER_SHIFT;
		regs.full_since_ns = 0;
	} else if (!(masked_write(REPORT_OVERFLOW, value) & REPORT_OVERFLOW)) {
		ring->overflow = false;
	}
}

static bool stall_write(uint32_t reg, uint32_t value)
{
	unsigned int xecore;

	switch (reg) {
	case BASE:
		if (value & ~regs.base & BASE_ENABLE) {
			next_seq = 0;
			dropped = 0;
		}
		regs.base = value;
		return true;
	case CONTROL:
		regs.control = masked_write(regs.control, value);
		return true;
	case REPORT:
	case REPORT1:
		for (xecore = 0; xecore < platform->xecores; xecore++)
			if (steering_reaches(xecore))
				xecore_write(&regs.xecores[xecore], reg, value);
		return true;
	default:
		return false;
	}
}

static void stall_reset(enum gt gt)
{
	if (gt != MAIN_GT)
		return;
	memset(&regs, 0, sizeof(regs));
}

const struct unit stall_unit = {
	.read = stall_read,
	.write = stall_write,
	.reset = stall_reset,
	.advance = stall_advance,
};
