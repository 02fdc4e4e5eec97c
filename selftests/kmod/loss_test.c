// SPDX-License-Identifier: MIT
/* What a reader is told it lost must be what the model's numbering lacks. */
#include "fixture.h"

#define EXPECT_EXACT_LOSS(who)                                             \
	do {                                                               \
		struct client *l_ = (who);                                 \
		client_drain(l_);                                          \
		EXPECT_LT(0, l_->lost);                                    \
		EXPECT_EQ(l_->tally.gaps, l_->lost);                       \
		EXPECT_EQ(unit_produced(0), l_->tally.records + l_->lost); \
		EXPECT_EQ(0, l_->tally.bad);                               \
	} while (0)

/* The bursts do not divide the ring, so some batches run over its end. */
TEST_F(ring, a_reader_that_keeps_up_loses_nothing_when_the_ring_wraps)
{
	struct client client;
	int round;

	begin(&client, 0, tiny);
	for (round = 1; round <= 12; round++) {
		ASSERT_TRUE(client_feed(&client, 117));
		EXPECT_COMPLETE(&client, BURST(117 * round));
	}
	EXPECT_LT(2 * TINY_DATA_BYTES, client_data_head(&client));
}

TEST_F(ring, overwritten_data_is_counted_exactly)
{
	struct client client;
	int round;

	begin(&client, 0, tiny);
	for (round = 0; round < 12; round++)
		ASSERT_TRUE(client_feed(&client, 117));
	EXPECT_GT(TINY_BATCHES, client_batch_head(&client));
	EXPECT_EXACT_LOSS(&client);
	EXPECT_LT(TINY_DATA_BYTES - 2 * TINY_READ_MAX, client.tally.records * RECORD);
}

TEST_F(ring, overwritten_descriptors_are_counted_exactly)
{
	struct client client;
	int round;

	begin(&client, 0, (struct shape){ .batch_count = GPUTAP_MIN_BATCHES });
	for (round = 0; round < 2 * GPUTAP_MIN_BATCHES + 3; round++)
		ASSERT_TRUE(client_feed(&client, 1 + round % 3));
	EXPECT_GT(TINY_READ_MAX, client_data_head(&client));
	EXPECT_EXACT_LOSS(&client);
}

TEST_F(ring, a_ring_too_small_for_the_pauses_counts_exactly)
{
	struct shape shape = { .data_bytes = 512 * KIB, .read_max = 256 * KIB };
	struct client client;
	uint64_t head;
	int round;

	begin(&client, 0, shape);
	ASSERT_EQ(0, driver->set_rate(0, 40000));
	for (round = 0; round < 4; round++) {
		head = client_data_head(&client);
		ASSERT_TRUE(eventually(client_data_head(&client) > head + shape.data_bytes));
		client_drain(&client);
	}
	ASSERT_EQ(0, driver->set_rate(0, 0));
	ASSERT_TRUE(eventually(client_data_head(&client) == unit_produced(0) * RECORD));
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_EXACT_LOSS(&client);
}

/* The bursts exceed one read, so each drain writes as far ahead of the head as it may. */
TEST_F(ring, held_bytes_never_change_while_they_count_as_intact)
{
	static char copy[TINY_READ_MAX];
	struct gputap_ring_batch batch;
	struct client client;
	bool changed;
	int round;

	begin(&client, 0, tiny);
	for (round = 0; round < 10; round++) {
		client.seq = client_batch_head(&client);
		ASSERT_TRUE(client_feed(&client, 1 + 13 * round));
		ASSERT_TRUE(client_next(&client, &batch));
		memcpy(copy, client_data(&client, &batch), batch.len);
		ASSERT_TRUE(client_intact(&client, &batch));

		ASSERT_EQ(0, driver->burst(0, TINY_DATA_BYTES / RECORD / BURST(1)));
		do {
			changed = memcmp(copy, client_data(&client, &batch), batch.len) != 0;
			ASSERT_FALSE(changed && client_intact(&client, &batch));
		} while (!changed);
		ASSERT_TRUE(eventually(client_data_head(&client) == unit_produced(0) * RECORD));
		while (client_next(&client, &batch))
			EXPECT_GE(TINY_READ_MAX, batch.len);
	}
}

TEST_F(ring, a_hardware_overflow_is_a_flag_and_not_a_count)
{
	struct client client;

	begin(&client, 0, roomy());
	ASSERT_EQ(0, driver->burst(0, MODEL_XECORE_RECORDS + 100));
	ASSERT_TRUE(client_collect(&client, BURST(MODEL_XECORE_RECORDS)));
	ASSERT_EQ(0, driver->burst(0, 1));
	ASSERT_EQ(0, client_flush(&client));

	EXPECT_EQ(BURST(MODEL_XECORE_RECORDS + 1), client_drain(&client));
	EXPECT_EQ(BURST(100), client.tally.gaps);
	EXPECT_EQ(0, client.lost);
	EXPECT_LT(0, client.flagged);
	EXPECT_LE(client.flagged, client.hw_events);
	EXPECT_EQ(client.at.hw_events, client.hw_events);
}

TEST_F(ring, an_overflow_shows_after_its_descriptor_is_gone)
{
	struct client client;
	int round;

	begin(&client, 0, (struct shape){ .batch_count = GPUTAP_MIN_BATCHES });
	ASSERT_EQ(0, driver->force_overflow(0));
	for (round = 0; round < GPUTAP_MIN_BATCHES + 4; round++)
		ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_EXACT_LOSS(&client);
	EXPECT_EQ(0, client.flagged);
	EXPECT_LT(0, client.hw_events);
}

TEST_HARNESS_MAIN
