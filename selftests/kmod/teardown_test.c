// SPDX-License-Identifier: MIT
/* Unbinding, unloading and killing. */
#include <sys/eventfd.h>

#include "fixture.h"

#define KILLS 100

/* Its publisher is frozen, and so cannot help to end the stream. */
TEST_F(ring, unbind_ends_the_stream_after_a_last_drain)
{
	pid_t publisher = fork_publisher(0, tiny);
	int event = must(or_errno(eventfd(0, 0)));
	struct client client, stopped, other;

	freeze_in_cgroup(publisher);
	join_and_start(&client, 0);
	ASSERT_EQ(0, client_join(&stopped, 0));
	ASSERT_EQ(0, client_notify(&stopped, 0, event));
	begin(&other, 1, tiny);

	ASSERT_EQ(0, driver->burst(0, 100));
	ASSERT_EQ(0, unit_unbind(0));
	EXPECT_EQ(GPUTAP_STATE_UNBOUND, client_state(&client));
	EXPECT_ENDED(&client, GPUTAP_STATE_UNBOUND, -ENODEV);
	EXPECT_EQ(POLLIN, poll_events(event, 0));
	EXPECT_COMPLETE(&client, BURST(100));
	EXPECT_EQ(0, client_stop(&client));
	EXPECT_EQ(BURST(100), client.at.record);
	EXPECT_EQ(-EPIPE, client_start(&stopped, 0));
	EXPECT_EQ(0, stopped.page->cursor);
	EXPECT_EQ(-ENOENT, client_join(&stopped, 0));

	if (driver->tiles) {
		EXPECT_ENDED(&other, GPUTAP_STATE_UNBOUND, -ENODEV);
	} else {
		ASSERT_TRUE(client_feed(&other, 10));
		EXPECT_COMPLETE(&other, BURST(10));
	}

	ASSERT_EQ(0, unit_bind(0));
	EXPECT_TRUE(unit_streams(0));
	EXPECT_TRUE(kill_child(publisher));
}

TEST_F(ring, rmmod_is_refused_while_a_file_or_a_mapping_is_left)
{
	struct client client;
	int fd = tap_open();

	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(fd);

	begin(&client, 0, tiny);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	ASSERT_TRUE(client_feed(&client, 10));
	ASSERT_EQ(0, client_leave(&client));
	close(client.fd);
	client.fd = -1;
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	EXPECT_COMPLETE(&client, BURST(10));

	client_close(&client);
	EXPECT_EQ(0, module_unload());
	EXPECT_EQ(-ENOENT, or_errno(access("/dev/gputap", F_OK)));
	ASSERT_EQ(0, module_load());
	EXPECT_TRUE(unit_streams(0));
}

enum phase {
	OPENING,
	ATTACHING,
	STARTING,
	READING,
	STOPPING,
	LEAVING,
	PHASES
};

static void live_once(enum phase *phase, int event)
{
	struct gputap_ioc_attach args;
	struct client client;

	__atomic_store_n(phase, OPENING, __ATOMIC_RELAXED);
	must(attach_args(&args, 0, tiny));
	__atomic_store_n(phase, ATTACHING, __ATOMIC_RELAXED);
	must(client_publish_args(&client, 0, &args));
	__atomic_store_n(phase, STARTING, __ATOMIC_RELAXED);
	must(client_notify(&client, 0, event));
	must(client_start(&client, 0));
	__atomic_store_n(phase, READING, __ATOMIC_RELAXED);
	must(client_collect(&client, 1) && !client.tally.bad ? 0 : -EIO);
	__atomic_store_n(phase, STOPPING, __ATOMIC_RELAXED);
	must(client_stop(&client));
	__atomic_store_n(phase, LEAVING, __ATOMIC_RELAXED);
	client_close(&client);
}

/*
 * Kills a child within 8 ms of its entering a phase, and gives the phase that it died in. The next
 * child's open fails unless the unit is free as soon as this one is reaped.
 */
static enum phase kill_in_phase(enum phase *phase, enum phase wanted, unsigned int *seed)
{
	pid_t child;

	*phase = OPENING;
	child = fork_child();
	if (!child) {
		live_once(phase, must(or_errno(eventfd(0, 0))));
		pause();
	}
	while (__atomic_load_n(phase, __ATOMIC_RELAXED) < wanted)
		must(usleep(500) || waitpid(child, NULL, WNOHANG) ? -ECHILD : 0);
	usleep(rand_r(seed) % 8000);
	must(kill_child(child) ? 0 : -ECHILD);
	return *phase;
}

TEST_F(ring, a_hundred_kills_leak_nothing)
{
	enum phase *phase = shared_memory(sizeof(*phase));
	unsigned int seed = 1, deaths[PHASES] = {};
	struct footprint before;
	struct client client;
	int round;

	ASSERT_TRUE(unit_streams(0));
	before = footprint_take();
	begin(&client, 0, tiny);
	ASSERT_LT(before.vmaps, footprint_take().vmaps);
	client_close(&client);

	ASSERT_EQ(0, driver->set_rate(0, 8000));
	for (round = 0; round < KILLS; round++)
		deaths[kill_in_phase(phase, rand_r(&seed) % PHASES, &seed)]++;
	TH_LOG("killed %u opening, %u attaching, %u starting, %u reading, %u stopping, %u leaving",
	       deaths[OPENING], deaths[ATTACHING], deaths[STARTING], deaths[READING],
	       deaths[STOPPING], deaths[LEAVING]);
	EXPECT_LT(0, deaths[ATTACHING]);
	EXPECT_LT(0, deaths[STOPPING]);

	EXPECT_TRUE(unit_streams(0));
	EXPECT_TRUE(footprint_returns(&before));
	EXPECT_EQ(0, module_unload());
}

TEST_HARNESS_MAIN
