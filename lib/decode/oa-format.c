// SPDX-License-Identifier: MIT
/* Where each format puts its counters, and their differences from one report to the next. */
#include <stdbool.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/avx2.h"
#include "decode/bytes.h"
#include "decode/oa.h"

/* Deltas 0 and 1 are the time and the clock. Counters begin at 2, even if there is no clock. */
#define FIRST_COUNTER_DELTA 2
/* Wraps are counted in 32 bits, for so many reports at a time. */
#define BLOCK_REPORTS (1UL << 20)
#define PREFETCH_BYTES 3072

/* Counters of less than 64 bits lie in this many words at the start of a report, or half as many. */
#define NARROW_WORDS 64
/* Only the first A counters can have 40 bits. Their low words and their top bytes lie apart. */
#define WIDE_COUNTERS 32
#define LOW_WORDS_OFFSET 16
#define TOP_BYTES_OFFSET 160

/* How often each place in a report has wrapped around, whether or not a format has a counter there. */
struct wraps {
	uint32_t of_32_bits[NARROW_WORDS];
	uint32_t of_40_bits[WIDE_COUNTERS];
};

/* clang-format off */
#define SHORT_HEADER { OA_BANK_TIME, 1, 32, 4, 0 }, { OA_BANK_CLOCK, 1, 32, 12, 0 }
#define LONG_HEADER { OA_BANK_TIME, 1, 64, 8, 0 }, { OA_BANK_CLOCK, 1, 64, 24, 0 }
#define A_RUN(first, count, bits) \
	{ OA_BANK_A, count, bits, LOW_WORDS_OFFSET + 4 * (first), TOP_BYTES_OFFSET + (first) }
#define B8_C8(offset) { OA_BANK_B, 8, 32, offset, 0 }, { OA_BANK_C, 8, 32, (offset) + 32, 0 }

static const struct oa_layout layouts[] = {
	[GPUTAP_OA_A45_B8_C8] = { "A45_B8_C8", 256, {
		{ OA_BANK_TIME, 1, 32, 4, 0 }, { OA_BANK_A, 45, 32, 12, 0 }, B8_C8(192),
	} },
	[GPUTAP_OA_A32U40_A4U32_B8_C8] = { "A32u40_A4u32_B8_C8", 256, {
		SHORT_HEADER, A_RUN(0, 32, 40), A_RUN(32, 4, 32), B8_C8(192),
	} },
	/* A36 and A37 take the room of the top bytes that A0 to A3 and A24 to A27 lack. */
	[GPUTAP_OA_A24U40_A14U32_B8_C8] = { "A24u40_A14u32_B8_C8", 256, {
		SHORT_HEADER, A_RUN(0, 4, 32), A_RUN(4, 20, 40), A_RUN(24, 4, 32), A_RUN(28, 4, 40),
		A_RUN(32, 5, 32), { OA_BANK_A, 1, 32, 184, 0 }, B8_C8(192),
	} },
	[GPUTAP_OA_MPEC8U32_B8_C8] = { "MPEC8u32_B8_C8", 128, {
		LONG_HEADER, { OA_BANK_A, 8, 32, 32, 0 }, B8_C8(64),
	} },
	[GPUTAP_OA_PEC64U64] = { "PEC64u64", 576, {
		LONG_HEADER, { OA_BANK_PEC, 64, 64, 32, 0 },
	} },
};
/* clang-format on */

const struct oa_layout *oa_layout_get(enum gputap_oa_format format)
{
	return format < ARRAY_SIZE(layouts) && layouts[format].name ? &layouts[format] : NULL;
}

const char *gputap_oa_format_name(enum gputap_oa_format format)
{
	const struct oa_layout *layout = oa_layout_get(format);

	return layout ? layout->name : NULL;
}

uint32_t gputap_oa_report_bytes(enum gputap_oa_format format)
{
	const struct oa_layout *layout = oa_layout_get(format);

	return layout ? layout->bytes : 0;
}

/* @run begins at index @start of the deltas. Returns the index where the next run begins. */
static unsigned int next_run_start(const struct oa_run *run, unsigned int start)
{
	return run[1].bank > OA_BANK_CLOCK ? MAX(start + run->count, FIRST_COUNTER_DELTA) :
					     start + 1;
}

int oa_delta_index(const struct oa_layout *layout, enum oa_bank bank, uint64_t index)
{
	const struct oa_run *run;
	unsigned int start = 0;

	for (run = layout->runs; run->count; start = next_run_start(run, start), run++) {
		if (run->bank != bank)
			continue;
		if (index < run->count)
			return start + index;
		index -= run->count;
	}
	return -1;
}

static uint64_t load40(const unsigned char *report, const struct oa_run *run, size_t index)
{
	uint64_t top = report[run->top_offset + index];

	return top << 32 | load32(report + run->offset, index);
}

uint64_t gputap_oa_timestamp(enum gputap_oa_format format, const void *report)
{
	const struct oa_layout *layout = oa_layout_get(format);
	const unsigned char *field;

	if (!layout || !report)
		return 0;

	field = (const unsigned char *)report + layout->runs[0].offset;
	return layout->runs[0].bits == 32 ? load32(field, 0) : load64(field, 0);
}

