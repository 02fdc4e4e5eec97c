// SPDX-License-Identifier: MIT
/* How a streamer reports lost records, and the end of its stream. */
#include <fcntl.h>
#include <sys/eventfd.h>

#include "calls.h"
#include "common/harness.h"
#include "common/reader.h"

READER_FIXTURE(loss)

TEST_F(loss, only_a_ring_overwrites_and_its_count_is_exact)
{
	struct reader *reader = &self->reader;
	const size_t produced = 3 * CAPACITY / 2;
	int round;

	ASSERT_EQ(0, reader_open(reader));
	for (round = 0; round < 3; round++)
		reader_sample(reader, MODEL_XECORE_RECORDS / 2);
	EXPECT_EQ(variant->ring ? CAPACITY : produced, reader_drain(reader));
	EXPECT_EQ(produced - reader->tally.records, reader->info->lost_records);
	EXPECT_EQ(reader->tally.gaps, reader->info->lost_records);
	EXPECT_EQ(0, reader->tally.bad);
	EXPECT_EQ(0, reader->info->hardware_overflows);
}

TEST_F(loss, hardware_overflow_is_an_event_and_discards_nothing)
{
	struct reader *reader = &self->reader;
	uint64_t events;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, MODEL_XECORE_RECORDS + 100);
	ASSERT_EQ(100 * CORES, unit_dropped(0));
	EXPECT_EQ(CAPACITY, reader_drain(reader));
	events = reader->info->hardware_overflows;
	/* A drain that meets the burst halfway sees the XeCores overflow in two groups. */
	EXPECT_LE(1, events);
	EXPECT_GE(2, events);

	reader_sample(reader, 1);
	EXPECT_EQ(CORES, reader_drain(reader));
	EXPECT_EQ(100 * CORES, reader->tally.gaps);
	EXPECT_EQ(0, reader->tally.bad);
	EXPECT_EQ(0, reader->info->lost_records);
	EXPECT_EQ(events, reader->info->hardware_overflows);
}

/* At the default rate the driver's buffer lasts 0.82 s, and the default ring 12 s. */
TEST_F(loss, pause_of_a_second_loses_records_in_direct_mode_only)
{
	struct reader *reader = &self->reader;

	reader->opts.ring_bytes = 0;
	ASSERT_EQ(0, reader_open(reader));
	must(model_set_rate(0, MODEL_DEFAULT_RATE));
	sleep_ms(1000);
	must(model_set_rate(0, 0));
	ASSERT_LT(CAPACITY, unit_produced(0));

	/* The second burst shows the gap that lies before it. */
	reader_settle(reader);
	reader_sample(reader, 1);
	EXPECT_EQ(unit_produced(0) - unit_dropped(0), reader_drain(reader));
	EXPECT_EQ(unit_dropped(0), reader->tally.gaps);
	EXPECT_EQ(0, reader->tally.bad);
	EXPECT_EQ(0, reader->info->lost_records);
	EXPECT_EQ(variant->ring, !reader->tally.gaps);
	EXPECT_EQ(variant->ring, !reader->info->hardware_overflows);
}

/* The stream had 5 records of each XeCore when it ended. */
static void expect_records_then_error(struct __test_metadata *_metadata, struct reader *reader,
				      const char *cause)
{
	const struct gputap_batch *batch;
	uint64_t position = 0;
	int i;

	ASSERT_TRUE(eventually(gputap_streamer_flush(reader->s, &position) == -ENODEV));
	EXPECT_EQ(5 * CORES, position);
	for (i = 0; i < 5; i++)
		EXPECT_EQ(CORES, reader_read(reader, CORES, sizeof(reader_data)));
	EXPECT_WHOLE(reader, 5 * CORES);

	for (i = 0; i < 2; i++) {
		EXPECT_EQ(1, gputap_streamer_ready(reader->s));
		EXPECT_EQ(-ENODEV, reader_read(reader, CORES, sizeof(reader_data)));
		EXPECT_EQ(0, reader->bytes);
		EXPECT_MESSAGE(cause);
		EXPECT_EQ(-ENODEV, gputap_streamer_acquire(reader->s, &batch));
	}
}

TEST_F(loss, reset_delivers_the_records_and_then_the_error)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, 0)));

	reader->opts.notify_records = 1000;
	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	reader_sample(reader, 5);
	EXPECT_EQ(0, poll_events(event, 0));
	unit_reset_gt(0);

	/* The end wakes a reader that waits for more. */
	EXPECT_NE(0, poll_events(event, WAIT_MS));
	EXPECT_NE(0, poll_events(gputap_streamer_fd(reader->s), WAIT_MS));
	expect_records_then_error(_metadata, reader, "reset");
}

TEST_F(loss, close_stops_detaches_and_frees)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, EFD_NONBLOCK))), fds;
	eventfd_t spare;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	EXPECT_EQ(0, reader_close(reader));
	EXPECT_FALSE(unit_enabled(0));
	EXPECT_TRUE(unit_free(0));
	EXPECT_EQ(fds, open_fds());
	EXPECT_TRUE(eventually(!ring_total_bytes()));
	EXPECT_EQ(0, gputap_streamer_close(NULL));

	eventfd_read(event, &spare);
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
	EXPECT_EQ(0, poll_events(event, 0));
}

TEST_F(loss, close_after_a_reset_reports_it_and_frees_all)
{
	struct reader *reader = &self->reader;
	int fds;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	ASSERT_EQ(0, reader_open(reader));
	unit_reset_gt(0);
	ASSERT_TRUE(eventually(reader_drain(reader) == -ENODEV));
	EXPECT_EQ(-ENODEV, reader_close(reader));
	EXPECT_MESSAGE("reset");
	EXPECT_EQ(fds, open_fds());

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
	EXPECT_EQ(0, reader_close(reader));
}

TEST_F(loss, close_frees_all_when_the_driver_fails_to_stop)
{
	struct reader *reader = &self->reader;
	const struct gputap_batch *batch;
	int fds;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 1);
	ASSERT_EQ(1, gputap_streamer_acquire(reader->s, &batch));
	calls_fail(1, ETIMEDOUT);
	EXPECT_EQ(-ETIMEDOUT, reader_close(reader));
	EXPECT_MESSAGE("stop sampling");
	EXPECT_EQ(fds, open_fds());

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(0, reader->info->joined);
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(loss, close_leaves_the_activation_and_the_callers_fd)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, 0)));

	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	ASSERT_EQ(0, reader_close(reader));
	EXPECT_EQ(0, or_errno(fcntl(event, F_GETFD)));
	EXPECT_EQ(0, reader_open(reader));
}

/* Not in direct mode: stock xe frees its stall state under an open stream. */
FIXTURE(unplug)
{
	struct reader reader;
};

FIXTURE_SETUP(unplug)
{
	units_idle();
	reader_init(&self->reader, 1, GPUTAP_MODE_RING);
}

FIXTURE_TEARDOWN_PARENT(unplug)
{
	units_restore();
}

TEST_F(unplug, unbind_delivers_the_records_and_then_the_error)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 5);
	ASSERT_EQ(0, unit_unbind(1));
	expect_records_then_error(_metadata, reader, "unbound");
	EXPECT_EQ(-ENODEV, reader_close(reader));
	EXPECT_EQ(-ENODEV, reader_open(reader));
}

TEST_HARNESS_MAIN
