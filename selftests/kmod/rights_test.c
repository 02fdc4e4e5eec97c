// SPDX-License-Identifier: MIT
/* Who may see samples, and that nobody may change them. */
#include <grp.h>
#include <linux/capability.h>
#include <sys/resource.h>

#include "fixture.h"

#define USER 1001
#define OTHER_USER 1002
#define GROUP 2001
#define NO_CAPABILITY (-1)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static int try_map(int fd, size_t bytes, int protection, int flags, off_t offset)
{
	void *address = mmap(NULL, bytes, protection, flags, fd, offset);

	return address == MAP_FAILED ? -errno : munmap(address, bytes);
}

/* The result of JOIN for such a user, who must then be able to map both areas or neither. */
static int join_with(struct __test_metadata *_metadata, uid_t user, int capability, int drm_fd)
{
	struct gputap_ioc_join args = join_args(0);
	pid_t child = fork_child();
	int fd, ret;

	if (child)
		return -reap(child);
	become(user, capability);
	args.drm_fd = drm_fd;
	fd = tap_open();
	ret = tap_call(fd, GPUTAP_IOC_JOIN, &args);
	EXPECT_EQ(ret ? -EBADFD : 0,
		  try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, GPUTAP_MMAP_RING));
	EXPECT_EQ(ret ? -EBADFD : 0,
		  try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, GPUTAP_MMAP_READER));
	_exit(-ret);
}

/* Here and below, root opens the DRM file, since the guest has no render group. */
static int join_as(struct __test_metadata *_metadata, uid_t user, int capability)
{
	return join_with(_metadata, user, capability, must(unit_open_device(0)));
}

static void publish_as(uid_t user, int capability)
{
	int drm_fd = must(unit_open_device(0));
	struct gputap_ioc_attach args;
	struct client client;
	pid_t child;

	must(attach_args(&args, 0, tiny));
	attach_args_close(&args);
	child = fork_child();
	if (child) {
		must(await_stop(child) ? 0 : -ECHILD);
		return;
	}
	become(user, capability);
	args.drm_fd = drm_fd;
	args.stream_fd = must(unit_open_stream_on(0, drm_fd));
	must(client_publish_args(&client, 0, &args));
	must(client_start(&client, 0));
	raise(SIGSTOP);
	_exit(0);
}

TEST_F(ring, joining_takes_a_capability)
{
	struct client client;

	begin(&client, 0, tiny);
	EXPECT_EQ(-EACCES, join_as(_metadata, USER, NO_CAPABILITY));
	EXPECT_EQ(-EACCES, join_as(_metadata, USER, CAP_DAC_OVERRIDE));
	EXPECT_EQ(-EACCES, join_as(_metadata, 0, NO_CAPABILITY));
	EXPECT_EQ(0, join_as(_metadata, USER, CAP_PERFMON));
	EXPECT_EQ(0, join_as(_metadata, USER, CAP_SYS_ADMIN));
}

TEST_F(ring, a_privileged_publishers_user_needs_the_privilege_too)
{
	publish_as(USER, CAP_PERFMON);
	EXPECT_EQ(-EACCES, join_as(_metadata, USER, NO_CAPABILITY));
	EXPECT_EQ(0, join_as(_metadata, OTHER_USER, CAP_PERFMON));
}

TEST_F(ring, an_unprivileged_publisher_admits_its_own_user_only)
{
	ASSERT_EQ(0, write_number(driver->paranoid, 0));
	publish_as(USER, NO_CAPABILITY);
	EXPECT_EQ(0, join_as(_metadata, USER, NO_CAPABILITY));
	EXPECT_EQ(-EACCES, join_as(_metadata, OTHER_USER, NO_CAPABILITY));
	EXPECT_EQ(0, join_as(_metadata, OTHER_USER, CAP_PERFMON));
}

