// SPDX-License-Identifier: MIT
/* Who may see samples, and that nobody may change them. */
#include <grp.h>
#include <linux/capability.h>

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
static int join_as(struct __test_metadata *_metadata, uid_t user, int capability)
{
	struct gputap_ioc_join args = join_args(0);
	pid_t child = fork_child();
	int fd, ret;

	if (child)
		return -reap(child);
	become(user, capability);
	fd = tap_open();
	ret = tap_call(fd, GPUTAP_IOC_JOIN, &args);
	EXPECT_EQ(ret ? -EBADFD : 0,
		  try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, GPUTAP_MMAP_RING));
	EXPECT_EQ(ret ? -EBADFD : 0,
		  try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, GPUTAP_MMAP_READER));
	_exit(-ret);
}

/* Root opens the DRM file, since the guest has no render group. */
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
	args.stream_fd = must(driver->open_stream(0, drm_fd));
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
	ASSERT_EQ(0, client_join(&member, 0));
	ASSERT_EQ(0, client_start(&member, GPUTAP_START_HISTORY));
	EXPECT_COMPLETE(&member, BURST(10));
}

TEST_F(ring, anyone_may_list)
{
	struct client client;

	begin(&client, 0, tiny);
	become(USER, NO_CAPABILITY);
	EXPECT_EQ(GPUTAP_ABI_VERSION, tap_info().version);
	EXPECT_EQ(1, tap_members(0));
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
