// SPDX-License-Identifier: MIT
/* Tests the model's OA unit through the stock xe and i915. Needs run.sh --gpus 1 --tigerlake 1. */
#include <errno.h>
#include <limits.h>

#include "guest.h"
#include "kselftest_harness.h"
#include "oa_stream.h"

#define EXPONENT 13
#define PERIOD (2ULL << EXPONENT) /* 0.85 ms */
#define CYCLES_PER_PERIOD 1664000 /* at 1950 MHz, in ticks of 19.2 MHz */
#define REASON_TIMER (1 << 19)
#define QUIET_MS 200
#define MANY_REPORTS 5000
#define TEST_SECONDS 120

/* Follows a stream from report to report. */
struct walk {
	struct oa_stream stream;
	struct oa_sample before, now;
	unsigned int flags[OA_BUFFER_LOST + 1]; /* how many of each have come */
};

#define RISE(walk, field) \
	(((walk)->now.field.value - (walk)->before.field.value) & (walk)->now.field.mask)

static bool step(struct walk *walk)
{
	int event;

	walk->before = walk->now;
	while ((event = oa_next(&walk->stream, &walk->now, WAIT_MS)) > OA_REPORT)
		walk->flags[event]++;
	return event == OA_REPORT && (walk->now.id & REASON_TIMER);
}

/* Opens the stream anew, and takes its first report. */
static bool start(struct walk *walk)
{
	oa_close(&walk->stream);
	return !oa_open(&walk->stream) && step(walk);
}

/* The last step took that many periods, at the default rates. */
static bool rose_by(const struct walk *walk, uint64_t periods)
{
	unsigned int i;

	for (i = 0; i < walk->now.nr_counters; i++)
		if (RISE(walk, counters[i]) !=
		    ((i + 1) * periods * PERIOD & walk->now.counters[i].mask))
			return false;
	return RISE(walk, timestamp) == periods * PERIOD &&
	       RISE(walk, cycles) == (periods * CYCLES_PER_PERIOD & walk->now.cycles.mask);
}

static bool goes_on(struct walk *walk, unsigned int reports)
{
	while (reports--)
		if (!step(walk) || !rose_by(walk, 1))
			return false;
	return true;
}

/* Takes all that the driver has. Returns how many reports that were. */
static unsigned int drain(struct walk *walk)
{
	unsigned int reports = 0;

	while (reports < MANY_REPORTS && oa_next(&walk->stream, &walk->now, QUIET_MS) == OA_REPORT)
		reports++;
	return reports;
}

/* Steps until the field rises by another amount than it did. */
#define STEP_WHILE(walk, field, rise)                                       \
	({                                                                  \
		int left = MANY_REPORTS;                                    \
		bool stepped;                                               \
		do {                                                        \
			stepped = step(walk);                               \
		} while (stepped && RISE(walk, field) == (rise) && --left); \
		stepped &&left > 0;                                         \
	})

FIXTURE(oa)
{
	struct walk walk;
	unsigned int gpu;
	char address[MODEL_NAME_BYTES];
};

FIXTURE_VARIANT(oa)
{
	enum model_kind kind;
	const char *driver, *reset_file;
};

FIXTURE_VARIANT_ADD(oa, xe){ MODEL_LUNAR_LAKE, "xe", "gt0/force_reset_sync" };
FIXTURE_VARIANT_ADD(oa, i915){ MODEL_TIGER_LAKE, "i915", "gt0/reset" };

FIXTURE_SETUP(oa)
{
	enum model_kind kind;

	for (self->gpu = 0;; self->gpu++) {
		ASSERT_EQ(0, model_get_kind(self->gpu, &kind))
		TH_LOG("the machine has no GPU for %s", variant->driver);
		if (kind == variant->kind)
			break;
	}
	ASSERT_EQ(0, model_reset(self->gpu));
	ASSERT_EQ(0, model_get_address(self->gpu, self->address));
	self->walk.stream = (struct oa_stream){
		.gpu = self->gpu,
		.kind = kind,
		.exponent = EXPONENT,
		.buffer_bytes = 4 << 20,
		.device = -1,
		.fd = -1,
	};
}