TEST_F(ring, the_group_parameter_admits_its_members)
{
	const int drm_fd = must(unit_open_device(0));
	const gid_t group = GROUP;
	struct client client, member;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, write_number(PARAMETERS "group", USER));
	EXPECT_EQ(0, join_as(_metadata, USER, NO_CAPABILITY));
	EXPECT_EQ(-EACCES, join_as(_metadata, OTHER_USER, NO_CAPABILITY));

	ASSERT_EQ(0, write_number(PARAMETERS "group", GROUP));
	EXPECT_EQ(-EACCES, join_as(_metadata, USER, NO_CAPABILITY));
	ASSERT_TRUE(client_feed(&client, 10));
	become(USER, CAP_SETGID);
	ASSERT_EQ(0, setgroups(1, &group));
	ASSERT_EQ(0, client_join_with(&member, 0, drm_fd));
	ASSERT_EQ(0, client_start(&member, GPUTAP_START_HISTORY));
	EXPECT_COMPLETE(&member, BURST(10));
}

TEST_F(ring, joining_takes_a_file_of_that_gpu)
{
	const int other_gpu = must(unit_open_device(1));
	const int no_gpu = must(or_errno(open("/dev/null", O_RDWR)));
	char node[MODEL_NAME_BYTES];
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, write_number(PARAMETERS "group", USER));
	ASSERT_EQ(0, driver->get_node(0, node));
	EXPECT_EQ(-EACCES, join_with(_metadata, USER, NO_CAPABILITY, -1));
	EXPECT_EQ(-EACCES, join_with(_metadata, USER, CAP_PERFMON, -1));
	EXPECT_EQ(-EACCES, join_with(_metadata, USER, CAP_PERFMON, no_gpu));
	/* O_PATH passes neither the node's permissions nor the device cgroup. */
	EXPECT_EQ(-EACCES, join_with(_metadata, USER, CAP_PERFMON, open(node, O_PATH)));
	EXPECT_EQ(driver->tiles ? 0 : -EACCES, join_with(_metadata, USER, CAP_PERFMON, other_gpu));
	EXPECT_EQ(0, join_with(_metadata, USER, CAP_SYS_ADMIN, -1));
}

static struct gputap_ioc_list list_first(int drm_fd, int32_t *pid)
{
	struct gputap_ioc_list list = { .pids = (uintptr_t)pid, .pid_count = 1, .drm_fd = drm_fd };

	must(tap_call(tap_open(), GPUTAP_IOC_LIST, &list));
	return list;
}

static void expect_only_the_unit_is_listed(struct __test_metadata *_metadata, int drm_fd)
{
	int32_t pid = -1;
	const struct gputap_ioc_list got = list_first(drm_fd, &pid);
	struct gputap_ioc_list expected = {
		.id = got.id,
		.pids = got.pids,
		.drm_fd = drm_fd,
		.params.desc.unit = GPUTAP_DESC_UNIT_STALL,
	};

	memcpy(expected.params.device, join_args(0).device, sizeof(expected.params.device));
	EXPECT_EQ(0, memcmp(&expected, &got, sizeof(got)));
	EXPECT_EQ(-1, pid);
}

TEST_F(ring, list_tells_one_who_could_not_join_only_that_a_stream_runs)
{
	const int drm_fd = must(unit_open_device(0));
	const gid_t group = GROUP;
	struct client client;
	int32_t pid = -1;

	begin(&client, 0, tiny);
	ASSERT_TRUE(client_feed(&client, 10));
	ASSERT_EQ(0, write_number(PARAMETERS "group", GROUP));
	become(USER, CAP_SETGID);
	EXPECT_EQ(GPUTAP_ABI_VERSION, tap_info().version);
	expect_only_the_unit_is_listed(_metadata, drm_fd);

	ASSERT_EQ(0, setgroups(1, &group));
	expect_only_the_unit_is_listed(_metadata, -1);
	EXPECT_EQ(BURST(10), list_first(drm_fd, &pid).head.record);
	EXPECT_EQ(getpid(), pid);
}

