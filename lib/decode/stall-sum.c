// SPDX-License-Identifier: MIT
/* The loop that adds stall records to their table, in plain C and with AVX2. */
#include "decode/bytes.h"
#include "decode/stall.h"

/* sparse cannot read the intrinsics. */
#if defined(__x86_64__) && !defined(__CHECKER__)
#define WITH_AVX2
#include <immintrin.h>
/* glibc has a test from 2.34 on. Unlike the compiler's, it heeds GLIBC_TUNABLES. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif
#ifdef CPU_FEATURE_ACTIVE
#define cpu_has_avx2() CPU_FEATURE_ACTIVE(AVX2)
#else
#define cpu_has_avx2() __builtin_cpu_supports("avx2")
#endif
#endif

/* How many records ahead to prefetch the record itself, and its slot, to hide the cache misses. */
#define RECORDS_AHEAD 48UL
#define SLOTS_AHEAD 16UL
#define LANE_LOW_BYTES 0x00ff00ff00ff00ffULL
/* No layout has more packed bytes, and no load of a record's counts reaches further. */
#define PACKED_COPY_BYTES 24

/* A u16 core number and u16 flags, read as one word. */
#define LOSS_WORD_OFFSET 48
#define LOSS_CORE_MASK 0xffffu
#define LOSS_FLAG (0x100u << 16)

/* Where a layout's counts are: @count bytes, from bit @shift of byte @skip. */
struct counts {
	unsigned int skip, shift, count;
};

/* Adds one record to its slot. Returns whether the slot must be spilled. */
typedef bool (*add_fn)(struct stall_slot *slot, const unsigned char *record, struct counts counts);

static inline struct counts counts_of(const struct stall_layout *layout)
{
	return (struct counts){ layout->ip_bits / 8, layout->ip_bits % 8, layout->counts };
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

/* One size of copy serves all layouts: the next record replaces what was too much. */
static inline void pack_record(struct stall_packing *packing)
{
	__builtin_prefetch(packing->from + RECORDS_AHEAD * GPUTAP_STALL_RECORD_BYTES);
	memcpy(packing->to, packing->from, PACKED_COPY_BYTES);
	packing->from += GPUTAP_STALL_RECORD_BYTES;
	packing->to += packing->packed_bytes;
	packing->records--;
}

/*
 * Adds whole @records; or with a @packing packed ones, and packs one record beside each. The bytes
 * can lie in the ring and be overwritten meanwhile, so an IP that is read early only prefetches.
 */
static inline __attribute__((always_inline)) int sum_with(add_fn add, struct stall_table *table,
							  const unsigned char *record,
							  size_t records,
							  struct stall_packing *packing)
{
	const size_t stride = packing ? table->layout->packed_bytes : GPUTAP_STALL_RECORD_BYTES;
	const bool flags_loss = !packing && table->layout->flags_loss;
	const uint64_t ip_mask = (1ULL << table->layout->ip_bits) - 1;
	const struct counts counts = counts_of(table->layout);
	/* The compiler can keep local copies in registers. */
	struct stall_table copy = *table;
	struct stall_loss loss = table->loss;
	int err = 0;

	for (; records; records--, record += stride) {
		const uint64_t ip = load64(record, 0) & ip_mask;
		struct stall_slot *slot = &copy.slots[stall_table_bucket(&copy, ip)], *found;

		if (!packing)
			__builtin_prefetch(record + RECORDS_AHEAD * stride);
		else if (packing->records)
			pack_record(packing);
		if (records > SLOTS_AHEAD) {
			const uint64_t later_ip = load64(record + SLOTS_AHEAD * stride, 0) &
						  ip_mask;

			__builtin_prefetch(&copy.slots[stall_table_bucket(&copy, later_ip)]);
		}
		slot += slot->ip != ip;
		if (__builtin_expect(slot->ip != ip, 0)) {
			err = stall_table_get_slot(table, ip, &found);
			if (err)
				break;
			slot = found;
			copy = *table;
		}
		if (__builtin_expect(add(slot, record, counts), 0))
			stall_table_spill(table, slot);
		if (flags_loss)
			count_loss(&loss, record);
	}
	table->loss = loss;
	return err;
}

/* The compiler makes a loop for each of the two cases. */
static inline __attribute__((always_inline)) int sum_either(add_fn add, struct stall_table *table,
							    const void *data, size_t records,
							    const struct stall_packing *packing)
{
	struct stall_packing rest;
	int err;

	if (!packing)
		return sum_with(add, table, data, records, NULL);
	rest = *packing;
	err = sum_with(add, table, data, records, &rest);
	stall_pack_records(rest);
	return err;
}

static inline bool add_portable(struct stall_slot *slot, const unsigned char *record,
				struct counts counts)
{
	/*
	 * Up to seven counts fit in a word, whatever the shift. Those that a layout lacks become 0.
	 */
	const uint64_t high = (load64(record + counts.skip + 4, 0) >> counts.shift) &
			      ((1ULL << 8 * (counts.count - 4)) - 1);
	const uint64_t low = (uint32_t)(load64(record + counts.skip, 0) >> counts.shift) |
			     high << 32;

	slot->even += low & LANE_LOW_BYTES;
	slot->odd += (low >> 8) & LANE_LOW_BYTES;
	slot->rest += (uint8_t)(high >> 32) | (uint32_t)(high >> 40) << 16;
	return (slot->even | slot->odd | slot->rest) & STALL_LANE_TOP_BITS;
}

#ifdef WITH_AVX2
/*
 * As add_portable(), on the whole slot at once. Each lane is loaded with the two bytes that its
 * count straddles, and then shifted and masked. The mask leaves the slot's row and IP unchanged.
 */
static inline __attribute__((target("avx2"))) bool add_avx2(struct stall_slot *slot,
							    const unsigned char *record,
							    struct counts counts)
{
	const __m256i pairs = _mm256_setr_epi16(0x100, 0x302, 0x504, 0x706, 0x201, 0x403, 0x605,
						0x807, 0x908, 0xa09, 0, 0, 0, 0, 0, 0);
	const __m256i mask = _mm256_setr_epi64x(LANE_LOW_BYTES, LANE_LOW_BYTES,
						counts.count > 9 ? 0xff00ff : 0xff, 0);
	__m256i lanes =
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(record + counts.skip)));

	lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(lanes, pairs),
				  _mm256_set1_epi32(counts.shift));
	lanes = _mm256_add_epi16(lanes & mask, _mm256_load_si256((void *)slot));
	_mm256_store_si256((void *)slot, lanes);
	return !_mm256_testz_si256(lanes, _mm256_setr_epi64x(STALL_LANE_TOP_BITS,
							     STALL_LANE_TOP_BITS, 0x80008000, 0));
}

