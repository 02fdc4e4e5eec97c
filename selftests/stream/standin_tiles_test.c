// SPDX-License-Identifier: MIT
/* A streamer on two tiles: its settings, its notification and its chunks. */
#include <poll.h>
#include <sys/eventfd.h>

#include "common/harness.h"
#include "pvc.h"

READER_FIXTURE(tiles)

TEST_F(tiles, each_tile_gets_the_same_settings)
{
	struct reader *reader = &self->reader;
	unsigned int tile;

	/* 752 cycles at 1,600 MHz. */
	reader->opts.period_ns = 470;
	reader->opts.notify_records = UINT32_MAX;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(TILES, gputap_device_info(reader->device)->tiles);
	EXPECT_EQ(variant->mode, reader->info->mode);
	EXPECT_EQ(variant->ring ? CAPACITY : 4096, reader->info->notify_records);
	EXPECT_EQ(3, pvc_enabled_tiles());
	ASSERT_EQ(TILES, reader->info->stream_count);
	for (tile = 0; tile < TILES; tile++) {
		const struct gputap_stream_info *stream = reader->info->streams[tile];

		EXPECT_EQ(753, unit_period(tile));
		EXPECT_EQ(753, stream->period_cycles);
		EXPECT_EQ(tile, stream->tile);
		EXPECT_EQ(GPUTAP_LAYOUT_PVC, stream->layout);
		EXPECT_EQ(CAPACITY, stream->capacity);
		EXPECT_STREQ(STANDIN_ADDRESS, stream->device.text);
	}
	EXPECT_NE(0, memcmp(reader->info->streams[0]->uuid, reader->info->streams[1]->uuid, 16));
	EXPECT_TRUE(reader_works(reader));
}

/* Tiles can differ in their XeCores, and a drain that is too small starves the last ones. */
TEST_F(tiles, each_tile_is_asked_for_its_own_cores)
{
	ASSERT_EQ(0, reader_activate(&self->reader));
	EXPECT_LT(0, pvc_calls(0, STANDIN_QUERY_CORES));
	EXPECT_LT(0, pvc_calls(1, STANDIN_QUERY_CORES));
}

TEST_F(tiles, an_inactive_group_or_a_second_open_touches_no_tile)
{
	struct reader *reader = &self->reader;
	struct gputap_streamer *second = NULL;

	ASSERT_EQ(0, reader_activate(reader));
	ASSERT_EQ(0, gputap_device_activate(reader->device, 0, NULL));
	EXPECT_EQ(-EAGAIN, reader_open(reader));
	EXPECT_EQ(0, pvc_calls(0, STANDIN_OPEN) + pvc_calls(1, STANDIN_OPEN));

	ASSERT_EQ(0, gputap_device_activate(reader->device, 1, &reader->group));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(1757, unit_period(1));
	EXPECT_EQ(-EBUSY, gputap_streamer_open(reader->device, reader->group, NULL, &second));
	EXPECT_EQ(TILES, pvc_calls(0, STANDIN_OPEN) + pvc_calls(1, STANDIN_OPEN));
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(tiles, another_handle_joins_each_tile_in_ring_mode_only)
{
	struct reader *reader = &self->reader, other = *reader;

	reader->opts.period_cycles = 502;
	ASSERT_EQ(0, reader_open(reader));
	if (!variant->ring) {
		EXPECT_EQ(-EBUSY, reader_open(&other));
		EXPECT_TRUE(reader_works(reader));
		return;
	}
	ASSERT_EQ(0, reader_open(&other));
	EXPECT_EQ(1, other.info->joined);
	EXPECT_EQ(502, other.info->streams[1]->period_cycles);
	reader_end(reader);
	EXPECT_TRUE(reader_works(&other));
}

TEST_F(tiles, any_one_tile_signals)
{
	struct reader *reader = &self->reader;
	int event = eventfd(0, 0);
	unsigned int tile;
	eventfd_t count;

	reader->opts.notify_records = 2 * CORES;
	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	for (tile = 0; tile < TILES; tile++) {
		/* The count is for a tile, and not for their sum. */
		must(standin_burst(0, 1));
		must(standin_burst(1, 1));
		EXPECT_EQ(0, poll_events(gputap_streamer_fd(reader->s), QUIET_MS));
		EXPECT_EQ(0, gputap_streamer_ready(reader->s));
		EXPECT_EQ(0, poll_events(event, 0));

		must(standin_burst(tile, 1));
		ASSERT_EQ(POLLIN, poll_events(event, WAIT_MS));
		EXPECT_EQ(POLLIN, poll_events(gputap_streamer_fd(reader->s), 0));
		EXPECT_EQ(1, gputap_streamer_ready(reader->s));

		reader_settle(reader);
		ASSERT_EQ(0, eventfd_read(event, &count));
		EXPECT_EQ(3 * CORES, reader_read_all(reader));
		EXPECT_EQ(0, reader_read_all(reader));
		EXPECT_EQ(0, gputap_streamer_ready(reader->s));
	}
}

TEST_F(tiles, each_tile_has_a_header)
{
	const uint32_t first[] = { CHUNK_MAGIC, 3 * CORES * RECORD, 0, 0 };
	const uint32_t second[] = { CHUNK_MAGIC, 5 * CORES * RECORD, 1, 0 };
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 3, 5);
	ASSERT_EQ(8 * CORES, reader_read_all(reader));
	EXPECT_EQ(2 * CHUNK_HEADER + first[1] + second[1], reader->bytes);
	EXPECT_EQ(0, memcmp(first, reader_data, CHUNK_HEADER));
	EXPECT_EQ(0, memcmp(second, reader_data + CHUNK_HEADER + first[1], CHUNK_HEADER));
	EXPECT_EQ(0, reader->tally.bad + reader->tally.gaps);
}

