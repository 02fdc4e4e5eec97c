// SPDX-License-Identifier: MIT
/* Clients: readers whose file speaks the stall protocol of the driver. */
#include <sys/syscall.h>
#include <sys/time.h>

#include "fixture.h"

#define ANSWER_BYTES 1024

static char data[CAPACITY * RECORD];

/* Joins the stream of unit 0 as a client. The file is disabled, and does not block. */
static int open_client(uint32_t wait_records)
{
	struct gputap_ioc_driver_protocol protocol = { .wait_records = wait_records, .stride = 1 };
	struct gputap_ioc_join join = join_args(0);
	const int fd = tap_open();

	must(tap_call(fd, GPUTAP_IOC_JOIN, &join));
	must(tap_call(fd, GPUTAP_IOC_DRIVER_PROTOCOL, &protocol));
	must(or_errno(fcntl(fd, F_SETFL, O_NONBLOCK)));
	return fd;
}

static int open_enabled_client(void)
{
	const int fd = open_client(1);

	must(unit_enable(fd));
	return fd;
}

struct result {
	struct tally tally;
	unsigned int failed_reads; /* with EIO, which is xe's sign of loss */
	int error; /* of the last read */
};

/* Reads in pieces of @bytes until nothing is left, and returns the records so far. */
static uint64_t take(int fd, size_t bytes, struct result *result)
{
	int ret;

	while ((ret = or_errno(read(fd, data, bytes))) > 0 || ret == -EIO) {
		if (ret > 0)
			tally_add(&result->tally, 0, data, ret);
		else
			must(++result->failed_reads < 100000 ? 0 : ret);
	}
	result->error = ret;
	return result->tally.records;
}

static bool is_told_of_loss(const struct result *result)
{
	return result->failed_reads || result->tally.flagged;
}

static void on_alarm(int signal __attribute__((unused)))
{
}

/* A blocking read on an idle unit, under a signal whose handler asks for calls to restart. */
static int read_until_signal(int fd)
{
	const struct itimerval often = { { .tv_usec = 20000 }, { .tv_usec = 20000 } };
	int ret;

	signal(SIGALRM, on_alarm);
	fcntl(fd, F_SETFL, 0);
	setitimer(ITIMER_REAL, &often, NULL);
	ret = or_errno(read(fd, data, sizeof(data)));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	return ret;
}

/* Takes a disabled stream file through its life, and writes down each answer. */
static void try_everything(int fd, char answers[ANSWER_BYTES])
{
	FILE *out = fmemopen(answers, ANSWER_BYTES, "w");
	struct result first = {}, second = {};

	fprintf(out, "disabled %d", or_errno(read(fd, data, sizeof(data))));
	fprintf(out, " poll %d", poll_events(fd, 0));
	fprintf(out, " enable %d", unit_enable(fd));
	fprintf(out, " again %d", unit_enable(fd));
	fprintf(out, " empty %d", or_errno(read(fd, data, sizeof(data))));
	fprintf(out, " no room %d", or_errno(read(fd, data, 0)));
	fprintf(out, " signal %d", read_until_signal(fd));
	fprintf(out, " unknown %d", tap_call(fd, _IO('i', 9), NULL));

	must(driver->burst(0, 100));
	fprintf(out, " poll %d", poll_events(fd, WAIT_MS));
	fprintf(out, " bad address %d", or_errno(syscall(SYS_read, fd, NULL, RECORD)));
	eventually(take(fd, 7 * RECORD, &first) >= BURST(100));
	fprintf(out, " records %" PRIu64 " gaps %" PRIu64 " bad %" PRIu64 " loss %d then %d",
		first.tally.records, first.tally.gaps, first.tally.bad, is_told_of_loss(&first),
		first.error);

	must(driver->force_overflow(0));
	must(driver->burst(0, 10));
	eventually(take(fd, sizeof(data), &second) >= BURST(10));
	fprintf(out, " records %" PRIu64 " EIO %u flagged %d", second.tally.records,
		second.failed_reads, !!second.tally.flagged);

	fprintf(out, " disable %d", tap_call(fd, STREAM_DISABLE, NULL));
	fprintf(out, " again %d", tap_call(fd, STREAM_DISABLE, NULL));
	fprintf(out, " disabled %d", or_errno(read(fd, data, sizeof(data))));
	fprintf(out, " sampling %d", unit_enabled(0));
	fclose(out);
}

TEST_F(ring, a_client_gets_the_answers_that_the_driver_gives)
{
	char of_driver[ANSWER_BYTES], of_module[ANSWER_BYTES];
	int fd = must(unit_open_stream(0));
	struct client publisher;

	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_NONBLOCK));
	try_everything(fd, of_driver);
	close(fd);
	TH_LOG("%s", of_driver);
	EXPECT_NE(NULL, strstr(of_driver, "records 800 gaps 0 bad 0 loss 0"));

	ASSERT_EQ(0, client_publish(&publisher, 0, roomy()));
	try_everything(open_client(1), of_module);
	EXPECT_STREQ(of_driver, of_module);
}

