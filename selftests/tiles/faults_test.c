// SPDX-License-Identifier: MIT
/* A failure of the driver at each step of open, read and close. */
#include "fixture.h"

/* The library has no reason of its own to give this one. */
#define FAULT EREMOTEIO

static bool message_has(int error)
{
	return strstr(gputap_last_error(), strerror(error));
}

static uint64_t ring_bytes_in_use(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };

	must(gputap_module_query(&module));
	return module.total_bytes;
}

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

TEST_F_TIMEOUT(tiles, s5_each_query_can_fail, TEST_SECONDS)
{
	struct session *session = &self->session;
	struct step steps[MAX_STEPS];
	int fds = count_fds();
	size_t count, i;

	ASSERT_EQ(0, session_prepare(session));
	count = list_steps(steps, STANDIN_QUERY_ENGINES, STANDIN_GETPARAM);
	session_end(session);
	/* At the least: the engines, and each tile's distance and cores. */
	ASSERT_LE(1 + 2 * TILES, count);

	for (i = 0; i < count; i++) {
		arm(&steps[i]);
		ASSERT_EQ(-FAULT, session_open(session));
		EXPECT_TRUE(message_has(FAULT));
		session_end(session);
		EXPECT_EQ(fds, count_fds());
	}
	EXPECT_EQ(0, pvc_calls(0, STANDIN_OPEN));
	ASSERT_EQ(0, session_open(session));
	EXPECT_TRUE(session_works(session));
}

TEST_F_TIMEOUT(tiles, s5_each_step_of_open_can_fail, TEST_SECONDS)
{
	struct session *session = &self->session;
	struct step steps[MAX_STEPS];
	size_t count, i;
	int fds;

	ASSERT_EQ(0, session_prepare(session));
	fds = count_fds();
	ASSERT_EQ(0, session_open(session));
	count = list_steps(steps, STANDIN_OPEN, STANDIN_DISABLE);
	ASSERT_EQ(0, session_close(session));
	/* At the least: each tile's open and enable. */
	ASSERT_LE(2 * TILES, count);

	for (i = 0; i < count; i++) {
		arm(&steps[i]);
		session->s = (void *)steps;
		ASSERT_EQ(-FAULT, session_open(session));
		EXPECT_TRUE(message_has(FAULT));
		EXPECT_EQ((void *)steps, (void *)session->s);
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, count_fds());
		EXPECT_TRUE(eventually(!ring_bytes_in_use()));

		ASSERT_EQ(0, session_open(session));
		EXPECT_TRUE(session_works(session));
		ASSERT_EQ(0, session_close(session));
	}
}

TEST_F_TIMEOUT(tiles, s20_failed_tile_rolls_back, TEST_SECONDS)
{
	struct session *session = &self->session;

	must(standin_fail(0, STANDIN_OPEN, 1, ENOMEM));
	EXPECT_EQ(-ENOMEM, session_open(session));
	EXPECT_EQ(0, pvc_calls(1, STANDIN_OPEN));

	/* A second failure, in the rollback, must not hide the first. */
	must(standin_fail(1, STANDIN_OPEN, 1, FAULT));
	must(standin_fail(0, STANDIN_DISABLE, variant->mode == GPUTAP_MODE_RING ? 2 : 1, ETIME));
	EXPECT_EQ(-FAULT, session_open(session));
	EXPECT_TRUE(message_has(FAULT));
	EXPECT_EQ(1, pvc_calls(0, STANDIN_ENABLE));
	EXPECT_EQ(0, pvc_open_tiles());

	ASSERT_EQ(0, session_open(session));
	EXPECT_TRUE(session_works(session));
}

TEST_F_TIMEOUT(tiles, s20_held_tile_rolls_back, TEST_SECONDS)
{
	struct session *session = &self->session, holder;

	session_init(&holder, GPUTAP_MODE_DIRECT);
	holder.opts.tile_mask = 2;
	ASSERT_EQ(0, session_open(&holder));
	EXPECT_EQ(-EBUSY, session_open(session));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "does not share"));
	EXPECT_EQ(2, pvc_open_tiles());
	EXPECT_EQ(2, pvc_enabled_tiles());

	session_end(&holder);
	ASSERT_EQ(0, session_open(session));
	EXPECT_TRUE(session_works(session));
}

