// SPDX-License-Identifier: MIT
/* Faults that only the real driver has. */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "fixture.h"

#define ALARM "/sys/class/rtc/rtc0/wakealarm"

TEST_F(ring, an_overflow_with_no_data_makes_an_empty_batch)
{
	int event = must(or_errno(eventfd(0, 0)));
	struct gputap_ring_batch batch;
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, client_notify(&client, 0, event));
	ASSERT_EQ(0, model_force_overflow(0));
	ASSERT_EQ(POLLIN, poll_events(event, WAIT_MS));
	ASSERT_TRUE(client_next(&client, &batch));
	EXPECT_EQ(GPUTAP_BATCH_OVERFLOW, batch.flags);
	EXPECT_EQ(0, batch.len);
	EXPECT_LT(0, batch.hw_events);

	ASSERT_TRUE(client_feed(&client, 10));
	EXPECT_COMPLETE(&client, BURST(10));
	EXPECT_EQ(GPUTAP_STATE_RUNNING, client_state(&client));
}

TEST_F(ring, a_gt_reset_ends_the_stream_and_frees_the_unit)
{
	struct client client, other, late;

	begin(&client, 0, tiny);
	begin(&other, 1, tiny);
	ASSERT_TRUE(client_feed(&client, 100));
	unit_reset_gt(0);

	EXPECT_ENDED(&client, GPUTAP_STATE_FAILED, -ENODEV);
	EXPECT_EQ(-ENOENT, client_join(&late, 0));
	EXPECT_TRUE(unit_streams(0));
	EXPECT_COMPLETE(&client, BURST(100));
	EXPECT_EQ(0, client_flush(&client));
	EXPECT_EQ(0, client_stop(&client));
	EXPECT_EQ(-EPIPE, client_start(&client, 0));
	ASSERT_TRUE(client_feed(&other, 10));
	EXPECT_COMPLETE(&other, BURST(10));
}

/* A read() of a stream into a page that does not come until @fault_fd is closed. */
struct stuck_read {
	int stream_fd, fault_fd;
	void *page;
	pthread_t thread;
};

static void *read_into_page(void *context)
{
	const struct stuck_read *stuck = context;

	must(or_errno(read(stuck->stream_fd, stuck->page, PAGE_BYTES)));
	return NULL;
}

/* Returns once the driver waits for the page, with its lock held. */
static void begin_stuck_read(struct stuck_read *stuck, int stream_fd)
{
	struct uffdio_register region = { .range.len = PAGE_BYTES,
					  .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	struct uffd_msg fault;

	stuck->stream_fd = stream_fd;
	stuck->fault_fd = must(or_errno(syscall(SYS_userfaultfd, O_CLOEXEC)));
	stuck->page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	region.range.start = (uintptr_t)stuck->page;
	must(or_errno(ioctl(stuck->fault_fd, UFFDIO_API, &api)));
	must(or_errno(ioctl(stuck->fault_fd, UFFDIO_REGISTER, &region)));

	must(unit_enable(stream_fd));
	must(model_burst(0, 1));
	must(poll_events(stream_fd, WAIT_MS) == POLLIN ? 0 : -ETIMEDOUT);
	must(-pthread_create(&stuck->thread, NULL, read_into_page, stuck));
	must(or_errno(read(stuck->fault_fd, &fault, sizeof(fault))));
}

TEST_F(ring, a_read_that_is_stuck_in_the_driver_delays_neither_publish_nor_a_suspend)
{
	struct gputap_ioc_attach args;
	struct stuck_read stuck;
	int fd = tap_open();

	ASSERT_EQ(0, attach_args(&args, 0, tiny));
	begin_stuck_read(&stuck, args.stream_fd);
	ASSERT_EQ(0, tap_call(fd, GPUTAP_IOC_ATTACH, &args));
	/* Let the module's thread get as far as it can. */
	sleep_ms(QUIET_MS);
	EXPECT_EQ(-EBUSY, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	/* To open this prepares the system to hibernate, which ends all streams. */
	close(must(or_errno(open("/dev/snapshot", O_RDONLY | O_CLOEXEC))));
	EXPECT_EQ(-EPIPE, tap_call(fd, GPUTAP_IOC_PUBLISH, NULL));
	close(stuck.fault_fd);
	EXPECT_EQ(0, pthread_join(stuck.thread, NULL));
}

static void sleep_while_streaming(struct __test_metadata *_metadata, const char *level)
{
	struct client client;

	begin(&client, 0, tiny);
	ASSERT_EQ(0, model_burst(0, 100));
	ASSERT_EQ(0, system_sleep(level));
	EXPECT_ENDED(&client, GPUTAP_STATE_SUSPENDED, -ESHUTDOWN);
	EXPECT_COMPLETE(&client, BURST(100));
	EXPECT_TRUE(unit_streams(0));
}

TEST_F(ring, streams_work_after_the_devices_were_suspended)
{
	sleep_while_streaming(_metadata, "devices");
}

TEST_F(ring, streams_work_after_a_real_suspend)
{
	ASSERT_EQ(0, write_text(ALARM, "+8"));
	sleep_while_streaming(_metadata, "none");
	EXPECT_EQ(0, write_text(ALARM, "0"));
}

TEST_HARNESS_MAIN
