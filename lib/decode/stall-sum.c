// SPDX-License-Identifier: MIT
/* The loop that adds stall records to their table, in plain C and with AVX2. */
#include "base/util.h"
#include "decode/avx2.h"
#include "decode/bytes.h"
#include "decode/stall.h"

/* How many records ahead to prefetch the record itself, and its slot, to hide the cache misses. */
#define RECORDS_AHEAD 64UL
#define SLOTS_AHEAD 24UL
/* The two values of stall_layout.packed_bytes. */
#define MIN_PACKED_BYTES 16
#define MAX_PACKED_BYTES 24

/* A u16 core number and u16 flags, read as one word. */
#define LOSS_WORD_OFFSET 48
#define LOSS_CORE_MASK 0xffffu
#define LOSS_FLAG (0x100u << 16)

/* Where a layout's counts are among 16 bytes of a record, in a form that suits a vector register. */
struct counts {
	/* For each lane of a slot: which two of those bytes have its count, and the count's mask. */
	uint8_t bytes[16][2];
	uint16_t masks[16];
	unsigned int shift; /* each count begins at this bit of a byte */
};

/* Adds the counts in those @bytes to @slot, @sign times. Returns whether a lane has left its range. */
typedef bool (*add_fn)(struct stall_slot *slot, const unsigned char *bytes,
		       const struct counts *counts, int sign);

enum sum_kind {
	ADD_RECORDS,
	ADD_RECORDS_AND_LOSS,
	ADD_AND_PACK_RECORDS,
	ADD_PACKED,
	SUBTRACT_PACKED,
	ADD_TO_TOTAL,
};

/* The arguments of the functions at the end of this file. */
struct sum_call {
	enum sum_kind kind;
	const struct stall_layout *layout;
	const unsigned char *data;
	size_t records;
	struct stall_table *table;
	unsigned char *packed;
	uint64_t *total;
};

/* Where those 16 bytes begin. The counts after an IP of 61 bits begin in byte 7. */
static inline size_t skip_of(size_t packed_bytes)
{
	return packed_bytes == MIN_PACKED_BYTES ? 0 : 7;
}

static struct counts counts_of(const struct stall_layout *layout)
{
	struct counts counts = { .shift = layout->ip_bits % 8 };
	unsigned int i;

	for (i = 0; i < layout->counts; i++) {
		const unsigned int lane = layout->order[i];

		counts.bytes[lane][0] = layout->ip_bits / 8 - skip_of(layout->packed_bytes) + i;
		counts.bytes[lane][1] = counts.bytes[lane][0] + 1;
		counts.masks[lane] = 0xff;
	}
	return counts;
}

/* The driver flags every record of a core that overflowed, so a run of them is one overflow. */
static inline void count_loss(struct stall_loss *loss, const unsigned char *record)
{
	const uint32_t word = load32(record + LOSS_WORD_OFFSET, 0) & (LOSS_FLAG | LOSS_CORE_MASK);

	loss->overflows += ((word & LOSS_FLAG) != 0) & (word != loss->last);
	loss->last = word;
}

void stall_count_loss(struct stall_loss *loss, const void *data, size_t records)
{
	const unsigned char *record = data;
	struct stall_loss sum = *loss;

	for (; records; records--, record += GPUTAP_STALL_RECORD_BYTES)
		count_loss(&sum, record);
	*loss = sum;
}

/* What the compiler must know as constants, since the loop is bound by its number of instructions. */
struct loop_shape {
	add_fn add;
	size_t stride; /* from one record of the input to the next */
	size_t packed_bytes;
	int sign;
	bool packs, counts_loss;
};

/* The state of that loop. It is a local variable, which the compiler can keep in registers. */
struct loop {
	struct sum_call call;
	struct stall_table table; /* a copy */
	struct counts counts;
	uint64_t ip_mask;
};