TEST_F(tiles, a_mask_of_one_tile_gives_bare_records)
{
	struct reader *reader = &self->reader, other = *reader;

	reader->opts.tile_mask = 1 << TILES;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	reader->opts.tile_mask = 2;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(2, pvc_open_tiles());
	other.opts.tile_mask = 1;
	ASSERT_EQ(0, reader_open(&other));
	EXPECT_EQ(0, other.info->joined);

	pvc_sample(reader, 0, 2);
	pvc_sample(&other, 1, 0);
	ASSERT_EQ(2 * CORES, reader_read_all(reader));
	EXPECT_EQ(2 * CORES * RECORD, reader->bytes);
	EXPECT_EQ(2 * CORES, reader->tally.on_unit[1]);
	EXPECT_EQ(CORES, reader_read_all(&other));
	EXPECT_EQ(0, reader->tally.bad + other.tally.bad);
}

static size_t size_query(struct reader *reader, uint32_t max_reports)
{
	size_t size = 0;

	must(gputap_streamer_read_data(reader->s, max_reports, &size, NULL));
	return size;
}

TEST_F(tiles, the_size_query_covers_all_tiles)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(RECORD + 32, size_query(reader, 1));
	EXPECT_EQ((CAPACITY + 1) * RECORD + 32, size_query(reader, CAPACITY + 1));
	EXPECT_EQ(2 * CAPACITY * RECORD + 32, size_query(reader, 2 * CAPACITY + 1));
	EXPECT_EQ(2 * CAPACITY * RECORD + 32, size_query(reader, UINT32_MAX));

	pvc_sample(reader, 1, 1);
	EXPECT_EQ(2 * CORES, reader_read(reader, 2 * CORES, size_query(reader, 2 * CORES)));
}

TEST_F(tiles, the_limits_bound_all_tiles_together)
{
	const size_t one_short = 2 * CHUNK_HEADER + (CORES + 1) * RECORD - 1;
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 1, 1);
	EXPECT_EQ(-ENOSPC, reader_read(reader, UINT32_MAX, CHUNK_HEADER + RECORD - 1));
	EXPECT_EQ(0, reader_read(reader, 0, sizeof(reader_data)));
	EXPECT_EQ(0, reader->bytes);
	EXPECT_EQ(CORES + 3, reader_read(reader, CORES + 3, sizeof(reader_data)));
	EXPECT_EQ(2 * CHUNK_HEADER + (CORES + 3) * RECORD, reader->bytes);
	EXPECT_EQ(CORES - 3, reader_read_all(reader));

	pvc_sample(reader, 1, 1);
	memset(reader_data, 'x', 2 * one_short);
	EXPECT_EQ(CORES, reader_read(reader, UINT32_MAX, one_short));
	ASSERT_EQ(CHUNK_HEADER + CORES * RECORD, reader->bytes);
	EXPECT_EQ(2 * one_short - reader->bytes, strspn(reader_data + reader->bytes, "x"));
	EXPECT_EQ(CORES, reader_read_all(reader));

	EXPECT_EQ(0, reader_read_all(reader));
	EXPECT_EQ(0, reader->bytes);
	EXPECT_EQ(4 * CORES, reader->tally.records);
	EXPECT_EQ(0, reader->tally.bad + reader->tally.gaps);
}

TEST_F(tiles, no_full_tile_starves)
{
	struct reader *reader = &self->reader;
	unsigned int round, tile;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, MODEL_XECORE_RECORDS, MODEL_XECORE_RECORDS);
	for (round = 1; round <= 20; round++) {
		/* Either limit can be the small one. */
		for (tile = 0; tile < TILES; tile++)
			ASSERT_EQ(1, round % 2 ? reader_read(reader, 1, sizeof(reader_data)) :
						 reader_read(reader, 9, CHUNK_HEADER + RECORD));
		ASSERT_EQ(round, reader->tally.on_unit[0]);
		ASSERT_EQ(round, reader->tally.on_unit[1]);
	}
	EXPECT_EQ(TILES * (CAPACITY - 20), reader_read_all(reader));
	EXPECT_EQ(0, reader->tally.bad + reader->tally.gaps);
	EXPECT_EQ(0, reader->info->lost_records + reader->info->hardware_overflows);
}

TEST_F(tiles, batches_take_turns_and_name_their_tile)
{
	struct reader *reader = &self->reader;
	const struct gputap_batch *batch;
	unsigned int i;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 1, 2);
	pvc_sample(reader, 1, 2);
	for (i = 0; i < 2 * TILES; i++) {
		ASSERT_EQ(1, gputap_streamer_acquire(reader->s, &batch));
		ASSERT_EQ(i % TILES, batch->stream->tile);
		EXPECT_EQ(reader->tally.on_unit[i % TILES], batch->position);
		tally_add(&reader->tally, i % TILES, batch->data, batch->records * RECORD);
		ASSERT_EQ(0, gputap_streamer_release(reader->s));
	}
	EXPECT_EQ(6 * CORES, reader->tally.records);
	EXPECT_EQ(0, reader->tally.bad + reader->tally.gaps);
}

TEST_HARNESS_MAIN