/* From this driver, EIO says that the stream is disabled. It is xe that means loss by it. */
TEST_F_TIMEOUT(tiles, s15_records_come_before_the_error_of_a_read, TEST_SECONDS)
{
	static const int errors[] = { EIO, ENODEV, EFAULT };
	struct session *session = &self->session;
	int fds, i;

	ASSERT_EQ(0, session_prepare(session));
	fds = count_fds();
	for (i = 0; i < 3; i++) {
		ASSERT_EQ(0, session_open(session));
		session_sample(session, 2, 3);
		must(standin_fail(i % TILES, STANDIN_READ, 1, errors[i]));
		ASSERT_TRUE(eventually(gputap_streamer_flush(session->s, NULL) == -errors[i]));

		while (session_read(session, 7, sizeof(session_data)) > 0)
			;
		EXPECT_EQ(5 * CORES, session->tally.records);
		EXPECT_EQ(-errors[i], session_read_all(session));
		EXPECT_EQ(0, session->bytes);
		EXPECT_EQ(1, gputap_streamer_ready(session->s));
		EXPECT_EQ(0, session->tally.bad + session->info->hardware_overflows);

		EXPECT_EQ(-errors[i], session_close(session));
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, count_fds());
	}
}

TEST_F_TIMEOUT(tiles, s15_records_come_before_the_error_of_an_unbind, TEST_SECONDS)
{
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, 2, 3);
	pvc_unbind();
	EXPECT_EQ(-ENODEV, session_read_to_end(session));
	EXPECT_EQ(5 * CORES, session->tally.records);
	EXPECT_EQ(-ENODEV, session_close(session));
	session_end(session);

	pvc_restore();
	pvc_idle();
	ASSERT_EQ(0, session_open(session));
	EXPECT_TRUE(session_works(session));
}

TEST_F_TIMEOUT(tiles, s12_an_interrupted_read_is_no_error, TEST_SECONDS)
{
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	must(standin_fail(1, STANDIN_READ, 1, EINTR));
	EXPECT_TRUE(session_works(session));
	EXPECT_EQ(0, session_close(session));
}

TEST_F_TIMEOUT(tiles, s26_a_failed_tile_discards_nothing_of_the_other, TEST_SECONDS)
{
	struct session *session = &self->session;
	unsigned int bad;

	for (bad = 0; bad < TILES; bad++) {
		ASSERT_EQ(0, session_open(session));
		session_sample(session, bad ? 4 : 0, bad ? 0 : 4);
		must(standin_fail(bad, STANDIN_READ, 1, FAULT));
		/* The module meets the fault by itself. In direct mode the next call does. */
		if (variant->mode == GPUTAP_MODE_RING)
			ASSERT_TRUE(eventually(pvc_open_tiles() != 3));

		EXPECT_EQ(4 * CORES, session_read_all(session));
		EXPECT_EQ(4 * CORES, session->tally.on_tile[!bad]);
		EXPECT_EQ(-FAULT, session_read_to_end(session));
		EXPECT_TRUE(message_has(FAULT));
		EXPECT_EQ(0, session->tally.bad);
		EXPECT_EQ(-FAULT, session_close(session));
	}
}

/* The tile has more waiting than each read takes, so that it never runs dry. */
TEST_F_TIMEOUT(tiles, s26_a_busy_tile_does_not_hide_the_error, TEST_SECONDS)
{
	struct session *session = &self->session;
	int ret;

	ASSERT_EQ(0, session_open(session));
	session_sample(session, 2, 0);
	must(standin_fail(1, STANDIN_READ, 1, FAULT));
	ASSERT_TRUE(eventually(gputap_streamer_flush(session->s, NULL) == -FAULT));
	do {
		must(standin_burst(0, 2));
		ret = session_read(session, CORES, sizeof(session_data));
	} while (ret > 0 && session->tally.records < CAPACITY / 4);
	EXPECT_EQ(-FAULT, ret);
	EXPECT_LE(2 * CORES, session->tally.records);
	EXPECT_EQ(0, session->tally.bad + session->tally.gaps);
}

TEST_F_TIMEOUT(tiles, s27_s17_close_frees_all_and_gives_the_first_error, TEST_SECONDS)
{
	static const int errors[][TILES] = { { FAULT, 0 }, { 0, FAULT }, { FAULT, ETIME } };
	struct session *session = &self->session;
	int fds, i;

	ASSERT_EQ(0, session_prepare(session));
	fds = count_fds();
	for (i = 0; i < 3; i++) {
		ASSERT_EQ(0, session_open(session));
		EXPECT_TRUE(session_works(session));
		must(standin_fail(0, STANDIN_DISABLE, 1, errors[i][0]));
		must(standin_fail(1, STANDIN_DISABLE, 1, errors[i][1]));
		EXPECT_EQ(-FAULT, session_close(session));
		EXPECT_TRUE(message_has(FAULT));
		EXPECT_EQ(0, pvc_open_tiles());
		EXPECT_EQ(fds, count_fds());
		EXPECT_TRUE(eventually(!ring_bytes_in_use()));
	}
	ASSERT_EQ(0, session_open(session));
	EXPECT_TRUE(session_works(session));
	EXPECT_EQ(0, session_close(session));
}

TEST_HARNESS_MAIN
