// SPDX-License-Identifier: MIT
/* PMU folders and gpu_metrics files that the test writes, with a pipe in place of each event. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gputap.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "common/guest.h"
#include "common/harness.h"

#define PMUS "/sys/bus/event_source/devices/"
#define CARD "/sys/bus/pci/devices/0000:c1:00.0/"
#define METRICS CARD "gpu_metrics"

static struct {
	struct perf_event_attr attr;
	int pid, cpu;
	unsigned long flags;
	int feed; /* the other end of the pipe */
} opened;

long syscall(long sysno, ...)
{
	long (*real)(long sysno, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list args;
	int ends[2], i;

	va_start(args, sysno);
	for (i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);
	if (sysno != SYS_perf_event_open)
		return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);

	must(or_errno(pipe(ends)));
	opened.attr = *(struct perf_event_attr *)words[0];
	opened.pid = (int)words[1];
	opened.cpu = (int)words[2];
	opened.flags = words[4];
	opened.feed = ends[1];
	return ends[0];
}

int ioctl(int fd __attribute__((unused)), unsigned long request, ...)
{
	errno = ENOTTY;
	return request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ? 0 : -1;
}

static void put_bytes(const char *path, const void *data, size_t bytes)
{
	int fd = must(or_errno(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)));

	must(or_errno(write(fd, data, bytes)));
	close(fd);
}

static void put(const char *path, const char *text)
{
	put_bytes(path, text, strlen(text));
}

static struct gputap_counter *start(struct gputap_device *device, const char *name)
{
	struct gputap_counter *counter;

	must(gputap_counter_create(device, name, &counter));
	must(gputap_counter_start(counter));
	return counter;
}

TEST(terms_go_where_their_format_says)
{
	start(NULL, "amdgpu_10/xgmi_link5_data_outbound/");
	EXPECT_EQ(31, opened.attr.type);
	EXPECT_EQ(0x0200000000025007, opened.attr.config);
	start(NULL,
	      "XE_0000_03_00.0/ Engine-Active-Ticks, gt=1,engine_class=4 ,engine_instance=0x2/");
	EXPECT_EQ(0x1000000000402002, opened.attr.config);
	start(NULL, "i915/actual-frequency-gt1/");
	EXPECT_EQ(0x1000000000100000, opened.attr.config);
	start(NULL, "i915_0000_03_00.0/vcs1-sema/");
	EXPECT_EQ(0x2012, opened.attr.config);
}

TEST(valid_formats_work_and_an_invalid_one_names_its_file)
{
	static const char *const malformed[] = { "config",     "config:",   "config:64",
						 "config:7-0", "config3:0", "config:0-7," };
	struct gputap_counter *counter;
	size_t i;

	put(PMUS "amdgpu_0/format/bit", "config1:5\r\n");
	put(PMUS "amdgpu_0/format/split", "config2:0-3,32-35\n");
	start(NULL, "amdgpu_0/bit,split=0xab,event=010/");
	EXPECT_EQ(10, opened.attr.config);
	EXPECT_EQ(1 << 5, opened.attr.config1);
	EXPECT_EQ(0xa0000000b, opened.attr.config2);

	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/event=256/", &counter));
	EXPECT_MESSAGE("wider than the 8 bits that " PMUS "amdgpu_0/format/event");
	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/umsk=1/", &counter));
	EXPECT_MESSAGE("did you mean umask");
	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/event=-1/", &counter));
	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/event=1/x", &counter));
	EXPECT_EQ(-ENOENT,
		  gputap_counter_create(NULL, "amdgpu_0/xgmi_link2_data_outbound/", &counter));
	EXPECT_EQ(-ENOENT, gputap_counter_create(NULL, "amdgpu_1/event=1/", &counter));
	for (i = 0; i < ARRAY_SIZE(malformed); i++) {
		put(PMUS "amdgpu_0/format/bit", malformed[i]);
		EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/bit=1/", &counter));
		EXPECT_MESSAGE("amdgpu_0/format/bit holds malformed text");
	}
	put(PMUS "amdgpu_0/events/odd", "event=0x7,,umask=2\n");
	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/odd/", &counter));
	EXPECT_MESSAGE("amdgpu_0/events/odd: ");
	put(PMUS "amdgpu_0/type", "twelve\n");
	EXPECT_EQ(-EINVAL, gputap_counter_create(NULL, "amdgpu_0/event=1/", &counter));
	EXPECT_MESSAGE("amdgpu_0/type holds malformed text");
}

