// SPDX-License-Identifier: MIT
/* One reader: START, FLUSH and STOP, a pause, and history. */
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "fixture.h"

#define PAUSE_MS 1000
#define ROUNDS 10

TEST_F(ring, a_burst_arrives_whole)
{
	struct client client;

	begin(&client, 0, roomy());
	ASSERT_EQ(0, driver->burst(0, MODEL_XECORE_RECORDS / 2));
	ASSERT_EQ(0, client_stop(&client));
	EXPECT_COMPLETE(&client, BURST(MODEL_XECORE_RECORDS / 2));
	EXPECT_EQ(client.tally.records, client.at.record);
	EXPECT_EQ(client.tally.records * RECORD, client.at.pos);
	EXPECT_EQ(client.seq, client.at.batch);
	EXPECT_EQ(0, client.at.hw_events);

	ASSERT_EQ(0, client_leave(&client));
	EXPECT_EQ(GPUTAP_STATE_CLOSED, client_state(&client));
	EXPECT_ENDED(&client, GPUTAP_STATE_CLOSED, 0);
	EXPECT_TRUE(unit_free(0));
}

/* A page table covers 512 pages. The ring's second copy shows that each page is in its place. */
TEST_F(ring, the_first_lap_takes_no_fault_for_each_page)
{
	struct rusage before, after;
	struct client client;
	const char *data;
	size_t bytes;

	begin(&client, 0, roomy());
	ASSERT_EQ(0, driver->burst(0, MODEL_XECORE_RECORDS / 2));
	ASSERT_EQ(0, client_flush(&client));
	data = (const char *)client.header + client.params.data_offset;
	bytes = client.params.data_bytes;
	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &before));
	EXPECT_EQ(0, memcmp(data, data + bytes, bytes));
	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &after));
	EXPECT_GT(2 * bytes / PAGE_BYTES / 64, after.ru_minflt - before.ru_minflt);
	EXPECT_COMPLETE(&client, BURST(MODEL_XECORE_RECORDS / 2));
}

TEST_F(ring, a_joiner_sees_the_publishers_description)
{
	struct client first, joiner, next;
	struct gputap_ioc_attach args;
	struct gputap_ioc_join name = join_args(1);

	ASSERT_EQ(0, attach_args(&args, 1, tiny));
	args.desc.period = 1757;
	args.desc.clock_hz = 1ULL << 33;
	memset(args.desc.metric_set, 0x5a, sizeof(args.desc.metric_set));
	ASSERT_EQ(0, client_publish_args(&first, 1, &args));
	ASSERT_EQ(0, client_join(&joiner, 1));

	EXPECT_EQ(0, memcmp(&args.desc, &joiner.params.desc, sizeof(args.desc)));
	EXPECT_EQ(0, memcmp(&first.params, &joiner.params, sizeof(first.params)));
	EXPECT_EQ(0, memcmp(&first.params, &joiner.header->params, sizeof(first.params)));
	EXPECT_STREQ(name.device, joiner.params.device);
	EXPECT_EQ(TINY_DATA_BYTES, joiner.params.data_bytes);
	EXPECT_EQ(TINY_READ_MAX, joiner.params.read_max);
	EXPECT_EQ(TINY_BATCHES, joiner.params.batch_count);
	EXPECT_EQ(DEFAULT_INTERVAL_NS, joiner.params.interval_ns);
	EXPECT_EQ(TINY_RING_BYTES + TINY_DATA_BYTES, joiner.params.map_bytes);
	EXPECT_EQ(TINY_RING_BYTES, tap_info().total_bytes);

	ASSERT_EQ(0, client_leave(&first));
	ASSERT_EQ(0, client_leave(&joiner));
	ASSERT_EQ(0, client_publish(&next, 1, tiny));
	EXPECT_NE(0, memcmp(first.params.uuid, next.params.uuid, sizeof(next.params.uuid)));
}

