// SPDX-License-Identifier: MIT
/* Faults that only the real driver has. */
#include <sys/eventfd.h>

#include "fixture.h"

#define ALARM "/sys/class/rtc/rtc0/wakealarm"

TEST_F(ring, an_overflow_with_no_data_makes_an_empty_batch)
{
	int event = must(or_errno(eventfd(0, 0)));
	struct gputap_ring_batch batch;
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, client_notify(&client, 0, event));
	ASSERT_EQ(0, model_force_overflow(0));
	ASSERT_EQ(POLLIN, poll_events(event, WAIT_MS));
	ASSERT_TRUE(client_next(&client, &batch));
	EXPECT_EQ(GPUTAP_BATCH_OVERFLOW, batch.flags);
	EXPECT_EQ(0, batch.len);
	EXPECT_LT(0, batch.hw_events);

	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(10));
	EXPECT_EQ(GPUTAP_STATE_RUNNING, client_state(&client));
}

TEST_F(ring, a_gt_reset_ends_the_stream_and_frees_the_unit)
{
	struct client client, other, late;

	begin(&client, 0, tiny);
	begin(&other, 1, tiny);
	ASSERT_TRUE(client_feed(&client, 100));
	unit_reset_gt(0);

	EXPECT_ENDED(&client, GPUTAP_STATE_FAILED, -ENODEV);
	EXPECT_EQ(-ENOENT, client_join(&late, 0));
	EXPECT_TRUE(unit_streams(0));
	EXPECT_COMPLETE(&client, BURST(100));
	EXPECT_EQ(0, client_flush(&client));
	EXPECT_EQ(0, client_stop(&client));
	EXPECT_EQ(-EPIPE, client_start(&client, 0));
	ASSERT_TRUE(client_feed(&other, 10));
	EXPECT_COMPLETE(&other, BURST(10));
}

static void sleep_while_streaming(struct __test_metadata *_metadata, const char *level)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, model_burst(0, 100));
	ASSERT_EQ(0, system_sleep(level));
	EXPECT_ENDED(&client, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	EXPECT_COMPLETE(&client, BURST(100));
	EXPECT_TRUE(unit_streams(0));
}

TEST_F(ring, streams_work_after_the_devices_were_suspended)
{
	sleep_while_streaming(_metadata, "devices");
}

TEST_F(ring, streams_work_after_a_real_suspend)
{
	ASSERT_EQ(0, write_text(ALARM, "+8"));
	sleep_while_streaming(_metadata, "none");
	EXPECT_EQ(0, write_text(ALARM, "0"));
}

TEST_HARNESS_MAIN
