// SPDX-License-Identifier: MIT
/* poll() and the eventfd. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "fixture.h"

#define BURST_BYTES(per_core) (BURST(per_core) * RECORD)

/* Gives the client a watermark and a new eventfd. */
static int notify(struct client *client, uint64_t watermark)
{
	int fd = must(or_errno(eventfd(0, EFD_NONBLOCK)));

	must(client_notify(client, watermark, fd));
	return fd;
}

static long long sleeps_of(pid_t pid)
{
	return read_process_field(pid, "status", "voluntary_ctxt_switches:");
}

static bool stays_asleep(pid_t pid)
{
	long long before = sleeps_of(pid);
	char path[PATH_BYTES];

	sleep_ms(QUIET_MS);
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return sleeps_of(pid) == before && !count_lines_with(path, "R (running)");
}

TEST_F(ring, poll_is_silent_below_the_watermark_and_level_triggered_at_it)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, client_notify(&client, BURST_BYTES(10), -1));
	ASSERT_TRUE(client_feed(&client, 9));
	EXPECT_EQ(0, poll_events(client.fd, QUIET_MS));
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_EQ(POLLIN, poll_events(client.fd, 0));
	EXPECT_EQ(POLLIN, poll_events(client.fd, 0));
	client.page->cursor++;
	EXPECT_EQ(0, poll_events(client.fd, 0));
}

TEST_F(ring, each_reader_has_its_own_watermark)
{
	struct client eager, patient;

	begin(&eager, 0, tiny);
	join_and_start(&patient, 0);
	ASSERT_EQ(0, client_notify(&patient, BURST_BYTES(2), -1));
	ASSERT_TRUE(client_feed(&eager, 1));
	EXPECT_EQ(POLLIN, poll_events(eager.fd, 0));
	EXPECT_EQ(0, poll_events(patient.fd, 0));
	ASSERT_TRUE(client_feed(&eager, 1));
	client_drain(&eager);
	EXPECT_EQ(0, poll_events(eager.fd, 0));
	EXPECT_EQ(POLLIN, poll_events(patient.fd, 0));
}

/* epoll looks at a file again only after a wake-up. */
TEST_F(ring, data_and_the_end_wake_epoll)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = must(or_errno(epoll_create1(0)));
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, client.fd, &event));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	ASSERT_TRUE(client_feed(&client, 1));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, WAIT_MS));
	EXPECT_EQ(EPOLLIN, event.events);
	client_drain(&client);
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	ASSERT_EQ(0, client_leave(&client));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 0));
	EXPECT_EQ(EPOLLHUP, event.events);
}

TEST_F(ring, the_eventfd_fires_for_each_batch_while_the_reader_is_ready)
{
	struct client client;
	int fd;

	begin(&client, 0, tiny);
	fd = notify(&client, BURST_BYTES(10));
	ASSERT_TRUE(client_feed(&client, 9));
	EXPECT_FALSE(fires(fd, QUIET_MS));
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_TRUE(fires(fd, WAIT_MS));
	EXPECT_FALSE(fires(fd, QUIET_MS));
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_TRUE(fires(fd, WAIT_MS));
}

TEST_F(ring, the_eventfd_fires_at_once_if_the_reader_is_ready)
{
	struct client first, late;
	int fd;

	begin(&first, 0, tiny);
	ASSERT_TRUE(client_feed(&first, 1));
	EXPECT_TRUE(fires(notify(&first, 0), 0));

	ASSERT_EQ(0, client_join(&late, 0));
	fd = notify(&late, 0);
	ASSERT_EQ(0, client_start(&late, GPUTAP_START_HISTORY));
	EXPECT_TRUE(fires(fd, 0));
}

TEST_F(ring, the_eventfd_is_silent_while_stopped_and_once_replaced)
{
	struct client running, stopped;
	int replaced, fd;

	begin(&running, 0, tiny);
	replaced = notify(&running, 0);
	ASSERT_EQ(0, client_notify(&running, 0, -1));
	join_and_start(&stopped, 0);
	fd = notify(&stopped, 0);
	ASSERT_EQ(0, client_stop(&stopped));
	ASSERT_TRUE(client_feed(&running, 1));
	EXPECT_FALSE(fires(fd, QUIET_MS));
	EXPECT_FALSE(fires(replaced, 0));
}