TEST_F(ring, the_unit_samples_only_while_a_reader_is_started)
{
	struct gputap_ioc_attach args;
	struct client client;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, unit_enable(args.stream_fd));
	ASSERT_EQ(0, client_publish_args(&client, 0, &args));
	EXPECT_FALSE(unit_enabled(0));
	ASSERT_EQ(0, client_start(&client, 0));
	EXPECT_TRUE(unit_enabled(0));
	ASSERT_EQ(0, client_stop(&client));
	EXPECT_FALSE(unit_enabled(0));
	EXPECT_FALSE(unit_free(0));
	ASSERT_EQ(0, client_start(&client, 0));
	client_close(&client);
	EXPECT_FALSE(unit_enabled(0));
	EXPECT_TRUE(unit_free(0));
}

TEST_F(ring, stop_delivers_all_that_was_sampled_before_it)
{
	struct client client;
	uint64_t produced;
	int round;

	ASSERT_EQ(0, driver->set_rate(0, MODEL_DEFAULT_RATE));
	for (round = 0; round < ROUNDS / 2; round++) {
		begin(&client, 0, roomy());
		ASSERT_TRUE(client_collect(&client, 1));
		produced = unit_produced(0);
		ASSERT_EQ(0, client_stop(&client));
		EXPECT_LE(produced, client_drain(&client));
		EXPECT_EQ(0, client.tally.gaps + client.tally.bad + client.lost);
		client_close(&client);
	}
}

static void flush_phases(struct __test_metadata *_metadata, uint64_t interval_ns)
{
	struct client client;
	int round;

	begin(&client, 0, (struct shape){ .interval_ns = interval_ns });
	for (round = 1; round <= ROUNDS; round++) {
		ASSERT_EQ(0, driver->burst(0, 50));
		ASSERT_EQ(0, client_flush(&client));
		EXPECT_EQ(BURST(50 * round), client.at.record);
		EXPECT_COMPLETE(&client, BURST(50 * round));
	}
	client_close(&client);
}

TEST_F(ring, flush_separates_phases_at_any_interval)
{
	flush_phases(_metadata, GPUTAP_MIN_INTERVAL_NS);
	flush_phases(_metadata, DEFAULT_INTERVAL_NS);
	flush_phases(_metadata, GPUTAP_MAX_INTERVAL_NS);
}

static volatile sig_atomic_t ticks;

static void count_tick(int number)
{
	(void)number;
	ticks++;
}

/* The signal comes far more often than a FLUSH takes, as a CPU profiler's does. */
TEST_F(ring, flush_ends_under_a_fast_timer_signal)
{
	const struct itimerval timer = { { .tv_usec = 2000 }, { .tv_usec = 2000 } };
	struct sigaction action = { .sa_handler = count_tick };
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, driver->burst(0, 10));
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &timer, NULL));
	EXPECT_EQ(0, client_flush(&client));
	EXPECT_COMPLETE(&client, BURST(10));

	action.sa_flags = SA_RESTART;
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	EXPECT_EQ(0, client_stop(&client));
	EXPECT_LT(0, ticks);
}

static void set_priority(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	must(or_errno(sched_setscheduler(0, SCHED_FIFO, &param)));
}

/* Once it is continued, the child keeps all but real-time tasks off a CPU for a while. */
static pid_t fork_hog(int cpu)
{
	pid_t pid = fork_child();
	uint64_t end_ns;
	cpu_set_t cpus;

	if (pid) {
		must(await_stop(pid) ? 0 : -ECHILD);
		return pid;
	}
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(or_errno(sched_setaffinity(0, sizeof(cpus), &cpus)));
	set_priority(1);
	for (;;) {
		raise(SIGSTOP);
		for (end_ns = now_ns() + 100 * NS_PER_MS; now_ns() < end_ns;)
			continue;
	}
}

