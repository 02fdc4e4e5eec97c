// SPDX-License-Identifier: MIT
/* Freezers, sleep, and the system's limits. */
#include <linux/suspend_ioctls.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "fixture.h"

TEST_F(ring, a_frozen_publisher_stops_nobody_and_loses_nothing)
{
	pid_t child = fork_child();
	struct client client;

	if (!child) {
		begin(&client, 0, tiny);
		ASSERT_TRUE(client_collect(&client, BURST(200)));
		EXPECT_COMPLETE(&client, BURST(200));
		_exit(0);
	}
	ASSERT_TRUE(eventually(unit_enabled(0)));
	freeze_in_cgroup(child);
	join_and_start(&client, 0);
	ASSERT_TRUE(client_feed(&client, 200));
	EXPECT_COMPLETE(&client, BURST(200));
	EXPECT_EQ(0, client_stop(&client));
	ASSERT_EQ(0, write_text(CGROUP "/cgroup.freeze", "0"));
	EXPECT_EQ(0, reap(child));
}

TEST_F(ring, a_suspend_ends_every_stream_after_a_last_drain)
{
	struct client started, stopped;

	begin(&started, 0, tiny);
	ASSERT_EQ(0, client_publish(&stopped, 1, tiny));
	ASSERT_EQ(0, driver->burst(0, 100));
	ASSERT_EQ(0, system_sleep("freezer"));
	EXPECT_ENDED(&started, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	EXPECT_ENDED(&stopped, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	EXPECT_COMPLETE(&started, BURST(100));
	EXPECT_TRUE(unit_streams(0));
}

/* For as long as this is open, the system is preparing to hibernate. */
static int open_snapshot(void)
{
	return must(or_errno(open("/dev/snapshot", O_RDONLY | O_CLOEXEC)));
}

TEST_F(ring, nothing_is_attached_or_published_while_the_system_prepares_to_sleep)
{
	int attached = tap_open(), late = tap_open(), snapshot;
	struct gputap_ioc_attach args;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, tap_call(attached, GPUTAP_IOC_ATTACH, &args));
	attach_args_close(&args);
	snapshot = open_snapshot();
	EXPECT_EQ(-EPIPE, tap_call(attached, GPUTAP_IOC_PUBLISH, NULL));
	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	EXPECT_EQ(-ESHUTDOWN, tap_call(late, GPUTAP_IOC_ATTACH, &args));
	close(snapshot);
	EXPECT_EQ(0, tap_call(late, GPUTAP_IOC_ATTACH, &args));
}

/*
 * The freezer disables usermode helpers. A module that was loaded after the suspend notification
 * meets that state.
 */
TEST_F(ring, attach_fails_while_usermode_helpers_are_disabled)
{
	struct gputap_ioc_attach args;
	int snapshot, fd, ret;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, module_unload());
	snapshot = open_snapshot();
	ASSERT_EQ(0, module_load());
	fd = tap_open();

	ASSERT_EQ(0, ioctl(snapshot, SNAPSHOT_FREEZE, 0));
	ret = tap_call(fd, GPUTAP_IOC_ATTACH, &args);
	close(snapshot);
	EXPECT_EQ(-ENOEXEC, ret);
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
}

/* ATTACH, and nothing else, runs in a new cgroup. A page fault there could kill the caller. */
static int attach_in_cgroup(int fd, struct gputap_ioc_attach *args, uint64_t limit_bytes)
{
	int inside, outside, ret;

	make_cgroup();
	must(write_number(CGROUP "/memory.max", (long long)limit_bytes));
	inside = must(or_errno(open(CGROUP "/cgroup.procs", O_WRONLY)));
	outside = must(or_errno(open(CGROUP "/../cgroup.procs", O_WRONLY)));
	must(or_errno(mlockall(MCL_CURRENT)));

	must(or_errno(write(inside, "0", 1)));
	ret = tap_call(fd, GPUTAP_IOC_ATTACH, args);
	must(or_errno(write(outside, "0", 1)));

	close(inside);
	close(outside);
	must(read_field(CGROUP "/memory.events", "oom ") ? -ENOMEM : 0);
	return ret;
}

static uint64_t charged_bytes(void)
{
	return read_field(CGROUP "/memory.current", "");
}

/* Linux 5.10 cannot map a page that is charged to a cgroup, so there a ring's pages are not. */
static bool pages_are_charged(void)
{
	struct utsname system;

	must(or_errno(uname(&system)));
	return strverscmp(system.release, "5.11") > 0;
}

