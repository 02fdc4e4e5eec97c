// SPDX-License-Identifier: MIT
/* gputap_streamer_read_data(): its size query, its limits and its errors. */
#include "common/harness.h"
#include "common/reader.h"

#define PAINT 'Z'
#define PAINTED_BYTES (64 * RECORD)

READER_FIXTURE(reading)

static size_t size_for(struct reader *reader, uint32_t max_reports)
{
	size_t size = 0;

	return gputap_streamer_read_data(reader->s, max_reports, &size, NULL) ? SIZE_MAX : size;
}

/* Reads into a buffer filled with a pattern, and expects that many records and no other change. */
static void expect_read(struct __test_metadata *_metadata, struct reader *reader,
			uint32_t max_reports, size_t room, int result)
{
	const size_t bytes = result > 0 ? result * RECORD : 0;
	size_t changed = 0, i;

	memset(reader_data, PAINT, PAINTED_BYTES);
	EXPECT_EQ(result, reader_read(reader, max_reports, room));
	EXPECT_EQ(bytes, reader->bytes);
	for (i = bytes; i < PAINTED_BYTES; i++)
		changed += reader_data[i] != PAINT;
	EXPECT_EQ(0, changed);
}

TEST_F(reading, size_query_consumes_nothing)
{
	struct reader *reader = &self->reader;
	int round;

	ASSERT_EQ(0, reader_open(reader));
	/* With 0, 16 and 32 records waiting. */
	for (round = 0; round < 3; round++) {
		if (round)
			reader_sample(reader, 2);
		EXPECT_EQ(0, size_for(reader, 0));
		EXPECT_EQ(RECORD, size_for(reader, 1));
		EXPECT_EQ(1000 * RECORD, size_for(reader, 1000));
		EXPECT_EQ(CAPACITY * RECORD, size_for(reader, CAPACITY));
		EXPECT_EQ(CAPACITY * RECORD, size_for(reader, CAPACITY + 1));
		/* Times the record size, this is 0 in 32 bits. */
		EXPECT_EQ(CAPACITY * RECORD, size_for(reader, 1u << 26));
	}
	reader_drain(reader);
	EXPECT_WHOLE(reader, 4 * CORES);
}

TEST_F(reading, capacity_is_that_of_the_ring_or_the_driver)
{
	struct reader *reader = &self->reader;
	/* The driver may be writing into a buffer's worth of the ring. */
	const size_t bytes = variant->ring ? 16 * MIB - CAPACITY * RECORD : CAPACITY * RECORD;

	reader->opts.ring_bytes = 9 * MIB;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(variant->ring ? 16 * MIB : 0, reader->info->streams[0]->ring_bytes);
	EXPECT_EQ(bytes / RECORD, reader->info->streams[0]->capacity);
	EXPECT_EQ(bytes, size_for(reader, UINT32_MAX - 1));
}

TEST_F(reading, uint32_max_sets_no_limit)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(CAPACITY * RECORD, size_for(reader, UINT32_MAX));
	reader_sample(reader, MODEL_XECORE_RECORDS);
	EXPECT_EQ(CAPACITY, reader_read(reader, UINT32_MAX, CAPACITY * RECORD));

	reader_sample(reader, 2);
	expect_read(_metadata, reader, UINT32_MAX, 5 * RECORD, 5);
	/* A size that would be negative, or nearly 0, in 32 bits. Only what waits is written. */
	expect_read(_metadata, reader, 1, (size_t)1 << 31, 1);
	expect_read(_metadata, reader, UINT32_MAX, SIZE_MAX / 2 + 1 + RECORD, 2 * CORES - 6);
	EXPECT_WHOLE(reader, CAPACITY + 2 * CORES);
}

TEST_F(reading, smaller_limit_wins_and_no_other_byte_changes)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 4);
	expect_read(_metadata, reader, 3, 10 * RECORD, 3);
	expect_read(_metadata, reader, 10, 4 * RECORD, 4);
	expect_read(_metadata, reader, 10, 3 * RECORD - 1, 2);
	expect_read(_metadata, reader, 10, RECORD + 1, 1);
	expect_read(_metadata, reader, 6, 6 * RECORD, 6);
	expect_read(_metadata, reader, 60, 60 * RECORD, 4 * CORES - 16);
	EXPECT_WHOLE(reader, 4 * CORES);
}

