// SPDX-License-Identifier: MIT
/* Bad arguments. Each call has exactly one input wrong, and must change nothing. */
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "fixture.h"

#define CLOSED_FD 999

/* Expects that error from the call, when one field of its valid arguments is set to that value. */
#define EXPECT_REFUSED(error, fd, command, good, field, value)    \
	do {                                                      \
		__typeof__(good) bad_ = (good);                   \
		bad_.field = (value);                             \
		EXPECT_EQ(-(error), tap_call(fd, command, &bad_)) \
		TH_LOG("with " #field " = " #value);              \
	} while (0)

#define EXPECT_NO_ATTACH(error, field, value) \
	EXPECT_REFUSED(error, fd, GPUTAP_IOC_ATTACH, args, field, value)

/* After all refusals the file and the stream are as new, and the arguments were good. */
static void expect_unharmed(struct __test_metadata *_metadata, int fd,
			    struct gputap_ioc_attach *args)
{
	struct client client;

	EXPECT_EQ(0, tap_info().total_bytes);
	EXPECT_EQ(0, module_threads(NULL));
	EXPECT_EQ(0, fcntl(args->stream_fd, F_GETFL) & O_NONBLOCK);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, args));
	attach_args_close(args);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	join_and_start(&client, 0);
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_COMPLETE(&client, BURST(1));
}

TEST_F(ring, attach_refuses_the_wrong_kinds_of_file)
{
	const int others[] = {
		must(or_errno(open("/dev/null", O_RDWR))),
		must(or_errno(open("/etc/passwd", O_RDONLY))),
		must(or_errno(eventfd(0, 0))),
		must(or_errno(memfd_create("[xe_eu_stall]", 0))),
		tap_open(),
	};
	struct gputap_ioc_attach args;
	char node[MODEL_NAME_BYTES];
	int fd = tap_open();
	unsigned int i;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, driver->get_node(0, node));
	for (i = 0; i < ARRAY_SIZE(others); i++) {
		EXPECT_NO_ATTACH(EMEDIUMTYPE, stream_fd, others[i]);
		EXPECT_NO_ATTACH(EMEDIUMTYPE, drm_fd, others[i]);
	}
	EXPECT_NO_ATTACH(EMEDIUMTYPE, stream_fd, args.drm_fd);
	EXPECT_NO_ATTACH(EMEDIUMTYPE, drm_fd, args.stream_fd);
	EXPECT_NO_ATTACH(EBADF, stream_fd, -1);
	EXPECT_NO_ATTACH(EBADF, stream_fd, CLOSED_FD);
	EXPECT_NO_ATTACH(EBADF, drm_fd, -1);
	EXPECT_NO_ATTACH(EBADF, drm_fd, open(node, O_PATH));
	expect_unharmed(_metadata, fd, &args);
}

TEST_F(ring, attach_refuses_bad_sizes)
{
	struct gputap_ioc_attach args;
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	EXPECT_NO_ATTACH(EINVAL, data_bytes, 0);
	EXPECT_NO_ATTACH(EINVAL, data_bytes, TINY_DATA_BYTES + PAGE_BYTES);
	EXPECT_NO_ATTACH(EINVAL, data_bytes, TINY_DATA_BYTES + (1ULL << 32));
	EXPECT_NO_ATTACH(EINVAL, data_bytes, TINY_READ_MAX);
	EXPECT_NO_ATTACH(E2BIG, data_bytes, 2048 * MIB);
	EXPECT_NO_ATTACH(E2BIG, data_bytes, 1ULL << 63);
	EXPECT_NO_ATTACH(EINVAL, read_max, 0);
	EXPECT_NO_ATTACH(EINVAL, read_max, TINY_READ_MAX + RECORD);
	EXPECT_NO_ATTACH(EINVAL, read_max, TINY_DATA_BYTES / 2 + PAGE_BYTES);
	EXPECT_NO_ATTACH(EINVAL, read_max, 1ULL << 63);
	EXPECT_NO_ATTACH(EINVAL, batch_count, 0);
	EXPECT_NO_ATTACH(EINVAL, batch_count, TINY_BATCHES + 1);
	EXPECT_NO_ATTACH(EINVAL, batch_count, GPUTAP_MIN_BATCHES / 2);
	EXPECT_NO_ATTACH(EINVAL, batch_count, GPUTAP_MAX_BATCHES * 2);
	EXPECT_NO_ATTACH(EINVAL, interval_ns, GPUTAP_MIN_INTERVAL_NS - 1);
	EXPECT_NO_ATTACH(EINVAL, interval_ns, GPUTAP_MAX_INTERVAL_NS + 1);
	args.read_max = TINY_DATA_BYTES / 2;
	args.batch_count = GPUTAP_MAX_BATCHES;
	expect_unharmed(_metadata, fd, &args);
}

