// SPDX-License-Identifier: MIT
/* Seeded random records, summed by the library and by a decoder that takes one bit at a time. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/harness.h"
#include "common/oracle.h"

#define SEEDS 48
#define MAX_RECORDS 3000
#define MAX_IPS 1500
/* The inverse of the table's first multiplier. As IPs, its multiples all have the first bucket. */
#define INVERSE 0xf1de83e19937733dULL

LAYOUT_FIXTURE(property)

static unsigned char data[MAX_RECORDS * RECORD];
static struct gputap_stall_row rows[MAX_IPS];
static size_t records, row_count;

static uint64_t random_word(void)
{
	uint64_t high = (uint32_t)mrand48();

	return high << 32 | (uint32_t)mrand48();
}

static size_t random_below(size_t limit)
{
	return random_word() % limit;
}

static void fill_with_noise(unsigned char *bytes, size_t count)
{
	while (count--)
		*bytes++ = lrand48();
}

/* Both ends of the range, then IPs that are neighbours, one bit apart, or unrelated. */
static void choose_ips(const struct oracle *oracle, uint64_t *ips, size_t count)
{
	size_t i;

	ips[0] = 0;
	ips[1] = UINT64_MAX;
	for (i = 2; i < count; i++) {
		uint64_t other = ips[random_below(i)];
		uint64_t kinds[] = { other + 2, other ^ 1ULL << random_below(oracle->ip_bits),
				     random_word() };

		ips[i] = kinds[random_below(ARRAY_SIZE(kinds))];
	}
}

/* Every bit but the IP's is noise. Few IPs give large sums, and many make the table grow. */
static void generate(const struct oracle *oracle, long seed)
{
	size_t ip_count, i;
	uint64_t ips[MAX_IPS];

	srand48(seed);
	ip_count = 2 + random_below(seed % 2 ? 8 : MAX_IPS - 1);
	records = 2 + random_below(seed % 3 ? MAX_RECORDS - 1 : 40);
	choose_ips(oracle, ips, ip_count);
	fill_with_noise(data, records * RECORD);
	for (i = 0; i < records; i++)
		put_bits(data + i * RECORD, 0, oracle->ip_bits,
			 ips[i < 2 ? i : random_below(ip_count)]);
	row_count = oracle_sum(oracle, data, records, rows);
}

#define ASSERT_FOR_SEED(condition)        \
	ASSERT_TRUE(condition)            \
	{                                 \
		TH_LOG("seed %ld", seed); \
	}

TEST_F(property, rows_equal_those_of_a_bit_by_bit_decoder)
{
	long seed;

	for (seed = 0; seed < SEEDS; seed++) {
		generate(variant->oracle, seed);
		ASSERT_EQ(0, rows[0].ip);
		ASSERT_EQ((1ULL << variant->oracle->ip_bits) - 1, rows[row_count - 1].ip);
		ASSERT_FOR_SEED(calculates(variant->oracle, data, records, rows, row_count));
	}
}

TEST_F(property, totals_are_those_of_the_rows)
{
	const enum gputap_layout layout = variant->oracle->layout;
	uint64_t ours[GPUTAP_STALL_SLOTS] = {}, expected[GPUTAP_STALL_SLOTS] = {};
	size_t row, i;
	long seed;

	for (seed = 0; seed < SEEDS; seed++) {
		generate(variant->oracle, seed);
		for (row = 0; row < row_count; row++)
			for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
				expected[i] += rows[row].count[i];
		ASSERT_EQ(0, gputap_stall_accumulate(layout, data, records * RECORD, ours));
		ASSERT_EQ(-EINVAL, gputap_stall_accumulate(layout, data, RECORD + 1, ours));
		ASSERT_EQ(-EINVAL, gputap_stall_accumulate(0, data, RECORD, ours));
		ASSERT_FOR_SEED(!memcmp(ours, expected, sizeof(ours)));
	}
}

TEST_F(property, each_bit_lands_in_its_field_or_nowhere)
{
	unsigned int bit, ones;

	for (ones = 0; ones < 2; ones++) {
		for (bit = 0; bit < 8 * RECORD; bit++) {
			memset(data, ones ? 0xff : 0, RECORD);
			put_bits(data, bit, 1, !ones);
			oracle_sum(variant->oracle, data, 1, rows);
			if (!ones && bit < variant->oracle->ip_bits)
				ASSERT_EQ(1ULL << bit, rows[0].ip);
			ASSERT_TRUE(calculates(variant->oracle, data, 1, rows, 1))
			TH_LOG("bit %u", bit);
		}
	}
}

TEST_F(property, unused_bits_do_not_change_the_sums)
{
	struct gputap_stall_row fields;
	unsigned char *record;
	long seed;

	for (seed = 0; seed < SEEDS; seed++) {
		generate(variant->oracle, seed);
		for (record = data; record < data + records * RECORD; record += RECORD) {
			oracle_sum(variant->oracle, record, 1, &fields);
			fill_with_noise(record, RECORD);
			oracle_encode(variant->oracle, &fields, record);
		}
		ASSERT_FOR_SEED(calculates(variant->oracle, data, records, rows, row_count));
	}
}

