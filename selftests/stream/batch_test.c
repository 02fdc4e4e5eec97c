// SPDX-License-Identifier: MIT
/* Reading without a copy, flushing, and where a reader begins. */
#include <time.h>

#include "common/harness.h"
#include "common/reader.h"

#define HALF_BUFFER (MODEL_XECORE_RECORDS / 2)

READER_FIXTURE(batches)

/* Takes the batches of a burst that began at @before_ns. A drain can meet it halfway. */
static void expect_burst(struct __test_metadata *_metadata, struct reader *reader,
			 uint64_t before_ns, uint64_t end)
{
	struct gputap_batch batch;
	uint64_t position;

	while ((position = reader->tally.records) < end) {
		ASSERT_EQ(1, reader_take(reader, &batch));
		EXPECT_EQ(sizeof(batch), batch.size);
		EXPECT_STREQ("0000:00:02.0", batch.stream->device.text);
		EXPECT_EQ(0, batch.stream->tile);
		EXPECT_EQ(GPUTAP_LAYOUT_XE2, batch.stream->layout);
		EXPECT_EQ(RECORD, batch.stream->record_bytes);
		EXPECT_EQ(position, batch.position);
		EXPECT_EQ(0, batch.lost_records + batch.overflows);
		EXPECT_LT(batch.prev_time_ns, batch.time_ns);
		EXPECT_LT(before_ns, batch.prev_time_ns);
		EXPECT_GT(now_ns(), batch.time_ns);
	}
	EXPECT_WHOLE(reader, end);
}

TEST_F(batches, batch_has_its_stream_position_and_times)
{
	struct reader *reader = &self->reader;
	struct gputap_batch batch;
	uint64_t round, before_ns;

	ASSERT_EQ(0, reader_open(reader));
	for (round = 1; round <= 3; round++) {
		/*
		 * A flush waits through empty drains, so the previous drain of the next batch is an
		 * empty one.
		 */
		before_ns = now_ns();
		ASSERT_EQ(0, gputap_streamer_flush(reader->s, NULL));
		EXPECT_EQ(0, reader_take(reader, &batch));
		reader_sample(reader, 10);
		expect_burst(_metadata, reader, before_ns, round * 10 * CORES);
	}
}

TEST_F(batches, only_one_batch_can_be_acquired_at_a_time)
{
	struct reader *reader = &self->reader;
	const struct gputap_batch *batch, *second = NULL;

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(-EINVAL, gputap_streamer_release(reader->s));
	reader_sample(reader, 4);
	ASSERT_EQ(3, reader_read(reader, 3, sizeof(reader_data)));

	ASSERT_EQ(1, gputap_streamer_acquire(reader->s, &batch));
	EXPECT_EQ(3, batch->position);
	EXPECT_EQ(-EBUSY, gputap_streamer_acquire(reader->s, &second));
	EXPECT_EQ(NULL, second);
	EXPECT_EQ(-EBUSY, reader_read(reader, 1, RECORD));
	EXPECT_MESSAGE("gputap_streamer_release");

	/* Later drains leave it alone. */
	reader_sample(reader, 4);
	tally_add(&reader->tally, 0, batch->data, batch->records * RECORD);
	EXPECT_EQ(0, gputap_streamer_release(reader->s));
	EXPECT_EQ(-EINVAL, gputap_streamer_release(reader->s));
	reader_drain(reader);
	EXPECT_WHOLE(reader, 8 * CORES);
}