TEST_F(ring, attach_refuses_a_wrong_description_and_dirty_padding)
{
	struct gputap_ioc_attach args;
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	EXPECT_NO_ATTACH(EINVAL, desc.unit, GPUTAP_DESC_UNIT_OA);
	EXPECT_NO_ATTACH(EINVAL, desc.record_bytes, 0);
	EXPECT_NO_ATTACH(EINVAL, desc.record_bytes, 2 * RECORD);
	EXPECT_NO_ATTACH(EINVAL, flags, 1);
	EXPECT_NO_ATTACH(EINVAL, reserved[1], 1);
	EXPECT_NO_ATTACH(EINVAL, desc.pad, 1);
	EXPECT_NO_ATTACH(EINVAL, desc.reserved[8], 1);
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_ATTACH, NULL));
	expect_unharmed(_metadata, fd, &args);
}

TEST_F(ring, a_ring_has_a_limit)
{
	struct gputap_ioc_attach args;
	int fd = tap_open();

	ASSERT_EQ(0, write_number(PARAMETERS "max_ring_mib", 1));
	EXPECT_EQ(MIB, tap_info().max_ring_bytes);
	ASSERT_EQ(0, attach_args(&args, 0, (struct shape){ .data_bytes = MIB }));
	EXPECT_NO_ATTACH(E2BIG, data_bytes, 2 * MIB);
	expect_unharmed(_metadata, fd, &args);
}

TEST_F(ring, all_rings_have_a_limit_that_counts_an_ended_one_while_it_is_mapped)
{
	const struct shape half = { .data_bytes = 512 * KIB };
	struct client first, second;

	ASSERT_EQ(0, write_number(PARAMETERS "max_total_mib", 1));
	EXPECT_EQ(MIB, tap_info().max_total_bytes);
	ASSERT_EQ(0, client_publish(&first, 0, half));
	EXPECT_EQ(-EDQUOT, client_publish(&second, 1, half));
	ASSERT_EQ(0, client_leave(&first));
	close(first.fd);
	EXPECT_EQ(-EDQUOT, client_publish(&second, 1, half));
	munmap(first.page, PAGE_BYTES);
	munmap((void *)first.header, first.params.map_bytes);
	EXPECT_EQ(0, client_publish(&second, 1, half));
}

TEST_F(ring, publish_waits_for_the_last_copy_of_the_stream_file)
{
	struct gputap_ioc_attach args;
	struct client client;
	int fd = tap_open(), copy;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	copy = dup(args.stream_fd);
	ASSERT_EQ(0, unit_enable(copy));
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	attach_args_close(&args);
	EXPECT_EQ(-EBUSY, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	EXPECT_TRUE(unit_enabled(0));
	EXPECT_EQ(0, fcntl(copy, F_GETFL) & O_NONBLOCK);
	EXPECT_EQ(-EAGAIN, client_join(&client, 0));
	EXPECT_EQ(0, tap_members(0));

	close(copy);
	EXPECT_EQ(-EINVAL, tap_call(fd, GPUTAP_IOC_PUBLISH, &args));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	EXPECT_EQ(0, client_join(&client, 0));
}

TEST_F(ring, a_stream_file_is_attached_once_at_a_time)
{
	int first = tap_open(), second = tap_open();
	struct gputap_ioc_attach args;

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, tap_call(first, GPUTAP_IOC_ATTACH, &args));
	EXPECT_EQ(-EALREADY, tap_call(second, GPUTAP_IOC_ATTACH, &args));
	EXPECT_EQ(1, module_threads(NULL));
	ASSERT_EQ(0, tap_call(first, GPUTAP_IOC_LEAVE, NULL));
	close(first);
	expect_unharmed(_metadata, second, &args);
}