/* Afterwards the thread and the driver's worker are both overdue, and either can run first. */
TEST_F(ring, flush_is_complete_after_the_cpus_were_starved)
{
	pid_t hogs[2] = { fork_hog(0), fork_hog(1) };
	struct client client;
	int round;

	begin(&client, 0, tiny);
	set_priority(2);
	for (round = 1; round <= ROUNDS; round++) {
		kill(hogs[0], SIGCONT);
		kill(hogs[1], SIGCONT);
		ASSERT_EQ(0, driver->burst(0, 1));
		ASSERT_EQ(0, client_flush(&client));
		EXPECT_EQ(BURST(round), client.at.record);
		ASSERT_TRUE(await_stop(hogs[0]) && await_stop(hogs[1]));
	}
}

TEST_F(ring, flush_forces_no_drain_and_batches_tell_their_time)
{
	struct shape shape = roomy();
	struct gputap_ring_batch batch;
	uint64_t first_ns, last_ns;
	struct client client;
	int round;

	shape.interval_ns = GPUTAP_MAX_INTERVAL_NS;
	ASSERT_EQ(0, driver->set_rate(0, 8000));
	first_ns = now_ns();
	last_ns = first_ns;
	begin(&client, 0, shape);
	for (round = 0; round < 5; round++)
		ASSERT_EQ(0, client_flush(&client));

	while (client_next(&client, &batch)) {
		EXPECT_LE(last_ns, batch.prev_time_ns);
		EXPECT_LT(batch.prev_time_ns, batch.time_ns);
		EXPECT_GE(now_ns(), batch.time_ns);
		EXPECT_LE(first_ns + client.seq * shape.interval_ns - shape.interval_ns / 2,
			  batch.time_ns);
		EXPECT_EQ(batch.records * RECORD, batch.len);
		last_ns = batch.time_ns;
	}
	EXPECT_LT(1, client.seq);
}

/* A flush lasts for four of xe's polls, which are of whole ticks. The i915 polls every 5 ms exactly. */
static bool flush_takes_four_to_eight_batches(struct client *client)
{
	const uint64_t before = client_batch_head(client);

	must(client_flush(client));
	return client->at.batch >= before + 4 && client->at.batch <= before + 8;
}

/* A busy unit gives a batch at each poll. A reader that wakes late sees more, and tries again. */
TEST_F(ring, flush_waits_for_four_polls_even_at_the_shortest_interval)
{
	struct shape shape = roomy();
	struct client client;

	shape.interval_ns = GPUTAP_MIN_INTERVAL_NS;
	begin(&client, 0, shape);
	ASSERT_EQ(0, driver->set_rate(0, 8000));
	ASSERT_TRUE(client_collect(&client, 1));
	EXPECT_TRUE(eventually(flush_takes_four_to_eight_batches(&client)));
}

static void pause_child(struct __test_metadata *_metadata, pid_t child)
{
	ASSERT_TRUE(await_stop(child));
	sleep_ms(PAUSE_MS);
	kill(child, SIGCONT);
	EXPECT_EQ(0, reap(child));
}

TEST_F(ring, a_pause_loses_nothing_through_the_ring)
{
	pid_t child = fork_child();
	struct client client;
	uint64_t produced;

	if (child) {
		pause_child(_metadata, child);
		return;
	}
	begin(&client, 0, roomy());
	ASSERT_EQ(0, driver->set_rate(0, MODEL_DEFAULT_RATE));
	raise(SIGSTOP);
	ASSERT_EQ(0, driver->set_rate(0, 0));
	produced = unit_produced(0);
	ASSERT_EQ(0, client_stop(&client));

	EXPECT_LT(BURST(MODEL_XECORE_RECORDS), produced);
	EXPECT_COMPLETE(&client, produced);
	EXPECT_EQ(0, client.hw_events);
	TH_LOG("ring: %" PRIu64 " of %" PRIu64 " records lost", produced - client.tally.records,
	       produced);
	_exit(0);
}