/* The data is read-only, and at the first offset it ends where memory does. */
TEST_F(property, any_alignment_gives_the_same_sums)
{
	const size_t room = 1 << 18;
	unsigned char *area = mmap(NULL, 2 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long seed;

	ASSERT_NE(MAP_FAILED, area);
	for (seed = 0; seed < (long)RECORD; seed++) {
		unsigned char *copy;

		generate(variant->oracle, seed);
		copy = area + room - records * RECORD - seed;
		ASSERT_EQ(0, mprotect(area, room, PROT_READ | PROT_WRITE));
		memcpy(copy, data, records * RECORD);
		ASSERT_EQ(0, mprotect(area, room, PROT_READ));
		ASSERT_FOR_SEED(calculates(variant->oracle, copy, records, rows, row_count));
	}
}

TEST_F(property, any_split_into_calls_gives_the_same_sums)
{
	struct gputap_sums *parts[2] = { self->sums };
	size_t at, length, count;
	long seed;

	ASSERT_EQ(0, gputap_sums_create(variant->oracle->layout, &parts[1]));
	for (seed = 0; seed < SEEDS; seed++) {
		generate(variant->oracle, seed);
		gputap_sums_reset(parts[0]);
		gputap_sums_reset(parts[1]);
		for (at = 0; at < records; at += length) {
			struct gputap_sums *part = parts[seed % 4 ? 0 : random_below(2)];

			length = random_below(records - at + 1) % (seed % 5 ? 300 : 3);
			ASSERT_EQ(0, gputap_sums_add_records(part, data + at * RECORD,
							     length * RECORD));
			/* Reading the rows sorts them, which must not disturb later additions. */
			if (!random_below(32))
				gputap_sums_rows(part, &count);
		}
		ASSERT_EQ(0, gputap_sums_merge(parts[0], parts[1]));
		ASSERT_FOR_SEED(sums_equal(parts[0], rows, row_count));
	}
	gputap_sums_destroy(parts[1]);
}

TEST_F(property, any_order_gives_the_same_sums)
{
	unsigned char held[RECORD];
	size_t i, other;
	long seed;

	for (seed = 0; seed < SEEDS; seed++) {
		generate(variant->oracle, seed);
		for (i = 1; i < records; i++) {
			other = random_below(i + 1);
			memcpy(held, data + i * RECORD, RECORD);
			memmove(data + i * RECORD, data + other * RECORD, RECORD);
			memcpy(data + other * RECORD, held, RECORD);
		}
		ASSERT_FOR_SEED(calculates(variant->oracle, data, records, rows, row_count));
	}
}

/* In calls of a million records, so that a narrower sum within one call would show too. */
TEST_F(property, sums_pass_32_bits)
{
	const size_t each = 1 << 20, calls = 17;
	unsigned char *ones = malloc(each * RECORD);
	size_t i;

	ASSERT_NE(NULL, ones);
	memset(ones, 0xff, each * RECORD);
	oracle_sum(variant->oracle, ones, 1, rows);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		rows[0].count[i] *= each * calls;
	ASSERT_LT(UINT32_MAX, rows[0].count[GPUTAP_STALL_ACTIVE]);

	for (i = 0; i < calls; i++)
		ASSERT_EQ(0, gputap_sums_add_records(self->sums, ones, each * RECORD));
	EXPECT_TRUE(sums_equal(self->sums, rows, 1));
	free(ones);
}

/* These differ only in their top bits, so they all collide in a table that goes by the low ones. */
TEST_F(property, ips_with_a_common_stride_stay_apart)
{
	const size_t ips = 1 << 18;
	const unsigned int shift = variant->oracle->ip_bits - 18;
	unsigned char *strided = calloc(2 * ips, RECORD);
	const struct gputap_stall_row *sums;
	size_t i, count;

	ASSERT_NE(NULL, strided);
	for (i = 0; i < 2 * ips; i++) {
		const struct gputap_stall_row row = { i % ips << shift, { i % 256 } };

		oracle_encode(variant->oracle, &row, strided + i * RECORD);
	}
	ASSERT_EQ(0, gputap_sums_add_records(self->sums, strided, 2 * ips * RECORD));
	sums = gputap_sums_rows(self->sums, &count);
	ASSERT_EQ(ips, count);
	for (i = 0; i < ips; i++)
		ASSERT_TRUE(sums[i].ip == i << shift && sums[i].count[0] == 2 * (i % 256));
	free(strided);
}

/* The sums of 2^32 records with every count at 255. Only the last million are added as records. */
TEST_F(property, full_counts_stay_exact_for_2_to_the_32_records)
{
	const size_t each = 1 << 20;
	unsigned char *ones = malloc(each * RECORD);
	struct gputap_sums *part;
	size_t i;

	ASSERT_NE(NULL, ones);
	memset(ones, 0xff, each * RECORD);
	oracle_sum(variant->oracle, ones, 1, rows);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		rows[0].count[i] <<= 32;

	ASSERT_EQ(0, gputap_sums_create(variant->oracle->layout, &part));
	ASSERT_EQ(0, gputap_sums_add_records(part, ones, each * RECORD));
	for (i = 1; i < (1ULL << 32) / each; i++)
		ASSERT_EQ(0, gputap_sums_merge(self->sums, part));
	ASSERT_EQ(0, gputap_sums_add_records(self->sums, ones, each * RECORD));
	EXPECT_TRUE(sums_equal(self->sums, rows, 1));
	gputap_sums_destroy(part);
	free(ones);
}

TEST_F(property, a_merge_that_passes_64_bits_is_refused)
{
	struct gputap_sums *part;

	memset(data, 0xff, RECORD);
	oracle_sum(variant->oracle, data, 1, rows);
	rows[0].count[GPUTAP_STALL_ACTIVE] = UINT64_MAX - 255;
	ASSERT_EQ(0, gputap_sums_add_rows(self->sums, rows, 1));
	ASSERT_EQ(0, gputap_sums_create(variant->oracle->layout, &part));
	ASSERT_EQ(0, gputap_sums_add_records(part, data, RECORD));
	EXPECT_EQ(0, gputap_sums_merge(self->sums, part));
	EXPECT_EQ(-EOVERFLOW, gputap_sums_merge(self->sums, part));
	gputap_sums_destroy(part);
}

/* With the first multiplier alone, this would take 10^11 probes, and time out. */
TEST(ips_that_are_made_to_collide_stay_apart)
{
	const size_t ips = 500000;
	const struct gputap_stall_row *sorted;
	struct gputap_stall_row row = { .count = { 3 } };
	struct gputap_sums *sums;
	size_t i, count;

	ASSERT_EQ(1, INVERSE * 0x9e3779b97f4a7c15);
	ASSERT_EQ(0, gputap_sums_create(GPUTAP_LAYOUT_XE3P, &sums));
	for (i = 0; i < 2 * ips; i++) {
		row.ip = i % ips * INVERSE;
		ASSERT_EQ(0, gputap_sums_add_rows(sums, &row, 1));
	}
	sorted = gputap_sums_rows(sums, &count);
	ASSERT_EQ(ips, count);
	for (i = 0; i < ips; i++)
		ASSERT_TRUE(sorted[i].count[0] == 6 && (!i || sorted[i - 1].ip < sorted[i].ip));
	gputap_sums_destroy(sums);
}

/* Small counts take another path than large ones, and than those that the layout lacks. */
TEST_F(property, rows_add_up_in_every_slot_at_every_size)
{
	const uint64_t sizes[] = { 1, 0x7fff, 0x7fff, 0x7fff, 0x8000, 0xffff, 3 };
	const struct gputap_stall_row *found;
	size_t count, slot, i;
	uint64_t total = 0;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		total += sizes[i];
		for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++) {
			struct gputap_stall_row row = { .ip = slot };

			row.count[slot] = sizes[i];
			ASSERT_EQ(0, gputap_sums_add_rows(self->sums, &row, 1));
		}
	}
	found = gputap_sums_rows(self->sums, &count);
	ASSERT_EQ(GPUTAP_STALL_SLOTS, count);
	for (i = 0; i < count; i++)
		for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++)
			EXPECT_EQ(slot == i ? total : 0, found[i].count[slot]);
}