FIXTURE_TEARDOWN(oa)
{
	oa_close(&self->walk.stream);
	EXPECT_EQ(0, model_reset(self->gpu));
}

/* 100 ms are 117 periods. */
TEST_F(oa, counters_keep_their_rates_across_the_wrap)
{
	struct walk *walk = &self->walk;
	struct oa_sample first;
	unsigned int i;

	walk->stream.with_bc = true;
	ASSERT_TRUE(start(walk));
	first = walk->now;
	ASSERT_TRUE(goes_on(walk, 130));
	for (i = 0; i < first.nr_counters; i++)
		EXPECT_EQ(first.counters[i].mask != UINT64_MAX,
			  walk->now.counters[i].value < first.counters[i].value);
	EXPECT_EQ(first.cycles.mask != UINT64_MAX, walk->now.cycles.value < first.cycles.value);
	EXPECT_EQ(0, walk->flags[OA_REPORT_LOST] + walk->flags[OA_BUFFER_LOST]);
}

/* The period in which a change falls has some of each rate. */
TEST_F(oa, a_new_rate_and_idling_make_no_jump)
{
	struct walk *walk = &self->walk;
	unsigned int i;

	ASSERT_TRUE(start(walk));
	ASSERT_EQ(0, model_oa_set_rate(self->gpu, 7, 1000000));
	ASSERT_TRUE(STEP_WHILE(walk, counters[7], 8 * PERIOD));
	EXPECT_GT(RISE(walk, counters[7]), 8 * PERIOD);
	EXPECT_LE(RISE(walk, counters[7]), 1000000 * PERIOD);
	ASSERT_TRUE(step(walk));
	EXPECT_EQ(1000000 * PERIOD, RISE(walk, counters[7]));
	EXPECT_EQ(9 * PERIOD, RISE(walk, counters[8]));

	ASSERT_EQ(0, model_oa_set_idle(self->gpu, true));
	ASSERT_TRUE(STEP_WHILE(walk, cycles, CYCLES_PER_PERIOD));
	EXPECT_LT(RISE(walk, cycles), CYCLES_PER_PERIOD);
	ASSERT_TRUE(step(walk));
	EXPECT_EQ(PERIOD, RISE(walk, timestamp));
	EXPECT_EQ(0, RISE(walk, cycles));
	for (i = 0; i < walk->now.nr_counters; i++)
		EXPECT_EQ(0, RISE(walk, counters[i]));

	ASSERT_EQ(0, model_reset(self->gpu));
	ASSERT_TRUE(STEP_WHILE(walk, cycles, 0));
	ASSERT_TRUE(step(walk));
	EXPECT_TRUE(goes_on(walk, 10));
}

TEST_F(oa, a_paused_unit_is_silent_and_state_is_read_back)
{
	struct walk *walk = &self->walk;
	uint64_t produced;
	uint32_t exponent;
	bool enabled;

	ASSERT_EQ(0, model_oa_set_paused(self->gpu, true));
	ASSERT_EQ(0, oa_open(&walk->stream));
	EXPECT_EQ(0, drain(walk));
	ASSERT_EQ(0, model_oa_get_enabled(self->gpu, &enabled));
	EXPECT_TRUE(enabled);
	ASSERT_EQ(0, model_oa_get_exponent(self->gpu, &exponent));
	EXPECT_EQ(EXPONENT, exponent);

	ASSERT_EQ(0, model_oa_set_paused(self->gpu, false));
	ASSERT_TRUE(step(walk));
	ASSERT_EQ(0, model_oa_set_paused(self->gpu, true));
	ASSERT_EQ(0, model_oa_get_produced(self->gpu, &produced));
	/* One is taken, and the driver holds one back. */
	EXPECT_EQ(produced - 2, drain(walk));

	oa_close(&walk->stream);
	ASSERT_EQ(0, model_oa_get_enabled(self->gpu, &enabled));
	EXPECT_FALSE(enabled);
	EXPECT_EQ(-ENODATA, model_oa_drop(self->gpu, 1));
	EXPECT_EQ(-ENODATA, model_oa_overflow(self->gpu, 1));
}

