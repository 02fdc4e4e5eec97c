// SPDX-License-Identifier: MIT
/* What the module asks of the program that calls it, and of the donor. */
#include <pthread.h>
#include <sys/stat.h>
#include <sys/mount.h>

#include "fixture.h"

#define EMPTY_FOLDER "/tmp/gputap-empty"
#define SCRIPT "/tmp/gputap-donor"
#define SCRIPT_MARK SCRIPT ".ran"

static volatile sig_atomic_t disturbances;

static void note_fork(void)
{
	disturbances++;
}

static void note_signal(int number)
{
	(void)number;
	disturbances++;
}

static void *begin_in_thread(void *client)
{
	begin(client, 0, tiny);
	return NULL;
}

TEST_F(ring, a_threaded_caller_sees_no_child_signal_or_fork)
{
	struct client client;
	pthread_t thread;

	signal(SIGCHLD, note_signal);
	ASSERT_EQ(0, pthread_atfork(note_fork, note_fork, note_fork));
	ASSERT_EQ(0, pthread_create(&thread, NULL, begin_in_thread, &client));
	ASSERT_EQ(0, pthread_join(thread, NULL));

	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(10));
	EXPECT_EQ(-ECHILD, or_errno(waitpid(-1, NULL, WNOHANG | __WALL)));
	client_close(&client);
	EXPECT_EQ(0, disturbances);
}

TEST_F(ring, attach_works_in_an_empty_chroot)
{
	int root = must(or_errno(open("/", O_RDONLY))), fd = tap_open();
	struct gputap_ioc_attach args;
	struct client client;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, mkdir(EMPTY_FOLDER, 0755));
	ASSERT_EQ(0, chroot(EMPTY_FOLDER) || chdir("/"));
	EXPECT_EQ(-1, access("/bin/true", F_OK));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	attach_args_close(&args);
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	ASSERT_EQ(0, fchdir(root) || chroot(".") || rmdir(EMPTY_FOLDER));

	join_and_start(&client, 0);
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(10));
}

TEST_F(ring, a_forked_child_keeps_neither_the_unit_nor_the_mappings)
{
	struct client client;
	pid_t child;

	begin(&client, 0, tiny);
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_EQ(2, count_lines_with("/proc/self/maps", "/dev/gputap"));
	child = fork_child();
	if (!child) {
		raise(SIGSTOP);
		_exit(count_lines_with("/proc/self/maps", "/dev/gputap"));
	}
	ASSERT_TRUE(await_stop(child));
	ASSERT_EQ(0, client_leave(&client));
	EXPECT_TRUE(unit_free(0));
	EXPECT_EQ(0, module_threads(NULL));
	EXPECT_COMPLETE(&client, BURST(10));
	kill(child, SIGCONT);
	EXPECT_EQ(0, reap(child));
}

TEST_F(ring, a_32_bit_client_publishes_and_joins)
{
	char path[PATH_BYTES], hash[32];
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_TRUE(client_feed(&client, 100));
	EXPECT_COMPLETE(&client, BURST(100));
	snprintf(hash, sizeof(hash), "%" PRIu64, client.tally.hash);
	built_path(path, "kmod/client32");
	EXPECT_EQ(0, run_program((char *[]){ path, hash, NULL }));
}

TEST_F(ring, the_donor_never_runs)
{
	int round;

	close(must(or_errno(creat(SCRIPT, 0755))));
	ASSERT_EQ(0, write_text(SCRIPT, "#!/bin/sh\n: >" SCRIPT_MARK "\n"));
	ASSERT_EQ(0, run_program((char *[]){ SCRIPT, NULL }));
	ASSERT_EQ(0, unlink(SCRIPT_MARK));

	/* With the newline that echo would leave. */
	ASSERT_EQ(0, write_text(PARAMETERS "donor", SCRIPT "\n"));
	for (round = 0; round < 10; round++)
		EXPECT_TRUE(unit_streams(0));
	EXPECT_EQ(-ENOENT, or_errno(unlink(SCRIPT_MARK)));
	EXPECT_EQ(0, unlink(SCRIPT));
}

TEST_F(ring, a_running_stream_keeps_the_donors_file_system_free)
{
	char folder[] = "/tmp/donor-XXXXXX", donor[PATH_BYTES];
	struct client client;
	int fd;

	ASSERT_NE(NULL, mkdtemp(folder));
	ASSERT_EQ(0, mount("donor", folder, "tmpfs", 0, NULL));
	snprintf(donor, sizeof(donor), "%s/true", folder);
	ASSERT_EQ(0, run_program((char *[]){ "/bin/cp", "/bin/true", donor, NULL }));
	ASSERT_EQ(0, write_text(PARAMETERS "donor", donor));
	begin(&client, 0, tiny);

	fd = or_errno(open(donor, O_WRONLY));
	EXPECT_LE(0, fd);
	close(fd);
	/* A kernel thread releases its files a moment late. */
	EXPECT_TRUE(eventually(!umount(folder)));
	EXPECT_EQ(0, rmdir(folder));
	EXPECT_TRUE(client_feed(&client, 10));
}

TEST_F(ring, a_donor_that_does_not_load_leaves_the_stream_file_usable)
{
	/* The last is an empty name, for which the kernel starts no helper and reports success. */
	const char *const donors[] = { "/missing", "/etc/passwd", "/tmp", "\n" };
	struct gputap_ioc_attach args;
	struct client client;
	int fd = tap_open();
	unsigned int i;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	for (i = 0; i < ARRAY_SIZE(donors); i++) {
		ASSERT_EQ(0, write_text(PARAMETERS "donor", donors[i]));
		EXPECT_EQ(-ENOEXEC, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
		EXPECT_EQ(0, tap_info().total_bytes);
	}
	ASSERT_EQ(0, write_text(PARAMETERS "donor", "/bin/true"));
	ASSERT_EQ(0, client_publish_args(&client, 0, &args));
	ASSERT_EQ(0, client_start(&client, 0));
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(10));
}

TEST_HARNESS_MAIN
