// SPDX-License-Identifier: MIT
/* Tests the machine itself: the model and its controls, seen through the stock xe driver. */
#include <drm/xe_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "control.h"
#include "guest.h"
#include "kselftest_harness.h"
#include "stall_stream.h"

#define TEST_SECONDS 90

static struct model_record records[RING_RECORDS];

/* What a stream should deliver next. */
struct expectation {
	unsigned int gpu;
	const struct model_entry *table; /* NULL for the default */
	size_t entries;
	uint64_t seq[MODEL_XECORES];
};

static bool is_next(struct expectation *next, const struct model_record *record)
{
	struct model_entry entry = { .ip = 0x1000 + record->seq % 64 * 2 };
	unsigned int i;

	for (i = 0; i < MODEL_COUNTS; i++)
		entry.counts[record_order[i]] = i + 1;
	if (next->table)
		entry = next->table[record->seq % next->entries];
	return record->gpu == next->gpu && record->xecore < MODEL_XECORES &&
	       record->seq == next->seq[record->xecore]++ && carries(record, &entry);
}

/* Reads and checks at least that many records. Returns how many, or a negative errno. */
static ssize_t collect(int stream, struct expectation *next, ssize_t wanted)
{
	ssize_t total, count, i;

	for (total = 0; total < wanted; total += count) {
		count = read_records(stream, records);
		if (count < 0)
			return count;
		for (i = 0; i < count; i++)
			if (!is_next(next, &records[i]))
				return -EILSEQ;
	}
	return total;
}

/*
 * The driver looks at one XeCore after another, so it may learn of an overflow in two steps and
 * report it twice. Waiting out a few of its polls makes that one step.
 */
static void let_driver_poll(void)
{
	usleep(300000);
}

static bool reaches_power_state(const char *state)
{
	uint64_t deadline = now_ns() + WAIT_MS * (NS_PER_S / 1000);
	char line[32] = "";
	FILE *file;

	while (strcmp(line, state) != 0 && now_ns() < deadline) {
		usleep(20000);
		file = fopen("/sys/bus/pci/devices/0000:00:02.0/power_state", "r");
		if (!file)
			return false;
		if (!fgets(line, sizeof(line), file))
			line[0] = '\0';
		fclose(file);
	}
	return !strcmp(line, state);
}

/* A new stream at the default rate delivers records from number 0 on. */
static bool streams(unsigned int gpu)
{
	struct expectation next = { .gpu = gpu };
	int stream = model_reset(gpu) ? -1 : open_stream(gpu);
	bool ok = stream >= 0 && collect(stream, &next, 1000) >= 1000;

	if (stream >= 0)
		close(stream);
	return ok;
}

/* An enabled stream of an idle GPU. */
FIXTURE(idle)
{
	int stream;
	struct expectation next;
};

FIXTURE_SETUP(idle)
{
	ASSERT_EQ(0, model_reset(0));
	ASSERT_EQ(0, model_set_rate(0, 0));
	self->stream = open_stream(0);
	ASSERT_LE(0, self->stream);
}

FIXTURE_TEARDOWN(idle)
{
	close(self->stream);
	EXPECT_EQ(0, model_reset(0));
}

TEST_F(idle, rate_zero_gives_nothing)
{
	uint64_t produced;

	let_driver_poll();
	EXPECT_EQ(-1, read(self->stream, records, sizeof(records)));
	EXPECT_EQ(EAGAIN, errno);
	ASSERT_EQ(0, model_get_produced(0, &produced));
	EXPECT_EQ(0, produced);
}

TEST_F(idle, state_is_read_back)
{
	uint32_t cycles;
	bool enabled;

	ASSERT_EQ(0, model_get_period(0, &cycles));
	EXPECT_EQ(PERIOD_CYCLES, cycles);
	ASSERT_EQ(0, model_get_enabled(0, &enabled));
	EXPECT_TRUE(enabled);
	ASSERT_EQ(0, ioctl(self->stream, DRM_XE_OBSERVATION_IOCTL_DISABLE, 0));
	ASSERT_EQ(0, model_get_enabled(0, &enabled));
	EXPECT_FALSE(enabled);
	EXPECT_EQ(-ENODATA, model_burst(0, 1));
	EXPECT_EQ(-ENODATA, model_force_overflow(0));
}

/* The bounds come from clock readings around each change of rate, so a slow host cannot fail it. */
TEST_F(idle, rate_is_kept_and_every_record_arrives)
{
	const uint64_t rate = 16000;
	uint64_t before, started, stopping, after, produced;

	before = now_ns();
	ASSERT_EQ(0, model_set_rate(0, rate));
	started = now_ns();
	usleep(500000);
	stopping = now_ns();
	ASSERT_EQ(0, model_set_rate(0, 0));
	after = now_ns();

	ASSERT_EQ(0, model_get_produced(0, &produced));
	EXPECT_GE(produced, rate * (stopping - started) / NS_PER_S * 98 / 100);
	EXPECT_LE(produced, rate * (after - before) / NS_PER_S * 102 / 100);
	EXPECT_EQ(produced, collect(self->stream, &self->next, produced));
}

/* Three bursts take the rings, and then the pointers, past their ends. */
TEST_F(idle, bursts_are_exact_and_wrap)
{
	uint64_t produced, dropped;
	int i;

	for (i = 0; i < 3; i++) {
		ASSERT_EQ(0, model_burst(0, 6000));
		ASSERT_EQ(48000, collect(self->stream, &self->next, 48000));
	}
	ASSERT_EQ(0, model_get_produced(0, &produced));
	ASSERT_EQ(0, model_get_dropped(0, &dropped));
	EXPECT_EQ(144000, produced);
	EXPECT_EQ(0, dropped);
}