TEST_F(reading, buffer_needs_no_alignment)
{
	struct reader *reader = &self->reader;
	size_t size = CORES * RECORD;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 1);
	ASSERT_EQ(CORES, gputap_streamer_read_data(reader->s, CORES, &size, reader_data + 1));
	memmove(reader_data, reader_data + 1, size);
	tally_add(&reader->tally, 0, reader_data, size);
	EXPECT_WHOLE(reader, CORES);
}

/* Short reads fall behind new bursts. With xe's own read(), they would starve the last XeCores. */
TEST_F(reading, records_that_do_not_fit_stay_in_order)
{
	struct reader *reader = &self->reader;
	uint32_t round, core, records = 1;

	ASSERT_EQ(0, reader_open(reader));
	for (round = 0; round < 4; round++) {
		reader_sample(reader, 50);
		for (core = 0; core < CORES; core++, records = records * 5 % 47)
			ASSERT_EQ(records, reader_read(reader, records, sizeof(reader_data)));
	}
	while (reader->tally.records < 150 * CORES)
		ASSERT_EQ(1, reader_read(reader, UINT32_MAX, RECORD));
	for (core = 0; core < CORES; core++)
		EXPECT_EQ(150, reader->tally.next[0][core]);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 200 * CORES);
}

/* The GPU is idle, so a read that blocked would never return. */
TEST_F(reading, read_never_blocks)
{
	struct reader *reader = &self->reader;

	reader->opts.notify_records = 1000;
	ASSERT_EQ(0, reader_open(reader));
	expect_read(_metadata, reader, UINT32_MAX, PAINTED_BYTES, 0);

	/* Nor does it wait for the notification count. */
	must(model_burst(0, 1));
	expect_read(_metadata, reader, 0, PAINTED_BYTES, 0);
	EXPECT_TRUE(eventually(reader_drain(reader) < 0 || reader->tally.records == CORES));

	reader_sample(reader, 1);
	expect_read(_metadata, reader, 0, PAINTED_BYTES, 0);
	expect_read(_metadata, reader, UINT32_MAX, PAINTED_BYTES, CORES);
	expect_read(_metadata, reader, UINT32_MAX, PAINTED_BYTES, 0);
	EXPECT_WHOLE(reader, 2 * CORES);
}

TEST_F(reading, failed_read_consumes_nothing_and_stores_0)
{
	struct reader *reader = &self->reader;
	size_t size = RECORD;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 1);
	expect_read(_metadata, reader, 1, 1, -ENOSPC);
	expect_read(_metadata, reader, 1, RECORD - 1, -ENOSPC);
	EXPECT_MESSAGE("63 bytes");
	expect_read(_metadata, reader, 1, 0, -EINVAL);
	EXPECT_MESSAGE("*size");

	EXPECT_EQ(-EINVAL, gputap_streamer_read_data(reader->s, 1, NULL, reader_data));
	EXPECT_EQ(-EINVAL, gputap_streamer_read_data(reader->s, 1, NULL, NULL));
	EXPECT_EQ(-EINVAL, gputap_streamer_read_data(reader->s, 1, &size, NULL));
	EXPECT_EQ(0, size);
	size = RECORD;
	EXPECT_EQ(-EINVAL, gputap_streamer_read_data(NULL, 1, &size, reader_data));
	EXPECT_EQ(0, size);

	reader_drain(reader);
	EXPECT_WHOLE(reader, CORES);
}

/* From the model's table to values, in the order of the group's metrics. */
TEST_F(reading, streamed_records_sum_to_the_models_table)
{
	static const struct model_entry table[] = {
		{ .ip = 0x1fffffff, .counts = { 255, 1, 2, 3, 4, 5, 6, 7, 8, 9 } },
		{ .ip = 0, .counts = { 10, 11, 12, 13, 14, 15, 16, 17, 18, 19 } },
	};
	static const uint64_t rows[2][11] = {
		{ 0, 10, 11, 13, 14, 15, 16, 17, 18, 19, 12 },
		{ 0x1fffffff, 255, 1, 3, 4, 5, 6, 7, 8, 9, 2 },
	};
	struct reader *reader = &self->reader;
	union gputap_value values[33];
	size_t count = ARRAY_SIZE(values), i;

	must(model_set_table(0, table, ARRAY_SIZE(table)));
	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 200);
	ASSERT_EQ(200 * CORES, reader_read_all(reader));
	ASSERT_EQ(0, gputap_group_calculate(reader->group, NULL, reader_data, reader->bytes, &count,
					    values));
	ASSERT_EQ(22, count);
	for (i = 0; i < count; i++)
		EXPECT_EQ(rows[i / 11][i % 11] * (i % 11 ? 100 * CORES : 1), values[i].u64);
}

TEST_HARNESS_MAIN
