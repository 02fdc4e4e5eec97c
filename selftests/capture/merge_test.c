// SPDX-License-Identifier: MIT
/* The writer's slices, and merges of recorders that share a stream. */
#include <stdbool.h>
#include <stdlib.h>

#include "kselftest_harness.h"
#include "scratch.h"

#define BATCHES 120
#define MAX_RECORDS 5
#define IPS 7
#define RECORDERS 4
#define SLICE_NS (10 * MS)
#define REPORT_TICKS 1000

/* All batches of a simulated stream, and which of them the recorders captured. */
struct world {
	unsigned int seed;
	struct gputap_stream_info stream;
	struct gputap_batch batches[BATCHES];
	struct record records[BATCHES][MAX_RECORDS];
	uint64_t samples[BATCHES][IPS];
	bool held[BATCHES];
	bool wanted[BATCHES]; /* held or missed */
	/* For an OA stream. */
	unsigned char reports[1 + BATCHES * MAX_RECORDS][SHORT_REPORT_BYTES];
	bool paired[BATCHES]; /* held together with the report before it, with no loss between */
};

static unsigned int below(struct world *world, unsigned int limit)
{
	return rand_r(&world->seed) % limit;
}

static void make_world(struct world *world, unsigned int seed)
{
	uint64_t position, now = 1000 * MS, overflows = 0;
	size_t i, j;

	*world = (struct world){ .seed = seed, .stream = make_stream(1) };
	position = below(world, 2) ? 0 : 1000;
	for (i = 0; i < BATCHES; i++) {
		struct gputap_batch *batch = &world->batches[i];

		/* Drains that found nothing. */
		if (!below(world, 8))
			now += below(world, 25) * MS;
		batch->prev_time_ns = now;
		now += below(world, 3) * MS;
		batch->time_ns = now;
		batch->stream = &world->stream;
		batch->data = world->records[i];
		batch->records = below(world, MAX_RECORDS + 1);
		batch->position = position;
		batch->overflows = !batch->records || !below(world, 10);
		overflows += batch->overflows;
		batch->overflow_total = overflows;
		position += batch->records;

		for (j = 0; j < batch->records; j++) {
			unsigned int ip = below(world, IPS), other = 1 + below(world, 255);

			world->records[i][j] = make_record(world->stream.layout, ip, other);
			world->samples[i][ip] += other;
		}
	}
}

/* Each batch offers the report before it, even across a lost buffer, where the counters jump. */
static void turn_to_oa(struct world *world)
{
	uint64_t ticks = UINT32_MAX - 100 * REPORT_TICKS, lost_buffers = 0;
	size_t count = 1, i, j;

	world->stream = make_oa_stream(1);
	for (i = 0; i < BATCHES; i++) {
		struct gputap_batch *batch = &world->batches[i];

		batch->lost_buffers = batch->overflows && below(world, 2);
		lost_buffers += batch->lost_buffers;
		batch->lost_buffer_total = lost_buffers;
		batch->previous = world->reports[count - 1];
		batch->data = world->reports[count];
		batch->last_report_ns = batch->records ? batch->time_ns : 0;
		ticks += batch->lost_buffers * 777;
		for (j = 0; j < batch->records; j++, ticks += REPORT_TICKS)
			fill_report(world->reports[count++], world->stream.layout, ticks, ticks);
	}
}

/* One recorder, which starts, stops, ticks and loses batches at random. */
static void record(struct world *world, struct scratch *scratch, uint64_t slice_ns)
{
	uint32_t flags = below(world, 4) ? 0 : GPUTAP_WRITER_RAW;
	struct gputap_writer *writer = scratch_writer(scratch, &world->stream, flags, slice_ns);
	size_t i = below(world, 4) ? below(world, BATCHES) : 0;
	size_t end = i + 1 + below(world, BATCHES - i);
	struct gputap_batch missed = { .stream = &world->stream };
	bool begun = false, chained = false;
	unsigned int to_miss = 0;

	for (; i < end; i++) {
		struct gputap_batch batch = world->batches[i];

		world->wanted[i] = true;
		chained &= !batch.lost_buffers;
		if (!begun)
			batch.previous = NULL;
		if (!to_miss && !below(world, 25))
			to_miss = 1 + below(world, 12);
		if (to_miss) {
			/* As when the release finds the bytes overwritten. */
			must(gputap_writer_stage(writer, &batch));
			missed.lost_records += batch.records;
			missed.overflows += batch.overflows;
			missed.position = batch.position + batch.records;
			missed.overflow_total = batch.overflow_total;
			missed.lost_buffers += batch.lost_buffers;
			missed.lost_buffer_total = batch.lost_buffer_total;
			chained &= !batch.records;
			to_miss--;
			if (i + 1 < end && below(world, 4))
				continue;
			batch = missed;
		} else {
			batch.lost_records = missed.lost_records;
			batch.overflows += missed.overflows;
			batch.lost_buffers += missed.lost_buffers;
			world->held[i] = true;
			world->paired[i] |= chained;
			chained |= batch.records;
			begun |= batch.records;
		}
		must(add_batch(writer, &batch));
		missed.lost_records = 0;
		missed.overflows = 0;
		missed.lost_buffers = 0;
		if (!below(world, 10))
			must(gputap_writer_tick(writer, batch.time_ns + below(world, 40) * MS));
	}
	must(gputap_writer_finish(writer));
	gputap_writer_close(writer);
}

