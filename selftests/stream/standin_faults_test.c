// SPDX-License-Identifier: MIT
/* A failure of the driver at each step of open, read and close. */
#include "common/harness.h"
#include "pvc.h"

READER_FIXTURE(tiles)

/* The library never returns this errno by itself, so it must have come from the driver. */
#define FAULT EREMOTEIO

struct step {
	unsigned int tile;
	enum standin_call call;
	uint32_t nth;
};

#define MAX_STEPS 64

/* Every call, from first to last, that the driver has had since its reset. */
static size_t list_steps(struct step *steps, enum standin_call first, enum standin_call last)
{
	struct step step;
	size_t count = 0;

	for (step.tile = 0; step.tile < TILES; step.tile++)
		for (step.call = first; step.call <= last; step.call++)
			for (step.nth = pvc_calls(step.tile, step.call); step.nth; step.nth--)
				steps[must(count < MAX_STEPS ? (int)count++ : -E2BIG)] = step;
	return count;
}

static void arm(const struct step *step)
{
	ksft_print_msg("tile %u, %s, call %u\n", step->tile, standin_call_name(step->call),
		       step->nth);
	must(standin_fail(step->tile, step->call, step->nth, FAULT));
}

/* The stall source and the OA source each ask for themselves, so a fault shows in one of them. */
TEST_F(tiles, each_query_can_fail)
{
	struct reader *reader = &self->reader;
	struct gputap_source *oa;
	struct step steps[MAX_STEPS];
	int fds = open_fds();
	size_t count, i;
	int err;

	ASSERT_EQ(0, reader_activate(reader));
	count = list_steps(steps, STANDIN_QUERY_ENGINES, STANDIN_QUERY_CORES);
	reader_end(reader);
	/* At the least: the engines, and each tile's distance and cores. */
	ASSERT_LE(1 + 2 * TILES, count);

	for (i = 0; i < count; i++) {
		arm(&steps[i]);
		err = reader_activate(reader);
		if (!err)
			err = gputap_device_find_source(reader->device, GPUTAP_OA_SOURCE, &oa);
		ASSERT_EQ(-FAULT, err);
		EXPECT_MESSAGE(strerror(FAULT));
		reader_end(reader);
		EXPECT_EQ(fds, open_fds());
	}
	EXPECT_EQ(0, pvc_calls(0, STANDIN_OPEN));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(tiles, each_step_of_open_can_fail)
{
	struct reader *reader = &self->reader;
	struct step steps[MAX_STEPS];
	size_t count, i;
	int fds;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	ASSERT_EQ(0, reader_open(reader));
	count = list_steps(steps, STANDIN_OPEN, STANDIN_DISABLE);
	ASSERT_EQ(0, reader_close(reader));
	/* At the least: each tile's open and enable. */
	ASSERT_LE(2 * TILES, count);

	for (i = 0; i < count; i++) {
		arm(&steps[i]);
		reader->s = (void *)steps;
		ASSERT_EQ(-FAULT, reader_open(reader));
		EXPECT_MESSAGE(strerror(FAULT));
		EXPECT_EQ((void *)steps, (void *)reader->s);
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, open_fds());
		EXPECT_TRUE(eventually(!ring_total_bytes()));

		ASSERT_EQ(0, reader_open(reader));
		EXPECT_TRUE(reader_works(reader));
		ASSERT_EQ(0, reader_close(reader));
	}
}

TEST_F(tiles, failed_tile_rolls_back)
{
	struct reader *reader = &self->reader;

	must(standin_fail(0, STANDIN_OPEN, 1, ENOMEM));
	EXPECT_EQ(-ENOMEM, reader_open(reader));
	EXPECT_EQ(0, pvc_calls(1, STANDIN_OPEN));

	/* A second failure, in the rollback, must not hide the first. */
	must(standin_fail(1, STANDIN_OPEN, 1, FAULT));
	must(standin_fail(0, STANDIN_DISABLE, variant->ring ? 2 : 1, ETIME));
	EXPECT_EQ(-FAULT, reader_open(reader));
	EXPECT_MESSAGE(strerror(FAULT));
	EXPECT_EQ(1, pvc_calls(0, STANDIN_ENABLE));
	EXPECT_EQ(0, pvc_open_tiles());

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(tiles, held_tile_rolls_back)
{
	struct reader *reader = &self->reader, holder;

	reader_init(&holder, 0, GPUTAP_MODE_DIRECT);
	holder.opts.tile_mask = 2;
	ASSERT_EQ(0, reader_open(&holder));
	EXPECT_EQ(-EBUSY, reader_open(reader));
	EXPECT_MESSAGE("does not share");
	EXPECT_EQ(2, pvc_open_tiles());
	EXPECT_EQ(2, pvc_enabled_tiles());

	reader_end(&holder);
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
}

/* From i915, EIO means that the stream is disabled. Only from xe does it mean loss. */
TEST_F(tiles, records_come_before_the_error_of_a_read)
{
	static const int errors[] = { EIO, ENODEV, EFAULT };
	struct reader *reader = &self->reader;
	int fds, i;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	for (i = 0; i < 3; i++) {
		ASSERT_EQ(0, reader_open(reader));
		pvc_sample(reader, 2, 3);
		must(standin_fail(i % TILES, STANDIN_READ, 1, errors[i]));
		ASSERT_TRUE(eventually(gputap_streamer_flush(reader->s, NULL) == -errors[i]));

		while (reader_read(reader, 7, sizeof(reader_data)) > 0)
			;
		EXPECT_EQ(5 * CORES, reader->tally.records);
		EXPECT_EQ(-errors[i], reader_read_all(reader));
		EXPECT_EQ(0, reader->bytes);
		EXPECT_EQ(1, gputap_streamer_ready(reader->s));
		EXPECT_EQ(0, reader->tally.bad + reader->info->hardware_overflows);

		EXPECT_EQ(-errors[i], reader_close(reader));
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, open_fds());
	}
}