static uint64_t read_plainly(int stream_fd, struct tally *tally)
{
	void *buffer = malloc(CAPACITY * RECORD);
	ssize_t bytes = read(stream_fd, buffer, CAPACITY * RECORD);

	if (bytes > 0)
		tally_add(tally, 0, buffer, bytes);
	free(buffer);
	return tally->records;
}

TEST_F(ring, the_same_pause_loses_records_with_plain_read)
{
	pid_t child = fork_child();
	struct tally tally = {};
	uint64_t dropped;
	int stream_fd;

	if (child) {
		pause_child(_metadata, child);
		return;
	}
	stream_fd = must(unit_open_stream(0));
	ASSERT_EQ(0, fcntl(stream_fd, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(0, unit_enable(stream_fd));
	ASSERT_EQ(0, driver->set_rate(0, MODEL_DEFAULT_RATE));
	raise(SIGSTOP);
	ASSERT_EQ(0, driver->set_rate(0, 0));
	dropped = unit_dropped(0);
	ASSERT_TRUE(eventually(read_plainly(stream_fd, &tally) == unit_produced(0) - dropped));

	/* A gap shows only once a record follows it. */
	ASSERT_EQ(0, driver->burst(0, 1));
	ASSERT_TRUE(eventually(read_plainly(stream_fd, &tally) == unit_produced(0) - dropped));
	EXPECT_LT(0, tally.gaps);
	EXPECT_EQ(dropped, tally.gaps);
	TH_LOG("read(): %" PRIu64 " of %" PRIu64 " records lost", tally.gaps, unit_produced(0));
	_exit(0);
}

TEST_F(ring, start_begins_at_the_present_or_with_all_history)
{
	struct client first, late;

	begin(&first, 0, tiny);
	ASSERT_TRUE(client_feed(&first, 100));
	join_and_start(&late, 0);
	EXPECT_EQ(BURST(100), late.at.record);
	EXPECT_EQ(late.at.pos, late.page->cursor);
	ASSERT_TRUE(client_feed(&first, 10));
	EXPECT_EQ(BURST(10), client_drain(&late));
	EXPECT_EQ(BURST(100), late.tally.skipped_at_first);

	ASSERT_EQ(0, client_stop(&late));
	ASSERT_EQ(0, client_start(&late, GPUTAP_START_HISTORY));
	EXPECT_EQ(0, late.page->cursor);
	EXPECT_COMPLETE(&late, BURST(110));
}

/* The history is exactly what a reader that had slept since the start could still read. */
static void compare_history(struct __test_metadata *_metadata, struct shape shape,
			    uint32_t per_core)
{
	struct client sleeper, late;
	int round;

	begin(&sleeper, 0, shape);
	ASSERT_EQ(0, driver->force_overflow(0));
	for (round = 0; round < 20; round++)
		ASSERT_TRUE(client_feed(&sleeper, per_core));
	ASSERT_EQ(0, client_join(&late, 0));
	ASSERT_EQ(0, client_start(&late, GPUTAP_START_HISTORY));

	EXPECT_EQ(client_drain(&sleeper), client_drain(&late));
	EXPECT_LT(0, late.tally.records);
	EXPECT_LT(0, late.at.record);
	EXPECT_EQ(sleeper.lost, late.at.record);
	EXPECT_EQ(sleeper.tally.hash, late.tally.hash);
	EXPECT_EQ(0, late.lost);
	EXPECT_LT(0, late.at.hw_events);
	EXPECT_EQ(sleeper.hw_events, late.at.hw_events);
}

TEST_F(ring, history_begins_at_the_oldest_intact_data)
{
	compare_history(_metadata, tiny, 64);
}

TEST_F(ring, history_begins_at_the_oldest_intact_descriptor)
{
	compare_history(_metadata, (struct shape){ .batch_count = GPUTAP_MIN_BATCHES }, 1);
}

TEST_HARNESS_MAIN