TEST(the_event_opens_disabled_on_its_pmus_cpu)
{
	put(PMUS "i915/cpumask", "3-5,8\n");
	start(NULL, "i915/interrupts/");
	EXPECT_EQ(3, opened.cpu);
	EXPECT_EQ(-1, opened.pid);
	EXPECT_EQ(PERF_FLAG_FD_CLOEXEC, opened.flags);
	EXPECT_EQ(1, (int)opened.attr.disabled);
	EXPECT_EQ(0, opened.attr.sample_period);
	EXPECT_EQ(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		  opened.attr.read_format);
	start(NULL, "amdgpu_df_0/cake0_pcsout_txdata/");
	EXPECT_EQ(0, opened.cpu);
}

static void feed(uint64_t value, uint64_t enabled_ns, uint64_t running_ns, size_t bytes)
{
	must(or_errno(write(opened.feed, (uint64_t[]){ value, enabled_ns, running_ns }, bytes)));
}

/* The first signal only interrupts the read. */
static void feed_at_the_second(int signal __attribute__((unused)))
{
	static int count;

	if (++count == 2)
		feed(250, 30, 20, 24);
}

TEST(reads_give_increases_and_a_failed_one_loses_nothing)
{
	struct gputap_counter *counter = start(NULL, "i915/interrupts/");
	struct gputap_reading r;
	double value;

	feed(100, 10, 10, 24);
	ASSERT_EQ(0, gputap_counter_read(counter, &r));
	EXPECT_EQ(100, r.value);
	feed(999, 999, 0, 16);
	EXPECT_EQ(-EIO, gputap_counter_read(counter, &r));

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = feed_at_the_second }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50000 }, { 0, 50000 } }, NULL);
	ASSERT_EQ(0, gputap_counter_read(counter, &r));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	EXPECT_EQ(150, r.value);
	EXPECT_EQ(20, r.enabled_ns);
	EXPECT_EQ(10, r.running_ns);
	ASSERT_EQ(0, gputap_reading_convert(&r, GPUTAP_CONVERT_TOTAL, 1, &value));
	EXPECT_TRUE(value == 300);

	feed(250, 40, 30, 24);
	ASSERT_EQ(0, gputap_counter_read(counter, &r));
	ASSERT_EQ(0, gputap_reading_convert(&r, GPUTAP_CONVERT_TOTAL, 1, &value));
	EXPECT_TRUE(value == 0);
	feed(250, 50, 30, 24);
	ASSERT_EQ(0, gputap_counter_read(counter, &r));
	EXPECT_EQ(-ENODATA, gputap_reading_convert(&r, GPUTAP_CONVERT_TOTAL, 1, &value));
}

struct metrics {
	unsigned char bytes[4096];
	size_t length;
};

static void append(struct metrics *m, const void *data, size_t bytes)
{
	memcpy(m->bytes + m->length, data, bytes);
	m->length += bytes;
}

static void append_attribute(struct metrics *m, uint64_t id, uint64_t unit, uint64_t type,
			     uint64_t count, const void *values)
{
	append(m, &(uint64_t){ count | id << 10 | type << 20 | unit << 24 }, 8);
	append(m, values, count << type / 2);
}

/* Link 1 has written that many KB, and link 0 is absent. The driver's clock runs twice as fast. */
static struct metrics make_metrics(unsigned int content, uint64_t kilobytes, uint64_t ms)
{
	static const uint16_t layouts[][5] = {
		[4] = { 288, 32, 104, 168, 232 },  [5] = { 360, 96, 176, 240, 304 },
		[6] = { 1664, 24, 128, 192, 256 }, [7] = { 2208, 32, 136, 200, 288 },
		[8] = { 3872, 32, 136, 200, 288 },
	};
	const uint64_t reads[8] = { UINT64_MAX, 7 }, writes[8] = { UINT64_MAX, kilobytes };
	const uint64_t driver_ns = 2 * ms * NS_PER_MS, firmware = ms * NS_PER_MS / 10;
	struct metrics m = { { 0, 0, 1, content, 5 }, 8 };