TEST_F(tiles, records_come_before_the_error_of_an_unbind)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 2, 3);
	ASSERT_EQ(0, unit_unbind(0));
	EXPECT_EQ(-ENODEV, reader_read_to_end(reader));
	EXPECT_EQ(5 * CORES, reader->tally.records);
	EXPECT_EQ(-ENODEV, reader_close(reader));
	reader_end(reader);

	ASSERT_EQ(0, unit_bind(0));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(tiles, an_interrupted_read_is_no_error)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	must(standin_fail(1, STANDIN_READ, 1, EINTR));
	EXPECT_TRUE(reader_works(reader));
	EXPECT_EQ(0, reader_close(reader));
}

TEST_F(tiles, a_failed_tile_discards_nothing_of_the_other)
{
	struct reader *reader = &self->reader;
	unsigned int bad;

	for (bad = 0; bad < TILES; bad++) {
		ASSERT_EQ(0, reader_open(reader));
		pvc_sample(reader, bad ? 4 : 0, bad ? 0 : 4);
		must(standin_fail(bad, STANDIN_READ, 1, FAULT));
		/* The module meets the fault by itself. In direct mode the next call does. */
		if (variant->ring)
			ASSERT_TRUE(eventually(pvc_open_tiles() != 3));

		EXPECT_EQ(4 * CORES, reader_read_all(reader));
		EXPECT_EQ(4 * CORES, reader->tally.on_unit[!bad]);
		EXPECT_EQ(-FAULT, reader_read_to_end(reader));
		EXPECT_MESSAGE(strerror(FAULT));
		EXPECT_EQ(0, reader->tally.bad);
		EXPECT_EQ(-FAULT, reader_close(reader));
	}
}

/* The tile has more waiting than each read takes, so that it never runs dry. */
TEST_F(tiles, a_busy_tile_does_not_hide_the_error)
{
	struct reader *reader = &self->reader;
	int ret;

	ASSERT_EQ(0, reader_open(reader));
	pvc_sample(reader, 2, 0);
	must(standin_fail(1, STANDIN_READ, 1, FAULT));
	ASSERT_TRUE(eventually(gputap_streamer_flush(reader->s, NULL) == -FAULT));
	do {
		must(standin_burst(0, 2));
		ret = reader_read(reader, CORES, sizeof(reader_data));
	} while (ret > 0 && reader->tally.records < CAPACITY / 4);
	EXPECT_EQ(-FAULT, ret);
	EXPECT_LE(2 * CORES, reader->tally.records);
	EXPECT_EQ(0, reader->tally.bad + reader->tally.gaps);
}

TEST_F(tiles, close_frees_all_and_gives_the_first_error)
{
	static const int errors[][TILES] = { { FAULT, 0 }, { 0, FAULT }, { FAULT, ETIME } };
	struct reader *reader = &self->reader;
	int fds, i;

	ASSERT_EQ(0, reader_activate(reader));
	fds = open_fds();
	for (i = 0; i < 3; i++) {
		ASSERT_EQ(0, reader_open(reader));
		EXPECT_TRUE(reader_works(reader));
		must(standin_fail(0, STANDIN_DISABLE, 1, errors[i][0]));
		must(standin_fail(1, STANDIN_DISABLE, 1, errors[i][1]));
		EXPECT_EQ(-FAULT, reader_close(reader));
		EXPECT_MESSAGE(strerror(FAULT));
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, open_fds());
		EXPECT_TRUE(eventually(!ring_total_bytes()));
	}
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(reader_works(reader));
	EXPECT_EQ(0, reader_close(reader));
}

TEST_HARNESS_MAIN