TEST_F(batches, overwritten_batch_is_stale_and_counted_lost)
{
	struct reader *reader = &self->reader;
	const struct gputap_batch *held;
	struct gputap_batch next;
	uint64_t records;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 10);
	reader_sample(reader, 20);
	ASSERT_EQ(1, gputap_streamer_acquire(reader->s, &held));
	records = held->records;
	reader_sample(reader, HALF_BUFFER);
	reader_sample(reader, HALF_BUFFER);

	if (!variant->ring) {
		tally_add(&reader->tally, 0, held->data, records * RECORD);
		EXPECT_EQ(0, gputap_streamer_release(reader->s));
		reader_drain(reader);
		EXPECT_WHOLE(reader, 30 * CORES + CAPACITY);
		return;
	}
	EXPECT_EQ(-ESTALE, gputap_streamer_release(reader->s));
	EXPECT_MESSAGE("overwritten");
	EXPECT_EQ(records, reader->info->lost_records);
	EXPECT_EQ(0, reader->info->records);

	ASSERT_EQ(1, reader_take(reader, &next));
	EXPECT_EQ(30 * CORES, next.position);
	EXPECT_EQ(30 * CORES, next.lost_records);
	ASSERT_EQ(1, reader_take(reader, &next));
	EXPECT_EQ(0, next.lost_records);
	reader_drain(reader);
	EXPECT_EQ(CAPACITY, reader->tally.records);
	EXPECT_EQ(30 * CORES, reader->tally.gaps);
	EXPECT_EQ(30 * CORES, reader->info->lost_records);
}

TEST_F(batches, overflow_with_no_records_is_a_batch)
{
	struct reader *reader = &self->reader;
	struct gputap_batch batch;

	ASSERT_EQ(0, reader_open(reader));
	must(model_force_overflow(0));
	ASSERT_TRUE(eventually(reader_take(reader, &batch) == 1));
	EXPECT_EQ(0, batch.records);
	EXPECT_LE(1, batch.overflows);
	EXPECT_EQ(batch.overflows, batch.overflow_total);
	EXPECT_EQ(batch.overflows, reader->info->hardware_overflows);
	EXPECT_TRUE(reader_works(reader));
}

/* Holds one batch while two more are written. Whether the release succeeded. */
static bool read_slowly(struct reader *reader)
{
	struct tally tentative = reader->tally;
	const struct gputap_batch *batch;

	must(gputap_streamer_acquire(reader->s, &batch) ?: -ENODATA);
	tally_add(&tentative, 0, batch->data, batch->records * RECORD);
	reader_sample(reader, MODEL_XECORE_RECORDS / 8);
	reader_sample(reader, MODEL_XECORE_RECORDS / 8);
	if (gputap_streamer_release(reader->s))
		return false;
	reader->tally = tentative;
	return true;
}

TEST_F(batches, reader_slower_than_the_writer_still_gets_batches)
{
	struct reader *reader = &self->reader;
	int round, stale = 0, in_a_row = 0;

	ASSERT_EQ(0, reader_open(reader));
	/* It begins at the ring's edge. */
	for (round = 0; round < 8; round++)
		reader_sample(reader, MODEL_XECORE_RECORDS / 8);
	for (round = 0; round < 8; round++) {
		in_a_row = read_slowly(reader) ? 0 : in_a_row + 1;
		stale += !!in_a_row;
		EXPECT_GE(2, in_a_row);
	}
	EXPECT_EQ(variant->ring, stale > 2);

	reader_drain(reader);
	EXPECT_EQ(3 * CAPACITY, reader->tally.records + reader->info->lost_records);
	EXPECT_EQ(reader->tally.gaps, reader->info->lost_records);
	EXPECT_EQ(0, reader->tally.bad);
}

TEST_F(batches, flush_makes_all_earlier_samples_readable)
{
	struct reader *reader = &self->reader;
	uint64_t round, position, total = 0;

	reader->opts.notify_records = 1000;
	ASSERT_EQ(0, reader_open(reader));
	for (round = 0; round < 6; round++) {
		must(model_burst(0, round));
		total += round * CORES;
		ASSERT_EQ(0, gputap_streamer_flush(reader->s, &position));
		EXPECT_EQ(total, position);
		EXPECT_EQ(round * CORES, reader_drain(reader));
	}
	EXPECT_WHOLE(reader, total);
}