static __attribute__((target("avx2"))) int sum_avx2(struct stall_table *table, const void *data,
						    size_t records,
						    const struct stall_packing *packing)
{
	return sum_either(add_avx2, table, data, records, packing);
}
#endif

static int sum(struct stall_table *table, const void *data, size_t records,
	       const struct stall_packing *packing)
{
#ifdef WITH_AVX2
	if (cpu_has_avx2())
		return sum_avx2(table, data, records, packing);
#endif
	return sum_either(add_portable, table, data, records, packing);
}

int stall_sum_records(struct stall_table *table, const void *data, size_t records)
{
	return sum(table, data, records, NULL);
}

int stall_sum_packed(struct stall_table *table, const void *packed, size_t records,
		     struct stall_packing packing)
{
	return sum(table, packed, records, &packing);
}

size_t stall_packed_size(const struct stall_layout *layout, size_t records)
{
	return records * layout->packed_bytes + PACKED_COPY_BYTES;
}

void stall_pack_records(struct stall_packing packing)
{
	while (packing.records)
		pack_record(&packing);
}

void stall_total_records(const struct stall_layout *layout, const void *data, size_t records,
			 uint64_t *count)
{
	const struct counts counts = counts_of(layout);
	const unsigned char *record = data;
	struct stall_slot lanes = {};

	for (; records; records--, record += GPUTAP_STALL_RECORD_BYTES) {
		__builtin_prefetch(record + RECORDS_AHEAD * GPUTAP_STALL_RECORD_BYTES);
		if (add_portable(&lanes, record, counts) || records == 1) {
			stall_add_lanes(layout, &lanes, count);
			lanes = (struct stall_slot){};
		}
	}
}