TEST_F(ring, publish_refuses_the_name_of_a_running_stream)
{
	struct gputap_ioc_attach args;
	struct client first, second;

	begin(&first, 0, tiny);
	ASSERT_EQ(0, attach_args(&args, 1, tiny));
	close(args.drm_fd);
	args.drm_fd = must(unit_open_device(0));
	args.desc.instance = 0;
	EXPECT_EQ(-EEXIST, client_publish_args(&second, 1, &args));
	EXPECT_TRUE(unit_free(1));
	join_and_start(&second, 0);
	ASSERT_TRUE(client_feed(&second, 1));
	EXPECT_COMPLETE(&second, BURST(1));
}

TEST_F(ring, open_refuses_bad_arguments_and_leaves_no_file)
{
	struct open_ioctl call;
	struct gputap_ioc_open args = open_args(0, tiny, &call);
	const int fd = tap_open(), files = open_fds();

	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_OPEN, args, reserved[1], 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_OPEN, args, attach.stream_fd, 0);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_OPEN, args, attach.flags, 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_OPEN, args, attach.data_bytes, 3);
	EXPECT_REFUSED(EBADF, fd, GPUTAP_IOC_OPEN, args, attach.drm_fd, CLOSED_FD);
	EXPECT_REFUSED(EMEDIUMTYPE, fd, GPUTAP_IOC_OPEN, args, attach.drm_fd, fd);
	EXPECT_REFUSED(EMEDIUMTYPE, fd, GPUTAP_IOC_OPEN, args, request, call.request + 1);
	EXPECT_REFUSED(EFAULT, fd, GPUTAP_IOC_OPEN, args, argument, 0);
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_OPEN, NULL));
	/* These two fail after the driver has opened its stream. */
	EXPECT_REFUSED(EMEDIUMTYPE, fd, GPUTAP_IOC_OPEN, args, attach.desc.unit,
		       GPUTAP_DESC_UNIT_OA);
	ASSERT_EQ(0, write_number(PARAMETERS "max_total_mib", 0));
	EXPECT_EQ(-EDQUOT, tap_call(fd, GPUTAP_IOC_OPEN, &args));
	EXPECT_EQ(0, args.driver_error);
	EXPECT_TRUE(unit_free(0));

	ASSERT_EQ(0, write_number(PARAMETERS "max_total_mib", 1));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_OPEN, &args));
	EXPECT_EQ(files, open_fds());
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	EXPECT_EQ(-EBUSY, tap_call(tap_open(), GPUTAP_IOC_OPEN, &args));
	EXPECT_EQ(-EBUSY, args.driver_error);
}

TEST_F(ring, the_drivers_protocol_refuses_bad_arguments)
{
	struct gputap_ioc_driver_protocol args = { .wait_records = 1, .stride = 1 };
	const unsigned long command = GPUTAP_IOC_DRIVER_PROTOCOL;
	struct client client;

	ASSERT_EQ(0, client_publish(&client, 0, tiny));
	EXPECT_REFUSED(EINVAL, client.fd, command, args, wait_records, 0);
	EXPECT_REFUSED(EINVAL, client.fd, command, args, stride, 0);
	EXPECT_REFUSED(EINVAL, client.fd, command, args, stride, 2);
	EXPECT_REFUSED(EINVAL, client.fd, command, args, reserved[1], 1);
	EXPECT_EQ(-EFAULT, tap_call(client.fd, command, NULL));
	EXPECT_EQ(0, tap_call(client.fd, command, &args));

	/* The file now knows only the driver's calls. */
	EXPECT_EQ(-EINVAL, client_start(&client, 0));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, client.fd, GPUTAP_MMAP_RING));
}

