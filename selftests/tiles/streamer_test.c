// SPDX-License-Identifier: MIT
/* A streamer on two tiles: its settings, its notification and its chunks. */
#include <poll.h>
#include <sys/eventfd.h>

#include "fixture.h"

TEST_F_TIMEOUT(tiles, s19_each_tile_gets_the_same_settings, TEST_SECONDS)
{
	struct session *session = &self->session;
	unsigned int tile;

	/* 752 cycles at 1,600 MHz. */
	session->opts.period_ns = 470;
	session->opts.notify_records = UINT32_MAX;
	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(TILES, gputap_device_info(session->device)->tiles);
	EXPECT_EQ(variant->mode, session->info->mode);
	EXPECT_EQ(CAPACITY, session->info->notify_records);
	EXPECT_EQ(3, pvc_enabled_tiles());
	ASSERT_EQ(TILES, session->info->stream_count);
	for (tile = 0; tile < TILES; tile++) {
		const struct gputap_stream_info *stream = session->info->streams[tile];

		EXPECT_EQ(753, pvc_period(tile));
		EXPECT_EQ(753, stream->period_cycles);
		EXPECT_EQ(tile, stream->tile);
		EXPECT_EQ(GPUTAP_LAYOUT_PVC, stream->layout);
		EXPECT_EQ(CAPACITY, stream->capacity);
		EXPECT_STREQ(STANDIN_ADDRESS, stream->device.text);
	}
	EXPECT_NE(0, memcmp(session->info->streams[0]->uuid, session->info->streams[1]->uuid, 16));
	EXPECT_TRUE(session_works(session));
}

/* Tiles can differ in their XeCores, and a drain that is too small starves the last ones. */
TEST_F_TIMEOUT(tiles, s19_each_tile_is_asked_for_its_own_cores, TEST_SECONDS)
{
	ASSERT_EQ(0, session_prepare(&self->session));
	EXPECT_LT(0, pvc_calls(0, STANDIN_QUERY_CORES));
	EXPECT_EQ(pvc_calls(0, STANDIN_QUERY_CORES), pvc_calls(1, STANDIN_QUERY_CORES));
}

TEST_F_TIMEOUT(tiles, s19_an_inactive_group_or_a_second_open_touches_no_tile, TEST_SECONDS)
{
	struct session *session = &self->session;
	struct gputap_streamer *second = NULL;

	ASSERT_EQ(0, session_prepare(session));
	ASSERT_EQ(0, gputap_device_activate(session->device, 0, NULL));
	EXPECT_EQ(-EAGAIN, session_open(session));
	EXPECT_EQ(0, pvc_calls(0, STANDIN_OPEN) + pvc_calls(1, STANDIN_OPEN));

	ASSERT_EQ(0, gputap_device_activate(session->device, 1, &session->group));
	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(1757, pvc_period(1));
	EXPECT_EQ(-EBUSY, gputap_streamer_open(session->device, session->group, NULL, &second));
	EXPECT_EQ(TILES, pvc_calls(0, STANDIN_OPEN) + pvc_calls(1, STANDIN_OPEN));
	EXPECT_TRUE(session_works(session));
}

TEST_F_TIMEOUT(tiles, s19_another_handle_joins_each_tile_in_ring_mode_only, TEST_SECONDS)
{
	struct session *session = &self->session, other = *session;

	session->opts.period_cycles = 502;
	ASSERT_EQ(0, session_open(session));
	if (variant->mode == GPUTAP_MODE_DIRECT) {
		EXPECT_EQ(-EBUSY, session_open(&other));
		EXPECT_TRUE(session_works(session));
		return;
	}
	ASSERT_EQ(0, session_open(&other));
	EXPECT_EQ(1, other.info->joined);
	EXPECT_EQ(502, other.info->streams[1]->period_cycles);
	session_end(session);
	EXPECT_TRUE(session_works(&other));
}

TEST_F_TIMEOUT(tiles, s21_any_one_tile_signals, TEST_SECONDS)
{
	struct session *session = &self->session;
	int event = eventfd(0, 0);
	unsigned int tile;
	eventfd_t count;

	session->opts.notify_records = 2 * CORES;
	ASSERT_EQ(0, session_open(session));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(session->s, event));
	for (tile = 0; tile < TILES; tile++) {
		/* The count is for a tile, and not for their sum. */
		must(standin_burst(0, 1));
		must(standin_burst(1, 1));
		EXPECT_EQ(0, poll_events(gputap_streamer_fd(session->s), QUIET_MS));
		EXPECT_EQ(0, gputap_streamer_ready(session->s));
		EXPECT_EQ(0, poll_events(event, 0));

		must(standin_burst(tile, 1));
		ASSERT_EQ(POLLIN, poll_events(event, WAIT_MS));
		EXPECT_EQ(POLLIN, poll_events(gputap_streamer_fd(session->s), 0));
		EXPECT_EQ(1, gputap_streamer_ready(session->s));

		session_sample(session, 0, 0);
		ASSERT_EQ(0, eventfd_read(event, &count));
		EXPECT_EQ(3 * CORES, session_read_all(session));
		EXPECT_EQ(0, session_read_all(session));
		EXPECT_EQ(0, gputap_streamer_ready(session->s));
	}
}