TEST_F(oa, dropped_reports_leave_a_gap_and_one_flag)
{
	struct walk *walk = &self->walk;

	ASSERT_TRUE(start(walk));
	ASSERT_EQ(0, model_oa_drop(self->gpu, 50));
	ASSERT_TRUE(STEP_WHILE(walk, timestamp, PERIOD));
	EXPECT_TRUE(rose_by(walk, 51));
	EXPECT_TRUE(goes_on(walk, 20));
	EXPECT_EQ(1, walk->flags[OA_REPORT_LOST]);
	EXPECT_EQ(0, walk->flags[OA_BUFFER_LOST]);
}

/* Nothing is read meanwhile: a read that is under way may get ahead of the flag. */
static bool reaches_overflow(struct walk *walk)
{
	usleep(400000);
	while (!walk->flags[OA_BUFFER_LOST])
		if (!step(walk) || (!walk->flags[OA_BUFFER_LOST] && !rose_by(walk, 1)))
			return false;
	return true;
}

TEST_F(oa, a_forced_overflow_has_its_gap_at_the_flag)
{
	struct walk *walk = &self->walk;

	ASSERT_TRUE(start(walk));
	ASSERT_EQ(0, model_oa_overflow(self->gpu, 50));
	ASSERT_TRUE(reaches_overflow(walk));
	/* i915 restarts the unit. */
	if (variant->kind == MODEL_LUNAR_LAKE)
		EXPECT_TRUE(rose_by(walk, 51));
	EXPECT_GE(RISE(walk, timestamp), 51 * PERIOD);
	EXPECT_TRUE(goes_on(walk, 20));
	EXPECT_EQ(0, walk->flags[OA_REPORT_LOST]);
	EXPECT_EQ(1, walk->flags[OA_BUFFER_LOST]);
}

/* 16 MiB last 0.11 s on xe and 0.22 s on i915 at this period. */
TEST_F(oa, a_slow_reader_is_overrun)
{
	struct walk *walk = &self->walk;

	walk->stream.exponent = 5;
	walk->stream.buffer_bytes = 16 << 20;
	ASSERT_EQ(0, oa_open(&walk->stream));
	usleep(400000);
	ASSERT_EQ(0, model_oa_set_paused(self->gpu, true));
	EXPECT_EQ(OA_BUFFER_LOST, oa_next(&walk->stream, &walk->now, WAIT_MS));
}

/* Tiger Lake's timestamp wraps at 36 bits, and Lunar Lake's carries on. */
TEST_F(oa, reports_and_engines_share_a_timestamp_that_wraps)
{
	uint64_t mask = variant->kind == MODEL_TIGER_LAKE ? (1ULL << 36) - 1 : UINT64_MAX;
	struct walk *walk = &self->walk;
	uint64_t before, engine, after;

	ASSERT_EQ(0, model_oa_set_paused(self->gpu, true));
	ASSERT_EQ(0, oa_open(&walk->stream));
	ASSERT_EQ(0, model_wrap_timestamp(self->gpu, 36, 100));
	ASSERT_EQ(0, model_oa_set_paused(self->gpu, false));
	ASSERT_TRUE(step(walk));
	ASSERT_TRUE(goes_on(walk, 130));

	ASSERT_EQ(0, model_get_timestamp(self->gpu, &before));
	ASSERT_EQ(0, oa_read_timestamp(&walk->stream, &engine));
	ASSERT_EQ(0, model_get_timestamp(self->gpu, &after));
	EXPECT_LE(before, engine);
	EXPECT_LE(engine, after);
	EXPECT_EQ((1ULL << 36) & mask, engine & ~(uint64_t)UINT32_MAX);
	EXPECT_EQ((1ULL << 36) & mask, walk->now.timestamp.value & ~(uint64_t)UINT32_MAX);
	EXPECT_LT(walk->now.timestamp.value, engine);
}