TEST_F(ring, an_overflow_fires_the_eventfd_below_the_watermark)
{
	struct client client;
	int fd;

	begin(&client, 0, tiny);
	fd = notify(&client, BURST_BYTES(100));
	ASSERT_EQ(0, driver->force_overflow(0));
	ASSERT_EQ(0, driver->burst(0, 1));
	EXPECT_TRUE(fires(fd, WAIT_MS));
}

TEST_F(ring, an_invalid_cursor_affects_no_other_reader)
{
	const uint64_t cursors[] = { UINT64_MAX, 1ULL << 63, 1ULL << 32, 3, 0 };
	struct client wild, other;
	unsigned int i;
	int fd;

	begin(&wild, 0, tiny);
	notify(&wild, 0);
	join_and_start(&other, 0);
	fd = notify(&other, 0);
	for (i = 0; i < ARRAY_SIZE(cursors); i++) {
		memset(wild.page, 0xff, PAGE_BYTES);
		wild.page->cursor = cursors[i];
		ASSERT_TRUE(client_feed(&other, 1));
		EXPECT_TRUE(fires(fd, WAIT_MS));
		EXPECT_COMPLETE(&other, BURST(i + 1));
	}
	EXPECT_COMPLETE(&wild, BURST(ARRAY_SIZE(cursors)));
	EXPECT_EQ(0, poll_events(wild.fd, 0));
}

/* The watermark is never reached, and the reader reads only when poll() says so. */
TEST_F(ring, small_batches_wake_the_reader_before_descriptors_run_out)
{
	const int rounds = 3 * GPUTAP_MIN_BATCHES;
	struct client client;
	int round, wakes = 0;

	begin(&client, 0, (struct shape){ .batch_count = GPUTAP_MIN_BATCHES });
	ASSERT_EQ(0, client_notify(&client, TINY_DATA_BYTES - TINY_READ_MAX, -1));
	for (round = 0; round < rounds; round++) {
		ASSERT_TRUE(client_feed(&client, 1));
		if (poll_events(client.fd, 0)) {
			client_drain(&client);
			wakes++;
		}
	}
	EXPECT_COMPLETE(&client, BURST(rounds));
	EXPECT_GE(rounds / 4, wakes);
}

TEST_F(ring, poll_gives_err_before_a_join_and_hup_after_leaving)
{
	struct client first, second;

	EXPECT_EQ(POLLERR, poll_events(tap_open(), 0));
	begin(&first, 0, tiny);
	ASSERT_EQ(0, client_join(&second, 0));
	ASSERT_EQ(0, client_leave(&second));
	EXPECT_EQ(POLLHUP, poll_events(second.fd, 0));
	EXPECT_EQ(0, poll_events(first.fd, 0));
}

TEST_F(ring, the_thread_sleeps_while_no_reader_is_started)
{
	struct client client;
	long long sleeps;
	pid_t thread;

	begin(&client, 0, tiny);
	ASSERT_EQ(1, module_threads(&thread));
	sleeps = sleeps_of(thread);
	EXPECT_TRUE(eventually(sleeps_of(thread) > sleeps + 5));
	ASSERT_EQ(0, client_stop(&client));
	EXPECT_TRUE(eventually(stays_asleep(thread)));
}

TEST_F(ring, an_idle_reader_sleeps)
{
	struct client client;
	pid_t child;

	begin(&client, 0, tiny);
	child = fork_child();
	if (!child)
		_exit(poll_events(client.fd, -1));
	EXPECT_TRUE(eventually(stays_asleep(child)));
	EXPECT_EQ(0, client_batch_head(&client));
	ASSERT_EQ(0, driver->burst(0, 1));
	EXPECT_EQ(POLLIN, reap(child));
}

TEST_HARNESS_MAIN
