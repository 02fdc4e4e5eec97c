// SPDX-License-Identifier: MIT
/* Seeded random reports of each format, against a decoder that goes byte by byte. */
#include <gputap.h>

#include "common/harness.h"

#define REPORTS 900

struct place {
	unsigned int offset, bytes,
		top; /* with a top byte, it has 40 bits; with no bytes, it is absent */
};

static struct place place_in_short(enum gputap_oa_format format, unsigned int slot)
{
	const bool later = format == GPUTAP_OA_A24U40_A14U32_B8_C8;
	const unsigned int a = slot - 2, count = later ? 38 : 36;
	const bool wide = later ? (a >= 4 && a < 24) || (a >= 28 && a < 32) : a < 32;

	if (slot < 2)
		return (struct place){ 4 + 8 * slot, 4, 0 };
	if (a >= count)
		return (struct place){ 192 + 4 * (a - count), a - count < 16 ? 4 : 0, 0 };
	return (struct place){ a == 37 ? 184 : 16 + 4 * a, 4, wide ? 160 + a : 0 };
}

static struct place place_of(enum gputap_oa_format format, unsigned int slot)
{
	if (format == GPUTAP_OA_A45_B8_C8)
		return (struct place){ slot ? 4 + 4 * slot : 4, slot != 1 && slot < 63 ? 4 : 0, 0 };
	if (format != GPUTAP_OA_PEC64U64 && format != GPUTAP_OA_MPEC8U32_B8_C8)
		return place_in_short(format, slot);
	if (slot < 2)
		return (struct place){ 8 + 16 * slot, 8, 0 };
	if (format == GPUTAP_OA_PEC64U64)
		return (struct place){ 16 + 8 * slot, slot < 66 ? 8 : 0, 0 };
	return (struct place){ 24 + 4 * slot, slot < 26 ? 4 : 0, 0 };
}

/* Subtracts byte by byte, with a borrow. */
static uint64_t subtract(const unsigned char *from, const unsigned char *to, struct place place)
{
	uint64_t difference = 0;
	unsigned int i;
	int borrow = 0;

	for (i = 0; i < place.bytes + !!place.top; i++) {
		unsigned int at = i < place.bytes ? place.offset + i : place.top;
		int digit = to[at] - from[at] - borrow;

		borrow = digit < 0;
		difference |= (uint64_t)(digit & 0xff) << 8 * i;
	}
	return difference;
}

TEST(deltas_equal_those_of_a_bytewise_decoder_however_the_data_is_cut)
{
	static const size_t sizes[] = { 0, 256, 256, 256, 128, 576 };
	static unsigned char data[REPORTS * GPUTAP_OA_MAX_REPORT_BYTES + 1];
	const unsigned char *reports = data + 1;
	enum gputap_oa_format format;
	size_t i, slot, count;

	/*
	 * After pure noise, bytes mostly repeat: then a top byte or a whole counter stands still.
	 */
	srandom(4);
	for (i = 0; i < sizeof(data); i++)
		data[i] = i < sizeof(data) / 8 || random() % 8 == 0 ? random() : 0x80;

	for (format = 1; format < ARRAY_SIZE(sizes); format++) {
		struct gputap_oa_deltas deltas = {};
		const size_t bytes = sizes[format];

		ASSERT_EQ(bytes, gputap_oa_report_bytes(format));
		for (i = 0; i < REPORTS; i += count) {
			const size_t most = random() % 4 ? 9 : 200;

			count = 1 + random() % (REPORTS - i < most ? REPORTS - i : most);
			ASSERT_EQ(0,
				  gputap_oa_accumulate(format, i ? reports + (i - 1) * bytes : NULL,
						       reports + i * bytes, count * bytes,
						       &deltas));
		}
		EXPECT_EQ(-EINVAL,
			  gputap_oa_accumulate(format, NULL, reports, 2 * bytes + 1, &deltas));
		EXPECT_EQ(REPORTS - 1, deltas.pairs);
		for (slot = 0; slot < GPUTAP_OA_DELTAS; slot++) {
			uint64_t sum = 0;

			for (i = 1; i < REPORTS; i++)
				sum += subtract(reports + (i - 1) * bytes, reports + i * bytes,
						place_of(format, slot));
			EXPECT_EQ(sum, deltas.delta[slot]);
		}
	}
}

TEST_HARNESS_MAIN