/* The bounds come from clock readings around each access, so a slow host cannot fail it. */
TEST_F(oa, the_timestamp_keeps_its_frequency)
{
	uint64_t before, started, stopping, after, first, last;

	before = now_ns();
	ASSERT_EQ(0, model_get_timestamp(self->gpu, &first));
	started = now_ns();
	usleep(200000);
	stopping = now_ns();
	ASSERT_EQ(0, model_get_timestamp(self->gpu, &last));
	after = now_ns();
	EXPECT_GE(last - first, (stopping - started) * 19200000 / NS_PER_S * 98 / 100);
	EXPECT_LE(last - first, (after - before) * 19200000 / NS_PER_S * 102 / 100);
}

TEST_F_TIMEOUT(oa, streams_work_after_a_reset, TEST_SECONDS)
{
	struct walk *walk = &self->walk;
	char path[PATH_MAX];
	bool enabled;

	ASSERT_TRUE(start(walk));
	snprintf(path, sizeof(path), "/sys/kernel/debug/dri/%s/%s", self->address,
		 variant->reset_file);
	ASSERT_TRUE(write_file(path, "1"));
	/* xe resets the whole GT and i915 only the render engine, which leaves the unit running. */
	ASSERT_EQ(0, model_oa_get_enabled(self->gpu, &enabled));
	EXPECT_EQ(variant->kind == MODEL_TIGER_LAKE, enabled);
	if (!enabled)
		EXPECT_LT(drain(walk), MANY_REPORTS);
	ASSERT_TRUE(start(walk));
	EXPECT_TRUE(goes_on(walk, 10));
}

TEST_F_TIMEOUT(oa, streams_work_after_rebinding_and_sleep, TEST_SECONDS)
{
	struct walk *walk = &self->walk;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/bus/pci/drivers/%s/unbind", variant->driver);
	ASSERT_TRUE(write_file(path, self->address));
	EXPECT_EQ(-ENOENT, oa_open(&walk->stream));
	snprintf(path, sizeof(path), "/sys/bus/pci/drivers/%s/bind", variant->driver);
	ASSERT_TRUE(write_file(path, self->address));
	ASSERT_TRUE(start(walk));
	EXPECT_TRUE(goes_on(walk, 10));

	oa_close(&walk->stream);
	ASSERT_TRUE(suspend_devices());
	ASSERT_TRUE(start(walk));
	EXPECT_TRUE(goes_on(walk, 10));
}

/* 576 bytes do not divide 128 KiB, and the ring holds 227 reports. */
TEST(xe_ring_wraps_at_the_last_whole_report)
{
	static struct walk walk = {
		.stream = { .kind = MODEL_LUNAR_LAKE, .exponent = 16, .buffer_bytes = 128 << 10 },
	};
	int i;

	ASSERT_EQ(0, model_reset(0));
	ASSERT_EQ(0, oa_open(&walk.stream));
	ASSERT_TRUE(step(&walk));
	for (i = 0; i < 240; i++)
		ASSERT_TRUE(step(&walk) && rose_by(&walk, 8));
	oa_close(&walk.stream);
}

TEST(bad_settings_are_refused)
{
	EXPECT_EQ(-EINVAL, model_oa_set_rate(0, MODEL_OA_COUNTERS, 1));
	EXPECT_EQ(-EINVAL, model_oa_drop(0, 0));
	EXPECT_EQ(-EINVAL, model_oa_overflow(0, 0));
	EXPECT_EQ(-EINVAL, model_wrap_timestamp(0, 31, 1));
	EXPECT_EQ(-EINVAL, model_wrap_timestamp(0, 64, 1));
	EXPECT_EQ(-EINVAL, model_wrap_timestamp(0, 32, 224000));
	EXPECT_EQ(-ENODEV, model_oa_set_idle(MODEL_MAX_GPUS, true));
}

TEST_HARNESS_MAIN