TEST_F(ring, a_publisher_in_a_cgroup_gets_its_records)
{
	struct client client;
	pid_t child;

	make_cgroup();
	child = fork_child();
	if (!child) {
		must(write_text(CGROUP "/cgroup.procs", "0"));
		begin(&client, 0, tiny);
		_exit(!client_feed(&client, 10));
	}
	EXPECT_EQ(0, reap(child));
}

TEST_F(ring, the_publishers_cgroup_is_charged_until_the_ring_is_freed)
{
	struct gputap_ioc_attach args;
	struct client joiner;
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, (struct shape){ .data_bytes = 8 * MIB }));
	ASSERT_EQ(0, attach_in_cgroup(fd, &args, 16 * MIB));
	attach_args_close(&args);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	ASSERT_EQ(0, client_join(&joiner, 0));
	close(fd);
	EXPECT_EQ(pages_are_charged(), charged_bytes() >= 8 * MIB);
	EXPECT_GT(9 * MIB, charged_bytes());
	client_close(&joiner);
	EXPECT_TRUE(eventually(charged_bytes() < MIB));
}

/* The kernel would make each allocation above memory.high wait for up to 2 s. */
TEST_F(ring, a_throttled_publisher_delays_neither_a_suspend_nor_other_readers)
{
	struct gputap_ioc_attach args;
	struct client joiner;
	int fd = tap_open();
	pid_t child;

	ASSERT_EQ(0, attach_args(&args, 0, (struct shape){ .data_bytes = 64 * MIB }));
	make_cgroup();
	ASSERT_EQ(0, write_number(CGROUP "/memory.high", 8 * MIB));
	child = fork_child();
	if (!child) {
		must(write_text(CGROUP "/cgroup.procs", "0"));
		_exit(-tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	}
	attach_args_close(&args);
	ASSERT_TRUE(eventually(!pages_are_charged() || charged_bytes() >= 64 * MIB));
	ASSERT_TRUE(eventually(!tap_call(fd, GPUTAP_IOC_PUBLISH, NULL)));
	join_and_start(&joiner, 0);
	EXPECT_EQ(0, system_sleep("freezer"));
	EXPECT_ENDED(&joiner, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	EXPECT_EQ(0, reap(child));
}

/* The limit rises a page at a time, so each allocation that is charged fails in its turn. */
TEST_F(ring, every_cgroup_limit_gives_enomem_and_no_kill)
{
	const struct shape shape = { .data_bytes = 32 * KIB, .read_max = 4 * KIB };
	struct gputap_ioc_attach args;
	int fd = tap_open(), ret;
	uint64_t limit;

	ASSERT_EQ(0, attach_args(&args, 0, shape));
	for (limit = 0;; limit += PAGE_BYTES) {
		ret = attach_in_cgroup(fd, &args, limit);
		ASSERT_EQ(0, rmdir(CGROUP));
		if (!ret)
			break;
		ASSERT_EQ(-ENOMEM, ret);
		ASSERT_EQ(0, tap_info().total_bytes);
		ASSERT_GT(MIB, limit);
	}
	if (pages_are_charged())
		EXPECT_LE(tap_info().total_bytes, limit);
}

/* ATTACH under a limit of the whole system, which is lifted again at once. */
static int attach_under(const char *sysctl, int limit, int fd, struct gputap_ioc_attach *args)
{
	long long usual = read_field(sysctl, "");
	int ret;

	must(write_number(sysctl, limit));
	ret = tap_call(fd, GPUTAP_IOC_ATTACH, args);
	must(write_number(sysctl, usual));
	return ret;
}

TEST_F(ring, every_limit_on_mappings_gives_an_error)
{
	struct gputap_ioc_attach args;
	int fd = tap_open(), limit, ret;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	for (limit = 0;; limit++) {
		ret = attach_under("/proc/sys/vm/max_map_count", limit, fd, &args);
		if (!ret)
			break;
		ASSERT_TRUE(ret == -ENOMEM || ret == -ENOEXEC);
		ASSERT_EQ(0, tap_info().total_bytes);
		ASSERT_GT(100, limit);
	}
	EXPECT_LT(0, limit);
}

TEST_F(ring, attach_fails_when_no_task_can_be_made)
{
	struct gputap_ioc_attach args;
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	EXPECT_EQ(-ENOEXEC, attach_under("/proc/sys/kernel/threads-max", 20, fd, &args));
	EXPECT_EQ(0, tap_info().total_bytes);
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
}

TEST_HARNESS_MAIN