struct totals {
	uint64_t records;
	uint64_t lost;
	uint64_t overflows;
	uint64_t samples[IPS];
	uint64_t lost_buffers;
	struct gputap_oa_deltas deltas;
};

static void add_true_deltas(struct totals *totals, uint64_t pairs)
{
	unsigned int n;

	totals->deltas.pairs += pairs;
	totals->deltas.delta[0] += pairs * REPORT_TICKS;
	totals->deltas.delta[1] += pairs * REPORT_TICKS * CLOCKS_PER_TICK;
	for (n = 0; n < 36 + 8 + 8; n++)
		totals->deltas.delta[2 + n] += pairs * REPORT_TICKS * (n + 1);
}

static struct totals true_totals(const struct world *world)
{
	struct totals totals = {};
	size_t i, ip;

	for (i = 0; i < BATCHES; i++) {
		if (!world->wanted[i])
			continue;
		totals.overflows += world->batches[i].overflows;
		*(world->held[i] ? &totals.records : &totals.lost) += world->batches[i].records;
		totals.lost_buffers += world->batches[i].lost_buffers;
		if (!world->held[i] || !world->batches[i].records)
			continue;
		if (world->stream.unit == GPUTAP_UNIT_OA)
			add_true_deltas(&totals, world->batches[i].records - !world->paired[i]);
		else
			for (ip = 0; ip < IPS; ip++)
				totals.samples[ip] += world->samples[i][ip];
	}
	return totals;
}

/* Returns the records that could not be merged. */
static uint64_t merge_recorders(struct world *world, size_t count, bool same_slices,
				struct totals *totals)
{
	struct scratch scratches[RECORDERS + 1];
	const struct gputap_profile_info *info;
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	uint64_t unmerged;
	size_t i;

	for (i = 0; i < count; i++)
		record(world, &scratches[i], same_slices ? SLICE_NS : SLICE_NS + 3 * i * MS);
	/* Now and then, the first capture is given twice. */
	scratches[count] = scratches[0];
	must(scratch_load(scratches, count + !below(world, 4), &profile));

	info = gputap_profile_info(profile);
	*totals = (struct totals){
		.records = info->records + info->oa.records,
		.lost = info->lost_records + info->oa.lost_records,
		.overflows = info->hardware_overflows + info->oa.hardware_overflows,
		.lost_buffers = info->oa.lost_buffers,
	};
	if (info->totals_count)
		totals->deltas = gputap_profile_totals(profile, 0)->deltas;
	for (i = 0; (row = gputap_profile_row(profile, i)); i++)
		totals->samples[row->stalls.ip] = row->stalls.count[GPUTAP_STALL_OTHER];
	unmerged = info->unmerged_records + info->oa.unmerged_records;
	must(info->truncated_count > 0);
	gputap_profile_destroy(profile);
	for (i = 0; i < count; i++)
		fclose(scratches[i].file);
	return unmerged;
}

FIXTURE(recorders){};

