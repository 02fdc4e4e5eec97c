// SPDX-License-Identifier: MIT
/* Cases that no GPU of the test machine can provoke, so the test alters the library's objects. */
#include "common/harness.h"
#include "metric/model.h"
#include "common/reader.h"

READER_FIXTURE(inside)

TEST_F(inside, group_without_time_sampling_is_refused)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_activate(reader));
	reader->group->info.sampling = GPUTAP_SAMPLING_EVENT;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("by time");
	EXPECT_FALSE(unit_enabled(0));

	reader->group->info.sampling |= GPUTAP_SAMPLING_TIME;
	EXPECT_EQ(0, reader_open(reader));
}

/* Halfway between two periods is never a whole cycle, but at 500 MHz it is a whole nanosecond. */
TEST_F(inside, a_tie_goes_to_the_slower_period)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_activate(reader));
	reader->device->stall.caps.clock_hz = 500000000;
	reader->opts.period_ns = 251 + 502;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(502, unit_period(0));
	ASSERT_EQ(0, reader_close(reader));

	reader->opts.period_ns--;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(251, unit_period(0));
}

TEST_F(inside, two_groups_of_one_domain_change_nothing)
{
	struct reader *reader = &self->reader;
	struct gputap_group twin, *both[] = { NULL, &twin };

	ASSERT_EQ(0, reader_activate(reader));
	both[0] = reader->group;
	twin = *reader->group;
	twin.info.name = "Twin";
	EXPECT_EQ(-EINVAL, gputap_device_activate(reader->device, 2, both));
	EXPECT_MESSAGE("Twin");
	EXPECT_EQ(-EAGAIN, gputap_streamer_open(reader->device, &twin, &reader->opts, &reader->s));
	ASSERT_EQ(0, reader_open(reader));

	/* A group cannot replace one that a streamer uses, but can once the streamer is closed. */
	EXPECT_EQ(-EBUSY, gputap_device_activate(reader->device, 1, &both[1]));
	ASSERT_EQ(0, reader_close(reader));
	EXPECT_EQ(0, gputap_device_activate(reader->device, 1, &both[1]));
	EXPECT_EQ(-EAGAIN, reader_open(reader));

	ASSERT_EQ(0, gputap_device_activate(reader->device, 0, NULL));
	EXPECT_EQ(-EINVAL, gputap_device_activate(reader->device, 2, both));
	EXPECT_EQ(-EAGAIN, reader_open(reader));
}

TEST_HARNESS_MAIN
