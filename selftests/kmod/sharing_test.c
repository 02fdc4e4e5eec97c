// SPDX-License-Identifier: MIT
/* Several readers of one stream. */
#include <sched.h>
#include <sys/resource.h>

#include "fixture.h"

#define READERS 16
#define RACERS 3
#define RACE_ROUNDS 25

static void outlive(struct __test_metadata *_metadata, pid_t publisher)
{
	struct client client;

	join_and_start(&client, 0);
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_TRUE(kill_child(publisher));
	EXPECT_EQ(1, tap_members(0));
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(20));
	EXPECT_EQ(GPUTAP_STATE_RUNNING, client_state(&client));
}

TEST_F(ring, the_stream_outlives_its_publisher)
{
	outlive(_metadata, fork_publisher(0, tiny));
}

/* The end of a namespace's first process kills all that is in it. */
TEST_F(ring, the_stream_outlives_its_publishers_pid_namespace)
{
	pid_t child = fork_child();
	struct client client;
	pid_t init;

	if (child) {
		EXPECT_EQ(0, reap(child));
		return;
	}
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	init = fork_child();
	if (!init) {
		begin(&client, 0, tiny);
		pause();
	}
	ASSERT_TRUE(eventually(unit_enabled(0)));
	outlive(_metadata, init);
	_exit(0);
}

TEST_F(ring, only_the_last_stop_disables_the_unit)
{
	struct client first, second, third;

	begin(&first, 0, tiny);
	join_and_start(&second, 0);
	join_and_start(&third, 0);
	ASSERT_EQ(0, driver->burst(0, 10));
	ASSERT_EQ(0, client_stop(&first));
	EXPECT_EQ(BURST(10), first.at.record);
	ASSERT_EQ(0, client_leave(&third));

	ASSERT_TRUE(client_feed(&second, 10));
	EXPECT_COMPLETE(&second, BURST(20));
	ASSERT_EQ(0, client_stop(&second));
	EXPECT_FALSE(unit_enabled(0));
}

TEST_F(ring, two_units_are_independent)
{
	struct client clients[UNITS];

	begin(&clients[0], 0, tiny);
	begin(&clients[1], 1, tiny);
	ASSERT_TRUE(client_feed(&clients[0], 10));
	ASSERT_TRUE(client_feed(&clients[1], 20));
	EXPECT_COMPLETE(&clients[0], BURST(10));
	client_close(&clients[0]);
	ASSERT_TRUE(client_feed(&clients[1], 20));
	EXPECT_COMPLETE(&clients[1], BURST(40));
}

TEST_F(ring, list_shows_streams_and_their_members)
{
	pid_t publisher = fork_publisher(0, tiny), child;
	int32_t pids[3] = { -1, -1, -1 };
	struct gputap_ioc_list list = { .pids = (uintptr_t)pids, .pid_count = 1 };
	struct client joiner, other;
	int fd = tap_open();

	ASSERT_EQ(0, client_join(&joiner, 0));
	ASSERT_EQ(0, client_publish(&other, 1, tiny));
	ASSERT_TRUE(client_feed(&joiner, 10));

	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_LIST, &list));
	EXPECT_EQ(2, list.pid_count);
	EXPECT_EQ(1, list.started);
	EXPECT_EQ(publisher, pids[0]);
	EXPECT_EQ(-1, pids[1]);
	EXPECT_EQ(BURST(10), list.head.record);
	EXPECT_EQ(0, memcmp(&joiner.params, &list.params, sizeof(list.params)));

	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_LIST, &list));
	EXPECT_EQ(1, list.pid_count);
	EXPECT_EQ(0, list.started);
	EXPECT_EQ(getpid(), pids[0]);
	EXPECT_EQ(0, memcmp(&other.params, &list.params, sizeof(list.params)));
	EXPECT_EQ(-ENOENT, tap_call(fd, GPUTAP_IOC_LIST, &list));

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	child = fork_child();
	if (!child) {
		list.id = 0;
		list.pid_count = ARRAY_SIZE(pids);
		_exit(tap_call(fd, GPUTAP_IOC_LIST, &list) || pids[0] || pids[1] || pids[2] != -1);
	}
	EXPECT_EQ(0, reap(child));
}

/* Counts the opens after which the caller was the only member, and those with other members. */
static void race(struct __test_metadata *_metadata, unsigned int seed, unsigned int *counts)
{
	struct client client;
	int round;

	for (round = 0; round < RACE_ROUNDS; round++) {
		ASSERT_EQ(0, client_join_or_publish(&client, 0, tiny));
		__atomic_add_fetch(&counts[tap_members(0) > 1], 1, __ATOMIC_RELAXED);
		ASSERT_EQ(0, client_start(&client, 0));
		ASSERT_TRUE(client_collect(&client, 1));
		EXPECT_EQ(driver->keeps_unread ? client.tally.out_of_order : 0, client.tally.bad);
		EXPECT_EQ(GPUTAP_STATE_RUNNING, client_state(&client));
		if (rand_r(&seed) % 2)
			must(client_leave(&client));
		client_close(&client);
		sleep_ms(rand_r(&seed) % 60);
	}
}