/* Prefetches the slot of record @index, and packs the record. */
static ALWAYS_INLINE void fetch(struct loop_shape shape, const struct loop *loop, size_t index)
{
	const unsigned char *record = loop->call.data + index * shape.stride;

	/* The records are read once, so they should not displace the slots from the caches. */
	__builtin_prefetch(record + RECORDS_AHEAD * shape.stride, 0, 0);
	__builtin_prefetch(stall_table_bucket(&loop->table, load64(record, 0) & loop->ip_mask));
	if (shape.packs)
		memcpy(loop->call.packed + index * shape.packed_bytes, record, shape.packed_bytes);
}

/* A record that is packed is added from that copy, since the original may have changed by now. */
static ALWAYS_INLINE int add_record(struct loop_shape shape, struct loop *loop, size_t index,
				    struct stall_loss *loss)
{
	const unsigned char *record = shape.packs ? loop->call.packed + index * shape.packed_bytes :
						    loop->call.data + index * shape.stride;
	const unsigned char *bytes = record + skip_of(shape.packed_bytes);
	const uint64_t ip = load64(record, 0) & loop->ip_mask;
	struct stall_slot *slot = stall_table_bucket(&loop->table, ip), *found;

	slot += slot->ip != ip;
	if (__builtin_expect(slot->ip != ip, 0)) {
		const int err = stall_table_get_slot(loop->call.table, ip, &found);

		if (err)
			return err;
		slot = found;
		loop->table = *loop->call.table;
	}
	if (__builtin_expect(shape.add(slot, bytes, &loop->counts, shape.sign), 0)) {
		if (shape.sign > 0)
			stall_table_spill(loop->call.table, slot);
		else
			stall_table_borrow(loop->call.table, slot);
	}
	if (shape.counts_loss)
		count_loss(loss, record);
	return 0;
}

static ALWAYS_INLINE int sum_by_ip(struct loop_shape shape, const struct sum_call *call)
{
	struct loop loop = { *call, *call->table, counts_of(call->layout),
			     (1ULL << call->layout->ip_bits) - 1 };
	const size_t records = call->records, lead = MIN(records, SLOTS_AHEAD);
	struct stall_loss loss = call->table->loss;
	int err = 0;
	size_t i;

	for (i = 0; i < lead; i++)
		fetch(shape, &loop, i);
	for (i = 0; i < records - lead && !err; i++) {
		fetch(shape, &loop, i + SLOTS_AHEAD);
		err = add_record(shape, &loop, i, &loss);
	}
	for (; i < records && !err; i++)
		err = add_record(shape, &loop, i, &loss);
	call->table->loss = loss;
	return err;
}

static ALWAYS_INLINE void sum_to_total(add_fn add, const struct sum_call *call)
{
	const struct counts counts = counts_of(call->layout);
	const unsigned char *record = call->data + skip_of(call->layout->packed_bytes);
	struct stall_slot sum = {};
	size_t left, i;

	for (left = call->records; left; left--, record += GPUTAP_STALL_RECORD_BYTES) {
		__builtin_prefetch(record + RECORDS_AHEAD * GPUTAP_STALL_RECORD_BYTES);
		if (!add(&sum, record, &counts, 1) && left > 1)
			continue;
		for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
			call->total[i] += sum.lanes[i];
		sum = (struct stall_slot){};
	}
}

/* The compiler makes a loop of its own for each call of sum_by_ip(). */
static ALWAYS_INLINE int sum_by_kind(add_fn add, size_t packed_bytes, const struct sum_call *call)
{
	struct loop_shape shape = { .add = add,
				    .stride = GPUTAP_STALL_RECORD_BYTES,
				    .packed_bytes = packed_bytes,
				    .sign = 1 };

	switch (call->kind) {
	case ADD_RECORDS:
		return sum_by_ip(shape, call);
	case ADD_RECORDS_AND_LOSS:
		shape.counts_loss = true;
		return sum_by_ip(shape, call);
	case ADD_AND_PACK_RECORDS:
		shape.packs = true;
		return sum_by_ip(shape, call);
	case ADD_PACKED:
		shape.stride = packed_bytes;
		return sum_by_ip(shape, call);
	case SUBTRACT_PACKED:
		shape.stride = packed_bytes;
		shape.sign = -1;
		return sum_by_ip(shape, call);
	default:
		sum_to_total(add, call);
		return 0;
	}
}