/* The next multiple of INVERSE that fits a record of Xe3p. */
static uint64_t next_colliding_ip(void)
{
	static uint64_t ip;

	do
		ip += INVERSE;
	while (ip >> 61);
	return ip;
}

/* One batch collides once the table has its full size, so that it changes its hash then. */
TEST(one_ip_beyond_the_limit_is_refused)
{
	uint64_t batch[1024][RECORD / 8] = {}, ip = 0;
	struct gputap_sums *sums;
	struct rusage usage;
	size_t i;

	ASSERT_EQ(0, gputap_sums_create(GPUTAP_LAYOUT_XE3P, &sums));
	while (ip < 16777216) {
		const bool collides = ip == 16777216 / 4 + ARRAY_SIZE(batch);

		for (i = 0; i < ARRAY_SIZE(batch); i++, ip++)
			batch[i][0] = collides ? next_colliding_ip() : ip;
		ASSERT_EQ(0, gputap_sums_add_records(sums, batch, sizeof(batch)));
	}
	EXPECT_EQ(0, gputap_sums_add_records(sums, batch, sizeof(batch)));
	batch[0][0] = ip;
	EXPECT_EQ(-E2BIG, gputap_sums_add_records(sums, batch, RECORD));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "more than 16777216 distinct IPs"));
	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &usage));
	/* The sanitizer keeps freed memory. paths_test.sh runs this without it. */
#ifndef __SANITIZE_ADDRESS__
	EXPECT_GT(1400000000, usage.ru_maxrss * 1024);
#endif
	gputap_sums_destroy(sums);
}

TEST_HARNESS_MAIN
