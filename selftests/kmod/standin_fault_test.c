// SPDX-License-Identifier: MIT
/* A driver that misbehaves or fails, and the loss flag in i915's records. */
#include <glob.h>

#include "fixture.h"
#include "vm/standin/control.h"

static uint64_t reads(void)
{
	uint64_t calls;

	must(standin_get_calls(0, STANDIN_READ, &calls));
	return calls;
}

static void expect_failed(struct __test_metadata *_metadata, struct client *client, int error)
{
	struct client late;

	EXPECT_ENDED(client, GPUTAP_STATE_FAILED, -error);
	EXPECT_EQ(-ENOENT, client_join(&late, 0));
	EXPECT_TRUE(unit_streams(0));
}

TEST_F(ring, a_driver_that_ignores_o_nonblock_hangs_nothing)
{
	struct client client;

	ASSERT_EQ(0, standin_set_blocking(0, true));
	begin(&client, 0, tiny);
	EXPECT_EQ(0, client_flush(&client));
	ASSERT_EQ(0, standin_burst(0, 10));
	EXPECT_EQ(0, client_stop(&client));
	EXPECT_COMPLETE(&client, BURST(10));
	ASSERT_EQ(0, client_start(&client, 0));
	EXPECT_EQ(0, unit_unbind(0));
	EXPECT_ENDED(&client, GPUTAP_STATE_UNBOUND, -ENODEV);
}

TEST_F(ring, a_failed_disable_fails_publish)
{
	struct client client;

	ASSERT_EQ(0, standin_fail(0, STANDIN_DISABLE, 1, ETIMEDOUT));
	EXPECT_EQ(-ETIMEDOUT, client_publish(&client, 0, tiny));
	EXPECT_TRUE(unit_streams(0));
}

TEST_F(ring, a_failed_enable_ends_the_stream_for_all)
{
	struct client client, other;

	ASSERT_EQ(0, client_publish(&client, 0, tiny));
	ASSERT_EQ(0, client_join(&other, 0));
	ASSERT_EQ(0, standin_fail(0, STANDIN_ENABLE, 1, ETIMEDOUT));
	EXPECT_EQ(-ETIMEDOUT, client_start(&client, 0));
	EXPECT_EQ(-EPIPE, client_start(&other, 0));
	EXPECT_EQ(-EBADFD, client_stop(&client));
	expect_failed(_metadata, &other, ETIMEDOUT);
}

TEST_F(ring, a_failed_disable_still_stops_and_delivers)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, standin_burst(0, 10));
	ASSERT_EQ(0, standin_fail(0, STANDIN_DISABLE, 1, ETIMEDOUT));
	EXPECT_EQ(-ETIMEDOUT, client_stop(&client));
	EXPECT_EQ(BURST(10), client.at.record);
	EXPECT_EQ(-EBADFD, client_stop(&client));
	EXPECT_COMPLETE(&client, BURST(10));
	expect_failed(_metadata, &client, ETIMEDOUT);
}

TEST_F(ring, a_failed_disable_still_leaves)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, standin_fail(0, STANDIN_DISABLE, 1, ETIMEDOUT));
	EXPECT_EQ(-ETIMEDOUT, client_leave(&client));
	EXPECT_EQ(-EBADFD, client_leave(&client));
	expect_failed(_metadata, &client, ETIMEDOUT);
}

/* Here EIO is no overflow, as it is on xe. */
TEST_F(ring, a_failed_read_ends_the_stream_and_keeps_its_data)
{
	const int errors[] = { EIO, ENODEV, EFAULT, EINVAL };
	struct client client;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(errors); i++) {
		begin(&client, 0, tiny);
		ASSERT_TRUE(client_feed(&client, 10));
		ASSERT_EQ(0, standin_fail(0, STANDIN_READ, 1, errors[i]));
		EXPECT_EQ(0, client_flush(&client));
		expect_failed(_metadata, &client, errors[i]);
		EXPECT_COMPLETE(&client, BURST(10));
		EXPECT_EQ(0, client.hw_events);
	}
}

