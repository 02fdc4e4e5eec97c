// SPDX-License-Identifier: MIT
/* Calculates values from a streamer's tile chunks, and counts the loss that their records flag. */
#include "common/harness.h"
#include "pvc.h"

READER_FIXTURE(tiles)

#define IPS MODEL_DEFAULT_ENTRIES
#define METRICS ((size_t)10)

/* After the IP: active, control, pipe, send, dist, sbid, sync, inst_fetch and other. */
static const uint64_t counts[METRICS - 1] = { 10, 3, 4, 5, 6, 7, 8, 9, 2 };

static union gputap_value values[METRICS * TILES * IPS];
static size_t tile_counts[TILES];
static uint64_t overflows;

/* Several reads, one after another. */
static char joined[MIB];
static size_t joined_bytes;

static void append(const void *data, size_t bytes)
{
	must(bytes <= sizeof(joined) - joined_bytes ? 0 : -ENOSPC);
	memcpy(joined + joined_bytes, data, bytes);
	joined_bytes += bytes;
}

static void join_reads(struct reader *reader, uint32_t max_reports)
{
	while (must(reader_read(reader, max_reports, sizeof(reader_data))))
		append(reader_data, reader->bytes);
}

/* Returns the number of values, or the error. */
static int calculate(const struct reader *reader, size_t bytes)
{
	const struct gputap_calculate_opts opts = {
		.size = sizeof(opts),
		.tiles = TILES,
		.tile_counts = tile_counts,
		.overflows = &overflows,
	};
	size_t count = METRICS * TILES * IPS;

	return gputap_group_calculate(reader->group, &opts, joined, bytes, &count, values) ?:
		       (int)count;
}

/* Whether there is a row for each of the first IPs, with so many records from each XeCore. */
static bool has_rows(const union gputap_value *row, size_t ips, uint64_t records)
{
	size_t ip, i;

	for (ip = 0; ip < ips; ip++, row += METRICS) {
		if (row[0].u64 != MODEL_DEFAULT_IP(ip))
			return false;
		for (i = 1; i < METRICS; i++)
			if (row[i].u64 != counts[i - 1] * records * CORES)
				return false;
	}
	return true;
}

TEST_F(tiles, each_tile_has_its_own_rows)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 3 * IPS, 5);
	join_reads(reader, 7);
	ASSERT_EQ((IPS + 5) * METRICS, calculate(reader, joined_bytes));
	EXPECT_EQ(IPS * METRICS, tile_counts[0]);
	EXPECT_EQ(5 * METRICS, tile_counts[1]);
	EXPECT_TRUE(has_rows(values, IPS, 3));
	EXPECT_TRUE(has_rows(values + IPS * METRICS, 5, 1));
	EXPECT_EQ(0, overflows);
}

TEST_F(tiles, empty_and_repeated_chunks_pass_and_broken_ones_fail)
{
	static const uint32_t broken[][4] = {
		{ CHUNK_MAGIC + 1, RECORD, 1, 0 },
		{ CHUNK_MAGIC, 2 * RECORD, 1, 0 },
		{ CHUNK_MAGIC, -(uint32_t)RECORD, 1, 0 },
		{ CHUNK_MAGIC, RECORD - CHUNK_HEADER, 1, 0 },
		{ CHUNK_MAGIC, RECORD, TILES, 0 },
	};
	const uint32_t empty[] = { CHUNK_MAGIC, 0, 0, 0 };
	struct reader *reader = &self->reader;
	size_t i;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 0, 2);
	append(empty, CHUNK_HEADER);
	join_reads(reader, 1);
	ASSERT_EQ(2 * METRICS, calculate(reader, joined_bytes));
	EXPECT_EQ(0, tile_counts[0]);
	EXPECT_TRUE(has_rows(values, 2, 1));

	EXPECT_EQ(-EINVAL, calculate(reader, joined_bytes - RECORD - 1));
	for (i = 0; i < ARRAY_SIZE(broken); i++) {
		memcpy(joined + joined_bytes - RECORD - CHUNK_HEADER, broken[i], CHUNK_HEADER);
		EXPECT_EQ(-EINVAL, calculate(reader, joined_bytes));
	}
}

TEST_F(tiles, flagged_records_are_summed_and_reported)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	must(standin_force_overflow(1));
	pvc_sample(reader, IPS, 2 * IPS);
	/* The reads cut each XeCore's run of flagged records, which is still one event. */
	join_reads(reader, 50);
	ASSERT_EQ(2 * IPS * CORES, reader->tally.flagged);
	EXPECT_EQ(CORES, reader->info->hardware_overflows);

	ASSERT_EQ(2 * IPS * METRICS, calculate(reader, joined_bytes));
	EXPECT_TRUE(has_rows(values, IPS, 1));
	EXPECT_TRUE(has_rows(values + IPS * METRICS, IPS, 2));
	EXPECT_EQ(CORES, overflows);
}

TEST_F(tiles, each_overflow_counts_once_and_fails_no_read)
{
	struct reader *reader = &self->reader;
	uint64_t round;

	ASSERT_EQ(0, reader_open(reader));
	for (round = 1; round <= 2; round++) {
		pvc_sample(reader, MODEL_XECORE_RECORDS + 10, 1);
		EXPECT_EQ(CAPACITY + CORES, reader_read_all(reader));
		EXPECT_EQ(round * CORES, reader->info->hardware_overflows);
	}
	pvc_sample(reader, 1, 0);
	EXPECT_EQ(CORES, reader_read_all(reader));
	EXPECT_EQ(2 * CORES, reader->info->hardware_overflows);
	EXPECT_EQ(2 * 10 * CORES, reader->tally.gaps);
	EXPECT_EQ(0, reader->tally.bad + reader->info->lost_records);
}

TEST_HARNESS_MAIN