static uint64_t load_counter(const unsigned char *report, const struct oa_run *run, size_t index)
{
	if (run->bits == 40)
		return load40(report, run, index);
	return run->bits == 32 ? load32(report + run->offset, index) :
				 load64(report + run->offset, index);
}

/* The compiler makes each of these loops a few vector instructions. */
static ALWAYS_INLINE void add_wraps(const unsigned char *from, const unsigned char *to,
				    size_t words, struct wraps *restrict wraps)
{
	size_t i;

	for (i = 0; i < words; i++)
		wraps->of_32_bits[i] += load32(to, i) < load32(from, i);
	if (words < NARROW_WORDS)
		return;
	for (i = 0; i < WIDE_COUNTERS; i++) {
		const int borrow = load32(to + LOW_WORDS_OFFSET, i) <
				   load32(from + LOW_WORDS_OFFSET, i);

		wraps->of_40_bits[i] += to[TOP_BYTES_OFFSET + i] - borrow <
					from[TOP_BYTES_OFFSET + i];
	}
}

/* Counts the wraps from the report @from through the @count reports of @bytes at @to. */
static ALWAYS_INLINE struct wraps count_wraps_inline(const unsigned char *from,
						     const unsigned char *to, size_t count,
						     size_t bytes)
{
	struct wraps wraps = {};
	size_t line;

	for (; count--; from = to, to += bytes) {
		for (line = 0; line < bytes; line += CACHE_LINE_BYTES)
			__builtin_prefetch(to + PREFETCH_BYTES + line);
		if (bytes >= sizeof(wraps.of_32_bits))
			add_wraps(from, to, NARROW_WORDS, &wraps);
		else
			add_wraps(from, to, NARROW_WORDS / 2, &wraps);
	}
	return wraps;
}

#ifdef WITH_AVX2
static FOR_AVX2 struct wraps count_wraps_avx2(const unsigned char *from, const unsigned char *to,
					      size_t count, size_t bytes)
{
	return count_wraps_inline(from, to, count, bytes);
}
#endif

static struct wraps count_wraps(const unsigned char *from, const unsigned char *to, size_t count,
				size_t bytes)
{
#ifdef WITH_AVX2
	if (cpu_has_avx2())
		return count_wraps_avx2(from, to, count, bytes);
#endif
	return count_wraps_inline(from, to, count, bytes);
}

static bool has_narrow_counters(const struct oa_layout *layout)
{
	const struct oa_run *run;

	for (run = layout->runs; run->count; run++)
		if (run->bits < 64)
			return true;
	return false;
}

/* What the wraps of counter @index of @run have taken from its value. */
static uint64_t wrapped_amount(const struct wraps *wraps, const struct oa_run *run, size_t index)
{
	if (run->bits == 40)
		return (uint64_t)wraps->of_40_bits[run->top_offset - TOP_BYTES_OFFSET + index]
		       << 40;
	if (run->bits == 32)
		return (uint64_t)wraps->of_32_bits[run->offset / sizeof(uint32_t) + index] << 32;
	return 0;
}

/*
 * The deltas of a counter add up to its last value less its first, plus its range for each wrap.
 * In 64 bits that range is 0, so the reports in between are not even read.
 */
static void add_reports(const struct oa_layout *layout, const unsigned char *from,
			const unsigned char *reports, size_t count, struct gputap_oa_deltas *deltas)
{
	const unsigned char *last = reports + (count - 1) * layout->bytes;
	const struct oa_run *run;
	unsigned int start = 0;
	struct wraps wraps = {};
	size_t i;

	if (has_narrow_counters(layout))
		wraps = count_wraps(from, reports, count, layout->bytes);
	for (run = layout->runs; run->count; start = next_run_start(run, start), run++)
		for (i = 0; i < run->count; i++)
			deltas->delta[start + i] += load_counter(last, run, i) -
						    load_counter(from, run, i) +
						    wrapped_amount(&wraps, run, i);
	deltas->pairs += count;
}

int gputap_oa_accumulate(enum gputap_oa_format format, const void *previous, const void *data,
			 size_t bytes, struct gputap_oa_deltas *deltas)
{
	const struct oa_layout *layout = oa_layout_get(format);
	const unsigned char *reports = data;
	size_t at;

	if (!deltas || (bytes && !data))
		return gputap_fail_null();
	if (!layout)
		return gputap_fail(-EINVAL, "unknown OA format %u", format);
	if (bytes % layout->bytes)
		return gputap_fail(-EINVAL, "%zu bytes are not whole %s reports of %u bytes", bytes,
				   layout->name, layout->bytes);

	at = previous ? 0 : layout->bytes;
	for (previous = previous ?: data; at < bytes; previous = reports + at - layout->bytes) {
		const size_t count = MIN((bytes - at) / layout->bytes, BLOCK_REPORTS);

		add_reports(layout, previous, reports + at, count, deltas);
		at += count * layout->bytes;
	}
	return 0;
}