TEST_F_TIMEOUT(tiles, s22_each_tile_has_a_header, TEST_SECONDS)
{
	const uint32_t first[] = { CHUNK_MAGIC, 3 * CORES * RECORD, 0, 0 };
	const uint32_t second[] = { CHUNK_MAGIC, 5 * CORES * RECORD, 1, 0 };
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, 3, 5);
	ASSERT_EQ(8 * CORES, session_read_all(session));
	EXPECT_EQ(2 * HEADER + first[1] + second[1], session->bytes);
	EXPECT_EQ(0, memcmp(first, session_data, HEADER));
	EXPECT_EQ(0, memcmp(second, session_data + HEADER + first[1], HEADER));
	EXPECT_EQ(0, session->tally.bad + session->tally.gaps);
}

TEST_F_TIMEOUT(tiles, s22_a_mask_of_one_tile_gives_bare_records, TEST_SECONDS)
{
	struct session *session = &self->session, other = *session;

	session->opts.tile_mask = 1 << TILES;
	EXPECT_EQ(-EINVAL, session_open(session));
	session->opts.tile_mask = 2;
	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(2, pvc_open_tiles());
	other.opts.tile_mask = 1;
	ASSERT_EQ(0, session_open(&other));
	EXPECT_EQ(0, other.info->joined);

	session_sample(session, 0, 2);
	session_sample(&other, 1, 0);
	ASSERT_EQ(2 * CORES, session_read_all(session));
	EXPECT_EQ(2 * CORES * RECORD, session->bytes);
	EXPECT_EQ(2 * CORES, session->tally.on_tile[1]);
	EXPECT_EQ(CORES, session_read_all(&other));
	EXPECT_EQ(0, session->tally.bad + other.tally.bad);
}

static size_t size_query(struct session *session, uint32_t max_reports)
{
	size_t size = 0;

	must(gputap_streamer_read_data(session->s, max_reports, &size, NULL));
	return size;
}

TEST_F_TIMEOUT(tiles, s23_the_size_query_covers_all_tiles, TEST_SECONDS)
{
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(RECORD + 32, size_query(session, 1));
	EXPECT_EQ((CAPACITY + 1) * RECORD + 32, size_query(session, CAPACITY + 1));
	EXPECT_EQ(2 * CAPACITY * RECORD + 32, size_query(session, 2 * CAPACITY + 1));
	EXPECT_EQ(2 * CAPACITY * RECORD + 32, size_query(session, UINT32_MAX));

	session_sample(session, 1, 1);
	EXPECT_EQ(2 * CORES, session_read(session, 2 * CORES, size_query(session, 2 * CORES)));
}

TEST_F_TIMEOUT(tiles, s24_the_limits_bound_all_tiles_together, TEST_SECONDS)
{
	const size_t one_short = 2 * HEADER + (CORES + 1) * RECORD - 1;
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, 1, 1);
	EXPECT_EQ(-ENOSPC, session_read(session, UINT32_MAX, HEADER + RECORD - 1));
	EXPECT_EQ(0, session_read(session, 0, sizeof(session_data)));
	EXPECT_EQ(0, session->bytes);
	EXPECT_EQ(CORES + 3, session_read(session, CORES + 3, sizeof(session_data)));
	EXPECT_EQ(2 * HEADER + (CORES + 3) * RECORD, session->bytes);
	EXPECT_EQ(CORES - 3, session_read_all(session));

	session_sample(session, 1, 1);
	memset(session_data, 'x', 2 * one_short);
	EXPECT_EQ(CORES, session_read(session, UINT32_MAX, one_short));
	ASSERT_EQ(HEADER + CORES * RECORD, session->bytes);
	EXPECT_EQ(2 * one_short - session->bytes, strspn(session_data + session->bytes, "x"));
	EXPECT_EQ(CORES, session_read_all(session));

	EXPECT_EQ(0, session_read_all(session));
	EXPECT_EQ(0, session->bytes);
	EXPECT_EQ(4 * CORES, session->tally.records);
	EXPECT_EQ(0, session->tally.bad + session->tally.gaps);
}

TEST_F_TIMEOUT(tiles, s25_no_full_tile_starves, TEST_SECONDS)
{
	struct session *session = &self->session;
	unsigned int round, tile;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, MODEL_XECORE_RECORDS, MODEL_XECORE_RECORDS);
	for (round = 1; round <= 20; round++) {
		/* Either limit can be the small one. */
		for (tile = 0; tile < TILES; tile++)
			ASSERT_EQ(1, round % 2 ? session_read(session, 1, sizeof(session_data)) :
						 session_read(session, 9, HEADER + RECORD));
		ASSERT_EQ(round, session->tally.on_tile[0]);
		ASSERT_EQ(round, session->tally.on_tile[1]);
	}
	EXPECT_EQ(TILES * (CAPACITY - 20), session_read_all(session));
	EXPECT_EQ(0, session->tally.bad + session->tally.gaps);
	EXPECT_EQ(0, session->info->lost_records + session->info->hardware_overflows);
}

TEST_F_TIMEOUT(tiles, s25_batches_take_turns_and_name_their_tile, TEST_SECONDS)
{
	struct session *session = &self->session;
	const struct gputap_batch *batch;
	unsigned int i;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, 1, 2);
	session_sample(session, 1, 2);
	for (i = 0; i < 2 * TILES; i++) {
		ASSERT_EQ(1, gputap_streamer_acquire(session->s, &batch));
		ASSERT_EQ(i % TILES, batch->stream->tile);
		EXPECT_EQ(session->tally.on_tile[i % TILES], batch->position);
		tally_records(&session->tally, i % TILES, batch->data, batch->records * RECORD);
		ASSERT_EQ(0, gputap_streamer_release(session->s));
	}
	EXPECT_EQ(6 * CORES, session->tally.records);
	EXPECT_EQ(0, session->tally.bad + session->tally.gaps);
}

TEST_HARNESS_MAIN
