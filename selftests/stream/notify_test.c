// SPDX-License-Identifier: MIT
/* Notification: through the streamer's fd, gputap_streamer_ready(), or an eventfd. */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "common/harness.h"
#include "common/reader.h"

READER_FIXTURE(notify)

static void expect_signal(struct __test_metadata *_metadata, struct reader *reader, bool due)
{
	int fd = gputap_streamer_fd(reader->s);

	EXPECT_EQ(due ? POLLIN : 0, poll_events(fd, due ? WAIT_MS : QUIET_MS));
	EXPECT_EQ(due, gputap_streamer_ready(reader->s));
}

TEST_F(notify, the_fd_is_readable_while_enough_records_wait)
{
	struct reader *reader = &self->reader;

	reader->opts.notify_records = 3 * CORES;
	ASSERT_EQ(0, reader_open(reader));
	expect_signal(_metadata, reader, false);
	must(model_burst(0, 2));
	expect_signal(_metadata, reader, false);
	must(model_burst(0, 1));
	expect_signal(_metadata, reader, true);
	expect_signal(_metadata, reader, true);
	EXPECT_EQ(0, reader->info->records);

	reader_sample(reader, 1);
	ASSERT_EQ(CORES, reader_read(reader, CORES, sizeof(reader_data)));
	expect_signal(_metadata, reader, true);
	ASSERT_EQ(1, reader_read(reader, 1, sizeof(reader_data)));
	expect_signal(_metadata, reader, false);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 4 * CORES);
}

/* In direct mode the library then holds some of the records, and the driver the others. */
TEST_F(notify, ready_counts_what_a_partial_read_left)
{
	struct reader *reader = &self->reader;

	reader->opts.notify_records = 3 * CORES;
	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 3);
	ASSERT_EQ(CORES, reader_read(reader, CORES, sizeof(reader_data)));
	EXPECT_EQ(0, gputap_streamer_ready(reader->s));
	must(model_burst(0, 1));
	EXPECT_TRUE(eventually(gputap_streamer_ready(reader->s) == 1));
	expect_signal(_metadata, reader, true);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 4 * CORES);
}

/* In direct mode it must come before one XeCore alone could overflow: the driver tells of neither. */
TEST_F(notify, the_largest_count_can_be_reached_with_no_loss)
{
	const uint32_t records = variant->ring ? MODEL_XECORE_RECORDS :
						 MODEL_XECORE_RECORDS / 2 / CORES;
	struct reader *reader = &self->reader;

	reader->opts.notify_records = UINT32_MAX;
	ASSERT_EQ(0, reader_open(reader));
	must(model_burst(0, records - 1));
	expect_signal(_metadata, reader, false);
	must(model_burst(0, 1));
	expect_signal(_metadata, reader, true);
	reader_drain(reader);
	EXPECT_WHOLE(reader, records * CORES);
}

TEST_F(notify, eventfd_fires_each_time_enough_records_wait)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, EFD_NONBLOCK))), round;

	reader->opts.notify_records = 2 * CORES;
	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	for (round = 0; round < 3; round++) {
		must(model_burst(0, 1));
		EXPECT_FALSE(fires(event, QUIET_MS));
		must(model_burst(0, 1));
		ASSERT_TRUE(fires(event, WAIT_MS));
		EXPECT_EQ(2 * CORES, reader_drain(reader));
	}
	EXPECT_WHOLE(reader, 6 * CORES);
}

TEST_F(notify, eventfd_can_come_late_be_replaced_and_be_detached)
{
	struct reader *reader = &self->reader;
	int first = must(or_errno(eventfd(0, EFD_NONBLOCK)));
	int second = must(or_errno(eventfd(0, EFD_NONBLOCK)));

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 1);
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, first));
	EXPECT_TRUE(fires(first, WAIT_MS));
	reader_drain(reader);

	/* In direct mode only, the replaced eventfd may get one last spurious signal. */
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, second));
	EXPECT_FALSE(fires(first, 0) && variant->ring);
	reader_sample(reader, 1);
	EXPECT_TRUE(fires(second, WAIT_MS));
	reader_drain(reader);

	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, -1));
	fires(second, 0);
	reader_sample(reader, 1);
	expect_signal(_metadata, reader, true);
	EXPECT_FALSE(fires(second, QUIET_MS));
	EXPECT_FALSE(fires(first, 0));
}

TEST_F(notify, a_bad_eventfd_keeps_the_previous_one)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, EFD_NONBLOCK))), fds;

	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	fds = open_fds();
	EXPECT_EQ(-EINVAL, gputap_streamer_set_eventfd(reader->s, STDOUT_FILENO));
	EXPECT_MESSAGE("must be an eventfd");
	EXPECT_EQ(-EBADF, gputap_streamer_set_eventfd(reader->s, 999));
	EXPECT_EQ(fds, open_fds());
	must(model_burst(0, 1));
	EXPECT_TRUE(fires(event, WAIT_MS));
}

TEST_F(notify, no_fd_of_the_library_survives_exec)
{
	struct reader *reader = &self->reader;
	int event = must(or_errno(eventfd(0, EFD_CLOEXEC))), last, fd;

	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, gputap_streamer_set_eventfd(reader->s, event));
	last = 2 * open_fds();
	EXPECT_LT(event, gputap_streamer_fd(reader->s));
	for (fd = event; fd < last; fd++)
		EXPECT_NE(0, fcntl(fd, F_GETFD));
}

TEST_HARNESS_MAIN