TEST_F(ring, one_who_left_maps_nothing_new_and_is_listed_while_it_can_read)
{
	struct client client, leaver;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, client_join(&leaver, 0));
	ASSERT_EQ(0, client_leave(&leaver));
	EXPECT_EQ(-EBADFD, try_map(leaver.fd, PAGE_BYTES, PROT_READ, MAP_SHARED, GPUTAP_MMAP_RING));
	EXPECT_EQ(2, tap_members(0));

	/* This splits the mapping in two, and leaves one part. */
	ASSERT_EQ(0, munmap(leaver.page, PAGE_BYTES));
	ASSERT_EQ(0, munmap((char *)leaver.header + PAGE_BYTES, PAGE_BYTES));
	ASSERT_EQ(0, munmap((void *)leaver.header, PAGE_BYTES));
	EXPECT_EQ(2, tap_members(0));
	ASSERT_EQ(0, munmap((void *)leaver.header, leaver.params.map_bytes));
	EXPECT_EQ(1, tap_members(0));
}

/* Makes a ring, and keeps it after its stream has ended. Returns the file, or OPEN's error. */
static int keep_a_ring(struct gputap_ioc_open *args)
{
	const int fd = tap_open();
	const int ret = tap_call(fd, GPUTAP_IOC_OPEN, args);

	if (ret)
		return ret;
	must(tap_call(fd, GPUTAP_IOC_LEAVE, NULL));
	return fd;
}

TEST_F(ring, an_unprivileged_users_rings_count_as_locked_memory)
{
	const struct rlimit two_rings = { 2 * TINY_RING_BYTES, 2 * TINY_RING_BYTES };
	struct open_ioctl call;
	struct gputap_ioc_open args = open_args(0, tiny, &call);
	int first;

	ASSERT_EQ(0, write_number(driver->paranoid, 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &two_rings));
	become(USER, NO_CAPABILITY);
	first = must(keep_a_ring(&args));
	EXPECT_LE(0, keep_a_ring(&args));
	EXPECT_EQ(-EPERM, keep_a_ring(&args));
	EXPECT_EQ(2 * TINY_RING_BYTES, tap_info().total_bytes);
	close(first);
	EXPECT_LE(0, keep_a_ring(&args));
}

TEST_F(ring, a_privileged_users_rings_do_not)
{
	struct open_ioctl call;
	struct gputap_ioc_open args = open_args(0, tiny, &call);

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){}));
	become(USER, CAP_PERFMON);
	EXPECT_LE(0, keep_a_ring(&args));
}

TEST_F(ring, open_has_no_more_rights_than_its_caller)
{
	struct open_ioctl call;
	struct gputap_ioc_open args = open_args(0, tiny, &call);

	ASSERT_EQ(0, write_number(driver->paranoid, 1));
	become(USER, NO_CAPABILITY);
	EXPECT_EQ(-EACCES, keep_a_ring(&args));
	EXPECT_EQ(-EACCES, args.driver_error);
}

TEST_F(ring, root_sees_who_keeps_the_ring_of_an_ended_stream)
{
	struct open_ioctl call;
	struct gputap_ioc_open args = open_args(0, tiny, &call);
	const pid_t child = fork_child();
	char line[PATH_BYTES];

	if (!child) {
		become(USER, CAP_PERFMON);
		must(keep_a_ring(&args));
		raise(SIGSTOP);
		_exit(0);
	}
	ASSERT_TRUE(await_stop(child));
	snprintf(line, sizeof(line), "%s stall 0 0 %llu %d %d", driver->addresses[0],
		 TINY_RING_BYTES, USER, child);
	EXPECT_EQ(1, count_lines_with("/sys/kernel/debug/gputap/rings", line));
}