	if (content == 9) {
		append_attribute(&m, 0, 1, 0, 3, "odd");
		append_attribute(&m, 8, 4, 6, 1, &driver_ns);
		append_attribute(&m, 29, 9, 6, 8, reads);
		append_attribute(&m, 30, 9, 6, 8, writes);
		append_attribute(&m, 32, 5, 6, 1, &firmware);
	} else {
		m.length = layouts[content][0];
		memcpy(m.bytes + layouts[content][1], &driver_ns, 8);
		memcpy(m.bytes + layouts[content][2], reads, 64);
		memcpy(m.bytes + layouts[content][3], writes, 64);
		memcpy(m.bytes + layouts[content][4], &firmware, 8);
	}
	memcpy(m.bytes, &m.length, 2);
	return m;
}

static void put_metrics(unsigned int content, uint64_t kilobytes, uint64_t ms)
{
	const struct metrics m = make_metrics(content, kilobytes, ms);

	put_bytes(METRICS, m.bytes, m.length);
}

TEST(gpu_metrics_of_every_version_gives_increases)
{
	struct gputap_counter *counter;
	struct gputap_device *device;
	struct gputap_reading r;
	unsigned int content;
	uint32_t count;
	double rate;

	for (content = 4; content <= 9; content++) {
		put_metrics(content, 5000, 100);
		ASSERT_EQ(0, gputap_device_open("c1:00.0", &device));
		count = 0;
		ASSERT_EQ(0, gputap_device_counters(device, GPUTAP_COUNTERS_XGMI_METRICS, &count,
						    NULL));
		EXPECT_EQ(14, count);
		EXPECT_EQ(-EOPNOTSUPP, gputap_device_free_counters(device, &count));
		counter = start(device, "xgmi-link1-write");

		put_bytes(METRICS, "\x20", 1);
		EXPECT_EQ(-EINVAL, gputap_counter_read(counter, &r));
		put_metrics(content, 5100, 600);
		ASSERT_EQ(0, gputap_counter_read(counter, &r));
		ASSERT_EQ(0, gputap_reading_convert(&r, GPUTAP_CONVERT_RATE,
						    gputap_counter_info(counter)->scale, &rate));
		EXPECT_TRUE(rate == 200 * 1024);

		put_metrics(content, 30, 700);
		ASSERT_EQ(0, gputap_counter_stop(counter));
		put_metrics(content, 9000, 5000);
		ASSERT_EQ(0, gputap_counter_start(counter));
		put_metrics(content, 9005, 5100);
		ASSERT_EQ(0, gputap_counter_read(counter, &r));
		EXPECT_EQ(35, r.value);
		EXPECT_EQ(200 * NS_PER_MS, r.running_ns);
		gputap_counter_destroy(counter);
		gputap_device_close(device);
	}
}

TEST(a_truncated_or_unknown_gpu_metrics_is_reported)
{
	struct metrics m = make_metrics(9, 1, 1);
	struct gputap_device *device;
	uint32_t count = 0;
	size_t cut;

	ASSERT_EQ(0, gputap_device_open("c1:00.0", &device));
	for (cut = 0; cut < 2 * m.length - 2; cut++) {
		/* First with the true size in its header, and then with that of the cut. */
		if (cut >= m.length)
			m.bytes[0] = cut - m.length;
		put_bytes(METRICS, m.bytes, cut % m.length);
		EXPECT_EQ(-EINVAL, gputap_device_counters(device, NULL, &count, NULL));
		EXPECT_MESSAGE(METRICS " is cut");
	}
	put_bytes(METRICS, "\4\0\1\12", 4);
	EXPECT_EQ(-EINVAL, gputap_device_counters(device, NULL, &count, NULL));
	EXPECT_MESSAGE(METRICS " has the unknown version 1.10");
	put_bytes(METRICS, "\4\0\1\3", 4);
	EXPECT_EQ(-EOPNOTSUPP, gputap_device_counters(device, NULL, &count, NULL));
	EXPECT_MESSAGE("no xGMI fields");
}

int main(int argc, char **argv)
{
	char fill[] = "mkdir -p " CARD " && ln -s ../../drivers/amdgpu " CARD
		      "driver && cp -r selftests/data/sysfs/*/bus /sys";

	must(or_errno(unshare(CLONE_NEWNS)));
	must(or_errno(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)));
	must(or_errno(mount("none", "/sys", "tmpfs", 0, NULL)));
	return run_program((char *[]){ "/bin/sh", "-c", fill, NULL }) ?:
									test_harness_run(argc, argv);
}