TEST_F(batches, a_flush_ends_between_batches_and_disturbs_no_other_reader)
{
	struct reader *reader = &self->reader, other;
	uint64_t before, cut, total;
	struct gputap_batch batch;

	ASSERT_EQ(0, reader_open(reader));
	reader_init(&other, 0, variant->mode);
	ASSERT_EQ(variant->ring ? 0 : -EBUSY, reader_open(&other));

	must(model_set_rate(0, 2000));
	ASSERT_TRUE(eventually((before = unit_produced(0)) > 0));
	ASSERT_EQ(0, gputap_streamer_flush(reader->s, &cut));
	EXPECT_LE(before, cut);
	EXPECT_GE(unit_produced(0), cut);
	ASSERT_TRUE(eventually(unit_produced(0) > cut));
	must(model_set_rate(0, 0));
	reader_settle(reader);

	while (reader->tally.records < cut)
		ASSERT_EQ(1, reader_take(reader, &batch));
	EXPECT_EQ(cut, reader->tally.records);

	/* The model would begin its numbers again if the unit had been stopped. */
	total = unit_produced(0);
	reader_drain(reader);
	EXPECT_WHOLE(reader, total);
	if (variant->ring) {
		reader_drain(&other);
		EXPECT_EQ(total, other.tally.records);
		EXPECT_EQ(reader->tally.hash, other.tally.hash);
	}
}

/* In ring mode the first reader keeps the stream running. In direct mode it must leave. */
static void open_late(struct reader *first, struct reader *late, uint32_t flags)
{
	if (first->opts.mode == GPUTAP_MODE_DIRECT)
		must(reader_close(first));
	reader_init(late, 0, first->opts.mode);
	late->opts.flags = flags;
	must(reader_open(late));
}

TEST_F(batches, reader_starts_at_the_present)
{
	struct reader *reader = &self->reader, late;
	struct gputap_batch batch;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, MODEL_XECORE_RECORDS + 1);
	open_late(reader, &late, 0);
	EXPECT_EQ(0, reader_take(&late, &batch));

	reader_sample(&late, 1);
	ASSERT_EQ(1, reader_take(&late, &batch));
	EXPECT_EQ(variant->ring ? CAPACITY : 0, batch.position);
	/* Records from before this reader began do not count as its loss. */
	EXPECT_EQ(0, batch.lost_records + batch.overflows);
	EXPECT_EQ(0, late.info->lost_records + late.info->hardware_overflows);
}

TEST_F(batches, history_starts_at_the_oldest_intact_batch_of_a_ring)
{
	struct reader *reader = &self->reader, late;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 7);
	reader_sample(reader, HALF_BUFFER);
	reader_sample(reader, HALF_BUFFER);
	open_late(reader, &late, GPUTAP_STREAMER_HISTORY);
	EXPECT_EQ(variant->ring, gputap_streamer_ready(late.s));
	EXPECT_EQ(variant->ring ? CAPACITY : 0, reader_drain(&late));
	EXPECT_EQ(variant->ring ? 7 * CORES : 0, late.tally.skipped_at_first);
	EXPECT_EQ(0, late.info->lost_records);
	EXPECT_TRUE(reader_works(&late));
}

TEST_F(batches, only_joining_starts_nothing)
{
	struct reader *reader = &self->reader;
	struct timespec before;
	struct reader joiner;

	reader_init(&joiner, 0, variant->mode);
	joiner.opts.flags = GPUTAP_STREAMER_JOIN;
	EXPECT_EQ(variant->ring ? -ENOENT : -EINVAL, reader_open(&joiner));
	EXPECT_MESSAGE(variant->ring ? "no stream runs" : "direct mode cannot join");
	EXPECT_FALSE(unit_enabled(0));

	clock_gettime(CLOCK_MONOTONIC, &before);
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_GE(reader->info->streams[0]->start_ns,
		  before.tv_sec * 1000000000ULL + before.tv_nsec);
	if (!variant->ring)
		return;
	ASSERT_EQ(0, reader_open(&joiner));
	EXPECT_EQ(reader->info->streams[0]->start_ns, joiner.info->streams[0]->start_ns);
}

TEST_HARNESS_MAIN