FIXTURE_VARIANT(recorders)
{
	bool oa;
	unsigned int seeds;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(recorders, stall) { false, 1500 };
FIXTURE_VARIANT_ADD(recorders, oa) { true, 400 };
/* clang-format on */

FIXTURE_SETUP(recorders)
{
}

FIXTURE_TEARDOWN(recorders)
{
}

TEST_F(recorders, that_overlap_merge_exactly)
{
	static struct world world;
	unsigned int seed;

	for (seed = 0; seed < variant->seeds; seed++) {
		struct totals got, expected;

		make_world(&world, seed);
		if (variant->oa)
			turn_to_oa(&world);
		EXPECT_EQ(0, merge_recorders(&world, 1 + seed % RECORDERS, true, &got));
		expected = true_totals(&world);
		ASSERT_EQ(0, memcmp(&expected, &got, sizeof(got)))
		TH_LOG("with seed %u", seed);
	}
}

TEST(different_slice_lengths_count_nothing_twice)
{
	static struct world world;
	unsigned int seed, inexact = 0, ip;

	for (seed = 0; seed < 400; seed++) {
		struct totals got, expected;
		uint64_t unmerged;

		make_world(&world, seed);
		unmerged = merge_recorders(&world, RECORDERS, false, &got);
		expected = true_totals(&world);
		ASSERT_EQ(expected.records, got.records + unmerged);
		ASSERT_EQ(expected.lost + unmerged, got.lost);
		ASSERT_EQ(expected.overflows, got.overflows);
		for (ip = 0; ip < IPS; ip++)
			ASSERT_GE(expected.samples[ip], got.samples[ip]);
		inexact += unmerged > 0;
	}
	EXPECT_LT(0, inexact);
}

static int count_slices(const struct scratch *scratch)
{
	const struct gputap_item *item;
	struct gputap_reader *reader;
	int slices = 0;

	must(gputap_reader_open(scratch->path, &reader));
	while (gputap_reader_next(reader, &item) > 0)
		slices += item->kind == GPUTAP_ITEM_SLICE;
	gputap_reader_close(reader);
	return slices;
}

FIXTURE(writer)
{
	struct gputap_stream_info stream;
	struct scratch scratch;
	struct gputap_writer *writer;
	struct record record;
	struct gputap_batch batch;
};

FIXTURE_SETUP(writer)
{
	self->stream = make_stream(1);
	self->writer = scratch_writer(&self->scratch, &self->stream, 0, 0);
	self->record = make_record(self->stream.layout, 1, 1);
	self->batch = (struct gputap_batch){
		.stream = &self->stream, .data = &self->record, .records = 1, .time_ns = MS
	};
}

FIXTURE_TEARDOWN(writer)
{
	gputap_writer_close(self->writer);
	fclose(self->scratch.file);
}

TEST_F(writer, slices_follow_time_not_batches)
{
	uint64_t ms;

	/* It joins 5 ms before a boundary, and ticks just before each drain. */
	for (ms = 95; ms < 1100; ms++) {
		self->batch.position = ms;
		self->batch.prev_time_ns = ms * MS;
		self->batch.time_ns = (ms + 1) * MS;
		ASSERT_EQ(0, gputap_writer_tick(self->writer, self->batch.time_ns));
		ASSERT_EQ(0, add_batch(self->writer, &self->batch));
	}
	EXPECT_EQ(5 + 10, count_slices(&self->scratch));
}

TEST_F(writer, a_tick_writes_the_open_slice_of_an_idle_gpu)
{
	ASSERT_EQ(0, add_batch(self->writer, &self->batch));
	ASSERT_EQ(0, gputap_writer_tick(self->writer, 99 * MS));
	EXPECT_EQ(0, count_slices(&self->scratch));
	ASSERT_EQ(0, gputap_writer_tick(self->writer, 150 * MS));
	EXPECT_EQ(1, count_slices(&self->scratch));
}

TEST_F(writer, misuse_is_refused)
{
	struct gputap_stream_info other = make_stream(2);

	EXPECT_EQ(-EINVAL, gputap_writer_commit(self->writer));
	ASSERT_EQ(0, add_batch(self->writer, &self->batch));
	EXPECT_EQ(-EINVAL, add_batch(self->writer, &self->batch));
	self->batch.stream = &other;
	EXPECT_EQ(-ENOENT, add_batch(self->writer, &self->batch));
	ASSERT_EQ(0, gputap_writer_finish(self->writer));
	EXPECT_EQ(-EINVAL, gputap_writer_add_stream(self->writer, &other));
}

static int fail_third_call(void *calls, const void *data, size_t bytes)
{
	(void)data;
	(void)bytes;
	return ++*(int *)calls == 3 ? -ENOSPC : 0;
}

TEST(nothing_follows_a_failed_write)
{
	struct gputap_writer_opts opts = { .size = sizeof(opts), .sink = fail_third_call };
	struct gputap_stream_info stream = make_stream(1);
	struct gputap_writer *writer;
	int calls = 0;

	opts.context = &calls;
	ASSERT_EQ(0, gputap_writer_open(&opts, &writer));
	EXPECT_EQ(-ENOSPC, gputap_writer_add_stream(writer, &stream));
	EXPECT_EQ(-ENOSPC, gputap_writer_finish(writer));
	EXPECT_EQ(3, calls);
	gputap_writer_close(writer);
}

TEST_HARNESS_MAIN