TEST_F(idle, overflow_drops_new_records_and_leaves_a_gap)
{
	uint64_t produced, dropped;
	int i;

	ASSERT_EQ(0, model_burst(0, 8192 + 100));
	let_driver_poll();
	ASSERT_EQ(-EIO, read_records(self->stream, records));
	ASSERT_EQ(RING_RECORDS, collect(self->stream, &self->next, RING_RECORDS));
	ASSERT_EQ(0, model_get_produced(0, &produced));
	ASSERT_EQ(0, model_get_dropped(0, &dropped));
	EXPECT_EQ(RING_RECORDS + 800, produced);
	EXPECT_EQ(800, dropped);

	for (i = 0; i < MODEL_XECORES; i++)
		self->next.seq[i] += 100;
	ASSERT_EQ(0, model_burst(0, 1));
	EXPECT_EQ(8, collect(self->stream, &self->next, 8));
}

TEST_F(idle, totals_have_64_bits)
{
	uint64_t produced, dropped;

	ASSERT_EQ(0, model_burst(0, 1U << 31));
	ASSERT_EQ(0, model_get_produced(0, &produced));
	ASSERT_EQ(0, model_get_dropped(0, &dropped));
	EXPECT_EQ(1ULL << 34, produced);
	EXPECT_EQ((1ULL << 34) - 65536, dropped);
}

/* With no data the stream does not become readable, so only a read() shows the flag. */
TEST_F(idle, forced_overflow_loses_nothing)
{
	ASSERT_EQ(0, model_force_overflow(0));
	let_driver_poll();
	ASSERT_EQ(-1, read(self->stream, records, sizeof(records)));
	ASSERT_EQ(EIO, errno);
	ASSERT_EQ(0, model_burst(0, 5));
	EXPECT_EQ(40, collect(self->stream, &self->next, 40));
}

TEST_F_TIMEOUT(idle, largest_table_is_cycled, TEST_SECONDS)
{
	static struct model_entry table[MODEL_MAX_ENTRIES];
	unsigned int seed = 1, i, j;

	for (i = 0; i < MODEL_MAX_ENTRIES; i++) {
		table[i].ip = rand_r(&seed) % (1 << 29);
		for (j = 0; j < MODEL_COUNTS; j++)
			table[i].counts[j] = rand_r(&seed);
	}
	ASSERT_EQ(0, model_set_table(0, table, MODEL_MAX_ENTRIES));
	self->next.table = table;
	self->next.entries = MODEL_MAX_ENTRIES;
	ASSERT_EQ(0, model_burst(0, 5000));
	EXPECT_EQ(40000, collect(self->stream, &self->next, 40000));
}

TEST_F(idle, gt_reset_ends_the_stream)
{
	ASSERT_TRUE(write_file("/sys/kernel/debug/dri/0000:00:02.0/gt0/force_reset_sync", "1"));
	EXPECT_EQ(-ENODEV, read_records(self->stream, records));
	close(self->stream);
	self->stream = -1;
	EXPECT_TRUE(streams(0));
}

TEST(bad_settings_are_refused)
{
	static struct model_entry table[MODEL_MAX_ENTRIES + 1];
	char name[MODEL_NAME_BYTES];

	EXPECT_EQ(-EINVAL, model_set_rate(0, MODEL_MAX_RATE + 1));
	EXPECT_EQ(-EINVAL, model_set_table(0, table, 0));
	EXPECT_EQ(-EINVAL, model_set_table(0, table, MODEL_MAX_ENTRIES + 1));
	table[0].ip = 1 << 29;
	EXPECT_EQ(-EINVAL, model_set_table(0, table, 1));
	EXPECT_EQ(-ENODEV, model_reset(MODEL_MAX_GPUS - 1));
	EXPECT_EQ(-ENODEV, model_get_address(MODEL_MAX_GPUS, name));
}

TEST(each_gpu_signs_its_records)
{
	enum model_kind kind;
	unsigned int gpu;

	for (gpu = 0; !model_get_kind(gpu, &kind) && kind == MODEL_LUNAR_LAKE; gpu++)
		EXPECT_TRUE(streams(gpu));
	EXPECT_LT(0, gpu);
}

TEST(a_stream_wakes_a_suspended_gpu)
{
	ASSERT_TRUE(write_file("/sys/bus/pci/devices/0000:00:02.0/power/control", "auto"));
	ASSERT_TRUE(reaches_power_state("D3hot\n"));
	EXPECT_TRUE(streams(0));
}

TEST(streams_work_after_rebinding)
{
	char node[MODEL_NAME_BYTES];

	ASSERT_TRUE(write_file("/sys/bus/pci/drivers/xe/unbind", "0000:00:02.0"));
	EXPECT_EQ(-ENOENT, model_get_render_node(0, node));
	ASSERT_TRUE(write_file("/sys/bus/pci/drivers/xe/bind", "0000:00:02.0"));
	EXPECT_TRUE(streams(0));
}

/* Only a test with a fixture can have more time. */
TEST_F_TIMEOUT(idle, streams_work_after_reloading, TEST_SECONDS)
{
	char node[MODEL_NAME_BYTES];

	close(self->stream);
	self->stream = -1;
	ASSERT_TRUE(run((char *[]){ "rmmod", "xe", NULL }));
	EXPECT_EQ(-ENOENT, model_get_render_node(0, node));
	ASSERT_TRUE(run((char *[]){ "modprobe", "xe", NULL }));
	EXPECT_TRUE(streams(0));
}

TEST(streams_work_after_system_sleep)
{
	ASSERT_TRUE(suspend_devices());
	EXPECT_TRUE(streams(0));
}

TEST_HARNESS_MAIN