TEST_F(ring, join_refuses_bad_names)
{
	struct gputap_ioc_join args = join_args(0), endless = args;
	struct client client;
	int fd = tap_open();

	EXPECT_EQ(-ENOENT, tap_call(fd, GPUTAP_IOC_JOIN, &args));
	begin(&client, 0, tiny);
	EXPECT_REFUSED(ENOENT, fd, GPUTAP_IOC_JOIN, args, device[0], '1');
	EXPECT_REFUSED(ENOENT, fd, GPUTAP_IOC_JOIN, args, unit, GPUTAP_DESC_UNIT_OA);
	EXPECT_REFUSED(ENOENT, fd, GPUTAP_IOC_JOIN, args, instance, 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_JOIN, args, device[14], 'x');
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_JOIN, args, flags, 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_JOIN, args, reserved[1], 1);
	memset(endless.device, '0', sizeof(endless.device));
	EXPECT_EQ(-EINVAL, tap_call(fd, GPUTAP_IOC_JOIN, &endless));
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_JOIN, NULL));
	EXPECT_EQ(1, tap_members(0));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_JOIN, &args));
}

TEST_F(ring, a_refused_notify_keeps_the_watermark_and_the_eventfd)
{
	struct gputap_ioc_notify args = { .watermark = TINY_DATA_BYTES - TINY_READ_MAX,
					  .eventfd = -1 };
	int event = must(or_errno(eventfd(0, 0))), fd;
	struct client client;

	begin(&client, 0, tiny);
	fd = client.fd;
	ASSERT_EQ(0, client_notify(&client, 1, event));
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_NOTIFY, args, watermark, args.watermark + 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_NOTIFY, args, eventfd, fd);
	EXPECT_REFUSED(EBADF, fd, GPUTAP_IOC_NOTIFY, args, eventfd, CLOSED_FD);
	EXPECT_REFUSED(EBADF, fd, GPUTAP_IOC_NOTIFY, args, eventfd, -2);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_NOTIFY, args, flags, 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_NOTIFY, args, reserved[1], 1);
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_NOTIFY, NULL));
	ASSERT_TRUE(client_feed(&client, 1));
	EXPECT_EQ(POLLIN, poll_events(event, WAIT_MS));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_NOTIFY, &args));
}

static void refuse_cuts(struct __test_metadata *_metadata, int fd, unsigned long command,
			uint32_t unknown_flag)
{
	static const struct gputap_ioc_cut read_only = { .at.pos = 1 };
	struct gputap_ioc_cut args = {};

	EXPECT_REFUSED(EINVAL, fd, command, args, flags, unknown_flag);
	EXPECT_REFUSED(EINVAL, fd, command, args, pad, 1);
	EXPECT_REFUSED(EINVAL, fd, command, args, reserved, 1);
	EXPECT_EQ(-EFAULT, tap_call(fd, command, NULL));
	EXPECT_EQ(-EFAULT, tap_call(fd, command, (void *)&read_only));
}

TEST_F(ring, a_refused_start_stop_or_leave_has_no_effect)
{
	struct client client;

	ASSERT_EQ(0, client_publish(&client, 0, tiny));
	refuse_cuts(_metadata, client.fd, GPUTAP_IOC_START, GPUTAP_START_HISTORY << 1);
	EXPECT_FALSE(unit_enabled(0));
	ASSERT_EQ(0, client_start(&client, 0));
	refuse_cuts(_metadata, client.fd, GPUTAP_IOC_FLUSH, GPUTAP_START_HISTORY);
	refuse_cuts(_metadata, client.fd, GPUTAP_IOC_STOP, GPUTAP_START_HISTORY);
	EXPECT_EQ(-EINVAL, tap_call(client.fd, GPUTAP_IOC_LEAVE, &client));
	EXPECT_TRUE(unit_enabled(0));
	EXPECT_EQ(0, client_stop(&client));
}

