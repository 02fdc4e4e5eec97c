// SPDX-License-Identifier: MIT
/* An OA streamer on the two tiles of Ponte Vecchio. */
#include "common/harness.h"
#include "pvc.h"

#define SETS "selftests/data/pvc-sets.xml"
#define COUNTERS 54
#define PAIRS 20
#define TICK_NS (NS_PER_S / STANDIN_OA_HZ)

FIXTURE(tiles)
{
	struct gputap_device *device;
	struct gputap_group *group;
	struct gputap_streamer *s;
	struct gputap_oa_deltas deltas[TILES];
	uint64_t worst_error_ticks; /* of the times that the library gave to reports */
};

FIXTURE_SETUP(tiles)
{
	const struct gputap_device_opts opts = { sizeof(opts), SETS };

	must(gputap_device_open_opts(STANDIN_ADDRESS, &opts, &self->device));
	must(gputap_device_find_group(self->device, "ComputeBasic", GPUTAP_SAMPLING_TIME,
				      &self->group));
	must(gputap_device_activate(self->device, 1, &self->group));
}

FIXTURE_TEARDOWN(tiles)
{
	gputap_streamer_close(self->s);
	gputap_device_close(self->device);
}

static uint32_t time_error_ticks(const struct gputap_batch *batch)
{
	const struct gputap_stream_info *stream = batch->stream;
	const char *last = (const char *)batch->data + (batch->records - 1) * stream->record_bytes;
	const uint64_t ticks = batch->last_report_ns / TICK_NS +
			       STANDIN_OA_FIRST_TICK(stream->tile);

	return abs((int32_t)(ticks - gputap_oa_timestamp(stream->layout, last)));
}

/* Takes what waits, and returns whether each tile has given enough. */
static bool read_tiles(FIXTURE_DATA(tiles) * self)
{
	const struct gputap_batch *batch;

	while (must(gputap_streamer_acquire(self->s, &batch))) {
		must(gputap_oa_accumulate(batch->stream->layout, batch->previous, batch->data,
					  batch->records * batch->stream->record_bytes,
					  &self->deltas[batch->stream->tile]));
		if (batch->records && time_error_ticks(batch) > self->worst_error_ticks)
			self->worst_error_ticks = time_error_ticks(batch);
		must(gputap_streamer_release(self->s));
	}
	return self->deltas[0].pairs >= PAIRS && self->deltas[1].pairs >= PAIRS;
}

static void check_streamer(struct __test_metadata *_metadata, FIXTURE_DATA(tiles) * self,
			   enum gputap_mode mode)
{
	const struct gputap_streamer_opts opts = { .size = sizeof(opts),
						   .mode = mode,
						   .ring_bytes = 1 };
	uint64_t tile, n;

	ASSERT_EQ(0, gputap_streamer_open(self->device, self->group, &opts, &self->s));
	ASSERT_EQ(TILES, gputap_streamer_info(self->s)->stream_count);
	ASSERT_TRUE(eventually(read_tiles(self)));
	for (tile = 0; tile < TILES; tile++) {
		const uint64_t *delta = self->deltas[tile].delta;

		EXPECT_EQ(delta[0] * TICK_NS * STANDIN_MHZ(tile) / 1000, delta[1]);
		for (n = 0; n < COUNTERS; n++)
			EXPECT_EQ(delta[0] * STANDIN_OA_RATE(tile, n), delta[2 + n]);
	}
	/* The tiles' clocks are 160 ms apart, and an engine's timestamp counts every second tick. */
	EXPECT_GE(4, self->worst_error_ticks);
}

TEST_F(tiles, each_has_its_own_counters_and_clock_in_a_ring)
{
	check_streamer(_metadata, self, GPUTAP_MODE_RING);
}

TEST_F(tiles, each_has_its_own_counters_and_clock_in_direct_mode)
{
	check_streamer(_metadata, self, GPUTAP_MODE_DIRECT);
}

TEST_F(tiles, equations_get_the_variables_of_one_tile)
{
	const struct gputap_oa_device *device = gputap_group_oa_info(self->group)->device;

	EXPECT_EQ(STANDIN_OA_HZ, device->timestamp_hz);
	EXPECT_EQ(0, device->media_timestamp_hz);
	EXPECT_EQ(STANDIN_COMPUTE_ENGINES, device->compute_engines);
	EXPECT_EQ(STANDIN_L3_BANKS, device->l3_banks);
}

TEST_F(tiles, queries_are_refused_for_want_of_a_render_engine)
{
	const struct gputap_queries_opts opts = { .size = sizeof(opts), .tile = 1 };
	struct gputap_queries *queries;

	EXPECT_EQ(-EOPNOTSUPP, gputap_queries_create(self->device, &opts, &queries));
	EXPECT_MESSAGE("render engine");
}

TEST_HARNESS_MAIN