TEST_F(ring, an_interrupted_read_is_only_empty)
{
	const int errors[] = { EAGAIN, EINTR };
	struct client client;
	unsigned int i;
	uint64_t before;

	begin(&client, 0, tiny);
	for (i = 0; i < ARRAY_SIZE(errors); i++) {
		ASSERT_EQ(0, standin_fail(0, STANDIN_READ, STANDIN_EVERY_CALL, errors[i]));
		before = reads();
		ASSERT_TRUE(eventually(reads() > before + 2));
		ASSERT_EQ(0, standin_fail(0, STANDIN_READ, STANDIN_EVERY_CALL, 0));
		ASSERT_TRUE(client_feed(&client, 10));
	}
	EXPECT_COMPLETE(&client, BURST(20));
}

TEST_F(ring, a_run_of_flagged_records_is_one_overflow)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, standin_force_overflow(0));
	ASSERT_TRUE(client_feed(&client, 10));
	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(20));
	EXPECT_EQ(STANDIN_XECORES, client.hw_events);
	EXPECT_EQ(1, client.flagged);
}

/* That of xe, or of vgem on a kernel that has no xe. */
static int open_node_of_another_driver(void)
{
	char node[MODEL_NAME_BYTES];
	glob_t nodes;

	if (model_get_render_node(0, node)) {
		must(glob("/sys/devices/platform/vgem/drm/renderD*", 0, NULL, &nodes) ? -ENODEV :
											0);
		snprintf(node, sizeof(node), "/dev/dri/%s", basename(nodes.gl_pathv[0]));
		globfree(&nodes);
	}
	return must(or_errno(open(node, O_RDWR)));
}

TEST_F(ring, attach_refuses_the_drm_file_of_another_driver)
{
	struct gputap_ioc_attach args;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	args.drm_fd = open_node_of_another_driver();
	EXPECT_EQ(-EMEDIUMTYPE, tap_call(tap_open(), GPUTAP_IOC_ATTACH, &args));
}

/* The caller holds a stream file across the unbind, which is not safe to try on xe. */
TEST_F(ring, attach_and_publish_fail_once_the_driver_is_unbound)
{
	int attached = tap_open(), late = tap_open();
	struct gputap_ioc_attach args;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, tap_call(attached, GPUTAP_IOC_ATTACH, &args));
	attach_args_close(&args);
	ASSERT_EQ(0, attach_args(&args, 1, tiny));
	ASSERT_EQ(0, unit_unbind(0));
	EXPECT_EQ(-EPIPE, tap_call(attached, GPUTAP_IOC_PUBLISH, NULL));
	EXPECT_EQ(-ENODEV, tap_call(late, GPUTAP_IOC_ATTACH, &args));
	EXPECT_EQ(0, module_threads(NULL));
}

/* Whichever step the unbind meets, the call ends, and no stream stays running on a dead device. */
static void open_against_unbind(struct __test_metadata *_metadata, struct gputap_ioc_attach *args)
{
	struct client client;
	int ret;

	ret = client_publish_args(&client, 0, args) ?: client_start(&client, 0);
	EXPECT_TRUE(!ret || ret == -ENODEV || ret == -EPIPE);
	if (!ret) {
		EXPECT_EQ(0, client_flush(&client));
		EXPECT_ENDED(&client, GPUTAP_STATE_UNBOUND, -ENODEV);
	}
}

TEST_F(ring, an_unbind_races_with_an_open)
{
	struct gputap_ioc_attach args;
	unsigned int seed = 1;
	pid_t child;
	int round;

	for (round = 0; round < 20; round++) {
		child = fork_child();
		if (!child) {
			must(attach_args(&args, 0, tiny));
			raise(SIGSTOP);
			open_against_unbind(_metadata, &args);
			_exit(0);
		}
		ASSERT_TRUE(await_stop(child));
		kill(child, SIGCONT);
		usleep(rand_r(&seed) % 30000);
		ASSERT_EQ(0, unit_unbind(0));
		EXPECT_EQ(0, reap(child));
		ASSERT_EQ(0, unit_bind(0));
	}
}

TEST_HARNESS_MAIN