TEST_F(ring, queries_refuse_bad_addresses_and_unknown_commands)
{
	struct gputap_ioc_list args = {};
	struct client client;
	int fd;

	begin(&client, 0, tiny);
	fd = client.fd;
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_INFO, NULL));
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_PARAMS, NULL));
	EXPECT_EQ(-EFAULT, tap_call(fd, GPUTAP_IOC_LIST, NULL));
	EXPECT_REFUSED(EFAULT, fd, GPUTAP_IOC_LIST, args, pid_count, 1);
	EXPECT_REFUSED(EINVAL, fd, GPUTAP_IOC_LIST, args, pad, 1);
	EXPECT_REFUSED(ENOENT, fd, GPUTAP_IOC_LIST, args, id, UINT64_MAX);
	EXPECT_EQ(-ENOTTY, tap_call(fd, GPUTAP_IOC_DRIVER_PROTOCOL + 1, NULL));
	EXPECT_EQ(-ENOTTY, tap_call(fd, GPUTAP_IOC_LIST + (8 << _IOC_SIZESHIFT), &args));
	EXPECT_EQ(-EINVAL, or_errno(read(fd, &args, sizeof(args))));
	EXPECT_EQ(0, tap_call(fd, GPUTAP_IOC_LIST, &args));
}

enum state {
	NEW = 1,
	ATTACHED = 2,
	STOPPED = 4,
	STARTED = 8,
	LEFT = 16
};

/* Makes every call that the state does not allow, each with good arguments. */
static void refuse_out_of_order(struct __test_metadata *_metadata, int fd, enum state state,
				struct gputap_ioc_attach *attach)
{
	struct gputap_ioc_notify notify = { .eventfd = -1 };
	struct gputap_ioc_driver_protocol protocol = { .wait_records = 1, .stride = 1 };
	struct gputap_ioc_open open = { .attach = *attach };
	struct gputap_ioc_join join = join_args(1);
	struct gputap_ring_params params;
	struct gputap_ioc_cut cut = {};
	const struct {
		unsigned long command;
		void *arg;
		unsigned int allowed;
	} calls[] = {
		{ GPUTAP_IOC_OPEN, &open, NEW },
		{ GPUTAP_IOC_ATTACH, attach, NEW },
		{ GPUTAP_IOC_DRIVER_PROTOCOL, &protocol, STOPPED },
		{ GPUTAP_IOC_JOIN, &join, NEW },
		{ GPUTAP_IOC_PUBLISH, NULL, ATTACHED },
		{ GPUTAP_IOC_PARAMS, &params, STOPPED | STARTED },
		{ GPUTAP_IOC_NOTIFY, &notify, STOPPED | STARTED },
		{ GPUTAP_IOC_START, &cut, STOPPED },
		{ GPUTAP_IOC_FLUSH, &cut, STARTED },
		{ GPUTAP_IOC_STOP, &cut, STARTED },
		{ GPUTAP_IOC_LEAVE, NULL, ATTACHED | STOPPED | STARTED },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(calls); i++) {
		if (calls[i].allowed & state)
			continue;
		EXPECT_EQ(-EBADFD, tap_call(fd, calls[i].command, calls[i].arg))
		TH_LOG("call %u in state %d", i, state);
	}
}

TEST_F(ring, calls_out_of_order_are_refused)
{
	struct gputap_ioc_attach args, spare;
	struct gputap_ioc_cut cut = {};
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	ASSERT_EQ(0, attach_args(&spare, 1, tiny));
	refuse_out_of_order(_metadata, fd, NEW, &spare);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	attach_args_close(&args);
	refuse_out_of_order(_metadata, fd, ATTACHED, &spare);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	refuse_out_of_order(_metadata, fd, STOPPED, &spare);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_START, &cut));
	refuse_out_of_order(_metadata, fd, STARTED, &spare);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_LEAVE, NULL));
	refuse_out_of_order(_metadata, fd, LEFT, &spare);
}

TEST_HARNESS_MAIN
