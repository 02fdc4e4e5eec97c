// SPDX-License-Identifier: MIT
/* Where each format puts its counters, and their differences from one report to the next. */
#include <endian.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "decode/oa.h"

/* The banks of counters begin here even where the format has no clock. */
#define FIRST_BANK_SLOT 2
#define MASK_40_BITS ((1ULL << 40) - 1)

/* clang-format off */
#define SHORT_HEADER { OA_BANK_TIME, 1, 32, 4, 0 }, { OA_BANK_CLOCK, 1, 32, 12, 0 }
#define LONG_HEADER { OA_BANK_TIME, 1, 64, 8, 0 }, { OA_BANK_CLOCK, 1, 64, 24, 0 }
#define A_RUN(first, count, bits) { OA_BANK_A, count, bits, 16 + 4 * (first), 160 + (first) }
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

/* The slot of the run that follows @run, which is at @slot. */
static unsigned int next_slot(const struct oa_run *run, unsigned int slot)
{
	return run[1].bank > OA_BANK_CLOCK ? MAX(slot + run->count, FIRST_BANK_SLOT) : slot + 1;
}

int oa_layout_slot(const struct oa_layout *layout, enum oa_bank bank, uint64_t index)
{
	const struct oa_run *run;
	unsigned int slot = 0;

	for (run = layout->runs; run->count; slot = next_slot(run, slot), run++) {
		if (run->bank != bank)
			continue;
		if (index < run->count)
			return slot + index;
		index -= run->count;
	}
	return -1;
}

static uint32_t load32(const unsigned char *words, size_t index)
{
	uint32_t word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return le32toh(word);
}

static uint64_t load40(const unsigned char *report, const struct oa_run *run, size_t index)
{
	uint64_t top = report[run->top_offset + index];

	return top << 32 | load32(report + run->offset, index);
}

static uint64_t load64(const unsigned char *words, size_t index)
{
	uint64_t word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return le64toh(word);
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

static void add_run(const struct oa_run *run, const unsigned char *from, const unsigned char *to,
		    uint64_t *restrict sums)
{
	const size_t count = run->count, offset = run->offset;
	size_t i;

	switch (run->bits) {
	case 32:
		for (i = 0; i < count; i++)
			sums[i] += load32(to + offset, i) - load32(from + offset, i);
		break;
	case 40:
		for (i = 0; i < count; i++)
			sums[i] += (load40(to, run, i) - load40(from, run, i)) & MASK_40_BITS;
		break;
	default:
		for (i = 0; i < count; i++)
			sums[i] += load64(to + offset, i) - load64(from + offset, i);
	}
}

static void add_pair(const struct oa_layout *layout, const unsigned char *from,
		     const unsigned char *to, struct gputap_oa_deltas *deltas)
{
	const struct oa_run *run;
	unsigned int slot = 0;

	for (run = layout->runs; run->count; slot = next_slot(run, slot), run++)
		add_run(run, from, to, &deltas->delta[slot]);
	deltas->pairs++;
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

	for (at = 0; at < bytes; at += layout->bytes) {
		if (previous)
			add_pair(layout, previous, reports + at, deltas);
		previous = reports + at;
	}
	return 0;
}