static ALWAYS_INLINE int sum_with(add_fn add, const struct sum_call *call)
{
	if (call->layout->packed_bytes == MIN_PACKED_BYTES)
		return sum_by_kind(add, MIN_PACKED_BYTES, call);
	return sum_by_kind(add, MAX_PACKED_BYTES, call);
}

static inline bool add_portable(struct stall_slot *slot, const unsigned char *bytes,
				const struct counts *counts, int sign)
{
	unsigned int bits = 0, i;

#pragma GCC unroll 16
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		const int pair = load16(bytes + counts->bytes[i][0], 0);

		slot->lanes[i] += sign * (pair >> counts->shift & counts->masks[i]);
		bits |= slot->lanes[i];
	}
	slot->row &= ~STALL_IDLE;
	return bits >= STALL_LANE_LIMIT;
}

#ifdef WITH_AVX2
/* As add_portable(), on the whole slot at once. The masks leave its row and IP unchanged. */
static inline FOR_AVX2 bool add_avx2(struct stall_slot *slot, const unsigned char *bytes,
				     const struct counts *counts, int sign)
{
	const short top = (short)STALL_LANE_LIMIT;
	const __m256i top_bits = _mm256_setr_epi16(top, top, top, top, top, top, top, top, top, top,
						   0, 0, 0, 0, 0, 0);
	const __m256i idle_bit = _mm256_setr_epi32(0, 0, 0, 0, 0, STALL_IDLE, 0, 0);
	__m256i change = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bytes));
	__m256i lanes = _mm256_loadu_si256((void *)slot);

	change = _mm256_shuffle_epi8(change, _mm256_loadu_si256((const void *)counts->bytes));
	change = _mm256_srlv_epi32(change, _mm256_set1_epi32((int)counts->shift));
	change &= _mm256_loadu_si256((const void *)counts->masks);
	lanes = sign > 0 ? _mm256_add_epi16(lanes, change) : _mm256_sub_epi16(lanes, change);
	_mm256_storeu_si256((void *)slot, lanes & ~idle_bit);
	return !_mm256_testz_si256(lanes, top_bits);
}

static FOR_AVX2 int sum_avx2(const struct sum_call *call)
{
	return sum_with(add_avx2, call);
}
#endif

static int sum(const struct sum_call *call)
{
#ifdef WITH_AVX2
	if (cpu_has_avx2())
		return sum_avx2(call);
#endif
	return sum_with(add_portable, call);
}

int stall_sum_records(struct stall_table *table, const void *data, size_t records, void *packed)
{
	struct sum_call call = { ADD_RECORDS, table->layout,  data,
				 records,     .table = table, .packed = packed };

	if (packed)
		call.kind = ADD_AND_PACK_RECORDS;
	else if (table->layout->flags_loss)
		call.kind = ADD_RECORDS_AND_LOSS;
	return sum(&call);
}

int stall_sum_packed(struct stall_table *table, const void *packed, size_t records)
{
	return sum(
		&(struct sum_call){ ADD_PACKED, table->layout, packed, records, .table = table });
}

/* This cannot fail, since the table has all the IPs. */
void stall_subtract_packed(struct stall_table *table, const void *packed, size_t records)
{
	table->has_subtracted = true;
	sum(&(struct sum_call){ SUBTRACT_PACKED, table->layout, packed, records, .table = table });
}

void stall_total_records(const struct stall_layout *layout, const void *data, size_t records,
			 uint64_t *count)
{
	sum(&(struct sum_call){ ADD_TO_TOTAL, layout, data, records, .total = count });
}