TEST_F(ring, mmap_refuses_all_but_the_two_areas)
{
	const off_t ring = GPUTAP_MMAP_RING, reader = GPUTAP_MMAP_READER;
	struct gputap_ioc_attach args;
	struct client client;
	int fd = tap_open();
	size_t bytes;

	ASSERT_EQ(0, attach_args(&args, 1, tiny));
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	EXPECT_EQ(-EBADFD, try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, ring));

	begin(&client, 0, tiny);
	fd = client.fd;
	bytes = client.params.map_bytes;
	EXPECT_EQ(0, try_map(fd, bytes, PROT_READ, MAP_SHARED, ring));
	EXPECT_EQ(-EPERM, try_map(fd, bytes, READ_WRITE, MAP_SHARED, ring));
	EXPECT_EQ(-EPERM, try_map(fd, bytes, PROT_READ | PROT_EXEC, MAP_SHARED, ring));
	EXPECT_EQ(-EINVAL, try_map(fd, bytes, PROT_READ, MAP_PRIVATE, ring));
	EXPECT_EQ(-EINVAL, try_map(fd, bytes + 1, PROT_READ, MAP_SHARED, ring));
	EXPECT_EQ(-EINVAL, try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, ring + PAGE_BYTES));

	EXPECT_EQ(0, try_map(fd, PAGE_BYTES, READ_WRITE, MAP_SHARED, reader));
	EXPECT_EQ(-EPERM, try_map(fd, PAGE_BYTES, READ_WRITE | PROT_EXEC, MAP_SHARED, reader));
	EXPECT_EQ(-EINVAL, try_map(fd, PAGE_BYTES, READ_WRITE, MAP_PRIVATE, reader));
	EXPECT_EQ(-EINVAL, try_map(fd, PAGE_BYTES + 1, READ_WRITE, MAP_SHARED, reader));
	EXPECT_EQ(-EINVAL, try_map(fd, PAGE_BYTES, READ_WRITE, MAP_SHARED, reader + PAGE_BYTES));
}

TEST_F(ring, a_mapping_cannot_be_made_writable_or_longer)
{
	int memory = must(or_errno(open("/proc/self/mem", O_RDWR)));
	struct client client;
	size_t bytes;
	void *ring;

	begin(&client, 0, tiny);
	ASSERT_TRUE(client_feed(&client, 10));
	ring = (void *)client.header;
	bytes = client.params.map_bytes;
	EXPECT_EQ(-EACCES, or_errno(mprotect(ring, bytes, READ_WRITE)));
	EXPECT_EQ(-EACCES, or_errno(mprotect(ring, bytes, PROT_READ | PROT_EXEC)));
	EXPECT_EQ(-EACCES, or_errno(mprotect(client.page, PAGE_BYTES, PROT_READ | PROT_EXEC)));
	EXPECT_EQ(MAP_FAILED, mremap(ring, bytes, bytes + PAGE_BYTES, MREMAP_MAYMOVE));
	EXPECT_EQ(MAP_FAILED, mremap(client.page, PAGE_BYTES, 2 * MIB, MREMAP_MAYMOVE));

	EXPECT_EQ(1, pwrite(memory, "x", 1, (uintptr_t)client.page));
	EXPECT_EQ(-EIO,
		  or_errno(pwrite(memory, "x", 1, (uintptr_t)ring + client.params.data_offset)));
	EXPECT_EQ(-EFAULT, tap_call(client.fd, GPUTAP_IOC_INFO, ring));
	EXPECT_COMPLETE(&client, BURST(10));
}

TEST_F_SIGNAL(ring, a_store_to_the_ring_faults, SIGSEGV)
{
	struct client client;

	begin(&client, 0, tiny);
	((volatile struct gputap_ring_header *)client.header)->data_head = 1;
}

/* Its pages may have held anything, such as the samples of an earlier ring. */
TEST_F(ring, a_new_ring_is_blank)
{
	static const char zeros[TINY_RING_BYTES];
	const size_t header_bytes = sizeof(struct gputap_ring_params);
	struct client client;
	int round;

	begin(&client, 0, tiny);
	for (round = 0; round < 4; round++)
		ASSERT_TRUE(client_feed(&client, 128));
	client_close(&client);
	ASSERT_EQ(0, client_publish(&client, 0, tiny));
	EXPECT_EQ(0, memcmp((void *)client.header + header_bytes, zeros,
			    sizeof(zeros) - header_bytes));
	EXPECT_EQ(0, memcmp(client.page, zeros, PAGE_BYTES));
}

TEST_HARNESS_MAIN