TEST_F(ring, each_client_has_its_own_position_and_begins_at_its_enable)
{
	struct result of_early = {}, of_late = {};
	struct client reader;
	int early, late;

	begin(&reader, 0, tiny);
	early = open_enabled_client();
	late = open_client(1);
	EXPECT_EQ(3, tap_members(0));
	/* These are still in the driver's buffer when the second client enables its file. */
	ASSERT_EQ(0, driver->burst(0, 100));
	ASSERT_EQ(0, unit_enable(late));
	ASSERT_EQ(0, driver->burst(0, 10));
	ASSERT_EQ(0, client_flush(&reader));

	EXPECT_COMPLETE(&reader, BURST(110));
	EXPECT_EQ(BURST(110), take(early, RECORD, &of_early));
	EXPECT_EQ(reader.tally.hash, of_early.tally.hash);
	EXPECT_EQ(BURST(10), take(late, sizeof(data), &of_late));
	EXPECT_EQ(BURST(100), of_late.tally.skipped_at_first);
	EXPECT_FALSE(is_told_of_loss(&of_early) || is_told_of_loss(&of_late));
}

TEST_F(ring, a_paused_client_loses_nothing_within_the_ring_and_is_told_once_of_more)
{
	const uint32_t per_core = TINY_READ_MAX / RECORD / CORES;
	const uint32_t bursts_that_fit = (TINY_DATA_BYTES - TINY_READ_MAX) / TINY_READ_MAX;
	struct client reader;
	struct result result = {};
	uint32_t i;
	int fd;

	begin(&reader, 0, tiny);
	fd = open_enabled_client();
	for (i = 0; i < bursts_that_fit; i++)
		ASSERT_TRUE(client_feed(&reader, per_core));
	EXPECT_EQ(BURST(per_core) * bursts_that_fit, take(fd, sizeof(data), &result));
	EXPECT_FALSE(is_told_of_loss(&result));

	for (i = 0; i < 3 * bursts_that_fit; i++)
		ASSERT_TRUE(client_feed(&reader, per_core));
	take(fd, 100 * RECORD, &result);
	EXPECT_EQ(1, result.failed_reads + result.tally.flagged);
	EXPECT_EQ(0, result.tally.bad);
	EXPECT_LT(0, result.tally.gaps);
	EXPECT_EQ(unit_produced(0), result.tally.records + result.tally.gaps);
}

TEST_F(ring, a_client_that_is_too_slow_gets_intact_records_and_is_told_of_each_gap)
{
	struct client reader;
	struct result result = {};
	unsigned int gaps_seen = 0;
	int fd, ret;

	begin(&reader, 0, (struct shape){ .data_bytes = 128 * KIB });
	fd = open_enabled_client();
	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	ASSERT_EQ(0, driver->set_rate(0, 40000));
	while (gaps_seen < 10) {
		const struct result before = result;

		while ((ret = or_errno(read(fd, data, 8 * RECORD))) == -EIO)
			result.failed_reads++;
		ASSERT_LT(0, ret);
		tally_add(&result.tally, 0, data, ret);
		gaps_seen += result.failed_reads > before.failed_reads ||
			     result.tally.flagged > before.tally.flagged;
		ASSERT_TRUE(gaps_seen || !result.tally.gaps);
		sleep_ms(1);
	}
	EXPECT_EQ(0, result.tally.bad);
	EXPECT_LT(0, result.tally.gaps);
}

TEST_F(ring, poll_waits_for_the_clients_count_and_a_nonblocking_read_does_not)
{
	struct client reader;
	struct result result = {};
	int fd;

	begin(&reader, 0, tiny);
	fd = open_client(BURST(10));
	ASSERT_EQ(0, unit_enable(fd));
	ASSERT_TRUE(client_feed(&reader, 9));
	EXPECT_EQ(0, poll_events(fd, 0));
	ASSERT_TRUE(client_feed(&reader, 1));
	EXPECT_EQ(POLLIN, poll_events(fd, 0));
	EXPECT_EQ(RECORD, read(fd, data, 2 * RECORD - 1));
	EXPECT_EQ(0, poll_events(fd, 0));
	EXPECT_EQ(BURST(10) - 1, take(fd, sizeof(data), &result));
}

/* That is what xe gives after a reset. */
TEST_F(ring, after_its_last_records_an_ended_stream_gives_enodev)
{
	struct client reader;
	struct result result = {};
	int fd;

	begin(&reader, 0, tiny);
	fd = open_enabled_client();
	ASSERT_EQ(0, driver->burst(0, 10));
	ASSERT_EQ(0, system_sleep("freezer"));
	EXPECT_EQ(BURST(10), take(fd, sizeof(data), &result));
	EXPECT_EQ(-ENODEV, result.error);
	EXPECT_EQ(POLLIN, poll_events(fd, 0));
	EXPECT_EQ(0, tap_call(fd, STREAM_DISABLE, NULL));
	EXPECT_EQ(-ENODEV, unit_enable(fd));
}

TEST_HARNESS_MAIN