TEST_F(ring, three_processes_race_to_open_join_and_leave)
{
	unsigned int *counts = shared_memory(2 * sizeof(*counts));
	pid_t racers[RACERS];
	int i;

	ASSERT_EQ(0, driver->set_rate(0, 4000));
	for (i = 0; i < RACERS; i++) {
		racers[i] = fork_child();
		if (!racers[i]) {
			race(_metadata, i + 1, counts);
			_exit(0);
		}
	}
	for (i = 0; i < RACERS; i++)
		EXPECT_EQ(0, reap(racers[i]));
	TH_LOG("%u opens alone, %u in company", counts[0], counts[1]);
	EXPECT_LT(0, counts[1]);
	EXPECT_TRUE(unit_free(0));
}

struct crowd {
	uint64_t produced; /* 0 until the unit has finished */
	unsigned int started;
	struct {
		uint64_t hash;
		long long table_kib;
	} readers[READERS + 1];
};

static bool caught_up(struct client *client, struct crowd *crowd)
{
	uint64_t produced = __atomic_load_n(&crowd->produced, __ATOMIC_RELAXED);

	poll_events(client->fd, 100);
	return client_drain(client) + client->lost >= produced && produced;
}

/* The last of them is stopped for the whole run. */
static void read_in_crowd(struct __test_metadata *_metadata, struct crowd *crowd, int index)
{
	long long tables = read_field("/proc/self/status", "VmPTE:");
	struct client client;

	join_and_start(&client, 0);
	must(client_notify(&client, 256 * KIB, -1));
	__atomic_add_fetch(&crowd->started, 1, __ATOMIC_RELAXED);
	if (index == READERS)
		raise(SIGSTOP);
	while (!caught_up(&client, crowd))
		continue;

	EXPECT_COMPLETE(&client, crowd->produced);
	crowd->readers[index].hash = client.tally.hash;
	crowd->readers[index].table_kib = read_field("/proc/self/status", "VmPTE:") - tables;
}

TEST_F(ring, sixteen_readers_agree_while_one_is_stopped_and_the_opener_is_killed)
{
	struct crowd *crowd = shared_memory(sizeof(*crowd));
	pid_t opener = fork_publisher(0, roomy()), readers[READERS + 1];
	long long table_kib = 0;
	int i;

	for (i = 0; i <= READERS; i++) {
		readers[i] = fork_child();
		if (!readers[i]) {
			read_in_crowd(_metadata, crowd, i);
			_exit(0);
		}
	}
	ASSERT_TRUE(await_stop(readers[READERS]));
	ASSERT_TRUE(eventually(__atomic_load_n(&crowd->started, __ATOMIC_RELAXED) > READERS));

	ASSERT_EQ(0, driver->set_rate(0, MODEL_DEFAULT_RATE));
	ASSERT_TRUE(eventually(unit_produced(0) >= MODEL_DEFAULT_RATE / 2));
	EXPECT_TRUE(kill_child(opener));
	ASSERT_TRUE(eventually(unit_produced(0) >= MODEL_DEFAULT_RATE * 3 / 2));
	ASSERT_EQ(0, driver->set_rate(0, 0));
	ASSERT_EQ(0, unit_dropped(0));
	__atomic_store_n(&crowd->produced, unit_produced(0), __ATOMIC_RELAXED);

	for (i = 0; i <= READERS; i++) {
		kill(readers[i], SIGCONT);
		EXPECT_EQ(0, reap(readers[i]));
		EXPECT_EQ(crowd->readers[0].hash, crowd->readers[i].hash);
		table_kib += crowd->readers[i].table_kib;
	}
	table_kib /= READERS + 1;
	TH_LOG("%" PRIu64 " records each; %lld KiB of page tables a reader", crowd->produced,
	       table_kib);
	/* One page maps 2 MiB, and a few more lead to them. */
	EXPECT_GE(crowd->produced * RECORD / (2 * MIB) + 6, table_kib * KIB / PAGE_BYTES);
}

/* With this many readers, their memory is far above the noise in the kernel's statistics. */
TEST_F(ring, a_reader_costs_a_few_pages_and_their_number_has_a_limit)
{
	const struct rlimit files = { 2UL * GPUTAP_MAX_READERS, 2UL * GPUTAP_MAX_READERS };
	struct footprint before, after;
	struct client first, client;
	long long bytes;
	int i;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	begin(&first, 0, tiny);
	before = footprint_take();
	for (i = 1; i < GPUTAP_MAX_READERS; i++)
		join_and_start(&client, 0);
	after = footprint_take();

	bytes = (after.kib - before.kib) * (long long)KIB / (GPUTAP_MAX_READERS - 1);
	TH_LOG("%lld bytes of slab and pages a reader, %lld of them slab", bytes,
	       (after.slab_kib - before.slab_kib) * (long long)KIB / (GPUTAP_MAX_READERS - 1));
	EXPECT_LT(PAGE_BYTES / 2, bytes);
	EXPECT_GT((footprint_kib_is_true() ? 2 : 4) * PAGE_BYTES, bytes);

	ASSERT_TRUE(client_feed(&first, 1));
	EXPECT_COMPLETE(&client, BURST(1));
	EXPECT_EQ(-EUSERS, client_join(&client, 0));
	EXPECT_EQ(GPUTAP_MAX_READERS, tap_members(0));
	ASSERT_EQ(0, client_leave(&first));
	EXPECT_EQ(0, client_join(&client, 0));
}

TEST_HARNESS_MAIN
