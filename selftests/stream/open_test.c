// SPDX-License-Identifier: MIT
/* Opening a streamer: who may, with which settings, and what a failure leaves behind. */
#include <pthread.h>
#include <sys/resource.h>

#include "calls.h"
#include "common/harness.h"
#include "common/heap.h"
#include "common/reader.h"

#define RACERS 6
#define UNWRITTEN ((struct gputap_streamer *)reader_data)

READER_FIXTURE(opening)

TEST_F(opening, inactive_group_makes_no_driver_call)
{
	struct reader *reader = &self->reader, other;
	unsigned int calls;

	reader_init(&other, 1, variant->mode);
	ASSERT_EQ(0, reader_activate(&other));
	ASSERT_EQ(0, reader_find(reader));
	calls = calls_made();
	EXPECT_EQ(-EAGAIN, reader_open(reader));
	EXPECT_MESSAGE("gputap_device_activate");
	/* Active, but on another device. */
	EXPECT_EQ(-EAGAIN, gputap_streamer_open(reader->device, other.group, NULL, &reader->s));
	EXPECT_EQ(calls, calls_made());
	EXPECT_EQ(NULL, reader->s);

	ASSERT_EQ(0, gputap_device_activate(reader->device, 1, &reader->group));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_LT(calls, calls_made());
}

TEST_F(opening, second_open_leaves_the_first_unharmed)
{
	struct reader *reader = &self->reader, second;
	struct gputap_group *inactive;

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 2);
	second = *reader;
	second.s = NULL;
	second.opts.period_cycles = 251;
	EXPECT_EQ(-EBUSY, reader_open(&second));
	EXPECT_MESSAGE("already");
	EXPECT_EQ(NULL, second.s);

	/* That the group is not active is checked before the device is found busy. */
	ASSERT_EQ(0, gputap_group_from_layout(GPUTAP_LAYOUT_XE2, &inactive));
	EXPECT_EQ(-EAGAIN, gputap_streamer_open(reader->device, inactive, NULL, &second.s));

	/* A refusal must not have given up the first one's claim. */
	EXPECT_EQ(-EBUSY, reader_open(&second));
	EXPECT_EQ(1757, unit_period(0));
	reader_sample(reader, 3);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 5 * CORES);
}

struct racer {
	pthread_t thread;
	pthread_barrier_t *start;
	struct reader reader;
	int result;
};

static void *race(void *context)
{
	struct racer *racer = context;

	pthread_barrier_wait(racer->start);
	racer->result = reader_open(&racer->reader);
	return NULL;
}

TEST_F(opening, one_of_racing_threads_wins)
{
	struct racer racers[RACERS];
	pthread_barrier_t start;
	int round, winners, i;

	ASSERT_EQ(0, reader_activate(&self->reader));
	pthread_barrier_init(&start, NULL, RACERS);
	for (round = 0; round < 3; round++) {
		for (i = 0; i < RACERS; i++) {
			racers[i] = (struct racer){ .start = &start, .reader = self->reader };
			ASSERT_EQ(0, pthread_create(&racers[i].thread, NULL, race, &racers[i]));
		}
		for (i = 0; i < RACERS; i++)
			pthread_join(racers[i].thread, NULL);
		for (i = 0, winners = 0; i < RACERS; i++) {
			if (racers[i].result == -EBUSY)
				continue;
			ASSERT_EQ(0, racers[i].result);
			EXPECT_TRUE(reader_works(&racers[i].reader));
			EXPECT_EQ(0, reader_close(&racers[i].reader));
			winners++;
		}
		EXPECT_EQ(1, winners);
	}
}

/* Opens a handle of its own while a stream runs at 502 cycles. */
static void come_second(struct __test_metadata *_metadata, uint32_t mode, const uint8_t *uuid)
{
	struct reader second;

	reader_init(&second, 0, mode);
	second.opts.period_cycles = 1004;
	if (mode == GPUTAP_MODE_DIRECT) {
		EXPECT_EQ(-EBUSY, reader_open(&second));
		EXPECT_MESSAGE("does not share");
	} else {
		ASSERT_EQ(0, reader_open(&second));
		EXPECT_EQ(1, second.info->joined);
		EXPECT_EQ(502, second.info->streams[0]->period_cycles);
		EXPECT_EQ(0, memcmp(uuid, second.info->streams[0]->uuid, 16));
		EXPECT_TRUE(reader_works(&second));
	}
	reader_end(&second);
}

TEST_F(opening, other_handles_and_processes_join_in_ring_mode_only)
{
	struct reader *reader = &self->reader;
	pid_t child;

	reader->opts.period_cycles = 502;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(0, reader->info->joined);

	come_second(_metadata, variant->mode, reader->info->streams[0]->uuid);
	child = fork_child();
	if (!child) {
		come_second(_metadata, variant->mode, reader->info->streams[0]->uuid);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));

	EXPECT_EQ(502, unit_period(0));
	reader_sample(reader, 1);
	reader_drain(reader);
	EXPECT_WHOLE(reader, (variant->ring ? 7 : 1) * CORES);
}

TEST_F(opening, the_modes_exclude_each_other_on_one_gpu_only)
{
	struct reader *reader = &self->reader, other;
	uint32_t mode = variant->ring ? GPUTAP_MODE_DIRECT : GPUTAP_MODE_RING;

	ASSERT_EQ(0, reader_open(reader));
	reader_init(&other, 0, mode);
	EXPECT_EQ(-EBUSY, reader_open(&other));
	EXPECT_MESSAGE(variant->ring ? "to join" : "does not share");
	reader_end(&other);

	reader_init(&other, 1, mode);
	ASSERT_EQ(0, reader_open(&other));
	EXPECT_STREQ("0000:00:03.0", other.info->streams[0]->device.text);
	EXPECT_TRUE(reader_works(&other));
	EXPECT_TRUE(reader_works(reader));
}

TEST_F(opening, sampling_runs_once_open_returns)
{
	struct reader *reader = &self->reader;

	EXPECT_FALSE(unit_enabled(0));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(unit_enabled(0));
	EXPECT_FALSE(unit_enabled(1));
	EXPECT_EQ(variant->mode, reader->info->mode);
	EXPECT_TRUE(reader_works(reader));
	EXPECT_WHOLE(reader, 3 * CORES);
}

/* Whether the open succeeded. If not, it must have given that error and left nothing behind. */
static bool try_open(struct __test_metadata *_metadata, struct reader *reader, int error,
		     rlim_t max_fds)
{
	struct rlimit usual, tight;
	int fds = open_fds(), err;

	must(or_errno(getrlimit(RLIMIT_NOFILE, &usual)));
	tight = (struct rlimit){ max_fds ?: usual.rlim_cur, usual.rlim_max };
	must(or_errno(setrlimit(RLIMIT_NOFILE, &tight)));
	reader->s = UNWRITTEN;
	err = reader_open(reader);
	calls_fail(0, 0);
	must(or_errno(setrlimit(RLIMIT_NOFILE, &usual)));
	if (!err)
		return true;

	ASSERT_EQ(-error, err);
	EXPECT_EQ(UNWRITTEN, reader->s);
	EXPECT_EQ(fds, open_fds());
	EXPECT_EQ(0, count_lines_with("/proc/self/maps", "/dev/gputap"));
	EXPECT_FALSE(unit_enabled(0));
	EXPECT_TRUE(eventually(!ring_total_bytes()));
	return false;
}

TEST_F(opening, failure_of_any_driver_call_leaks_nothing)
{
	unsigned int nth = 0;

	ASSERT_EQ(0, reader_activate(&self->reader));
	do {
		calls_fail(++nth, ENOBUFS);
	} while (!try_open(_metadata, &self->reader, ENOBUFS, 0));
	/* The driver's open and enable at least. */
	EXPECT_LT(2, nth);
	EXPECT_TRUE(reader_works(&self->reader));
}

TEST_F(opening, running_out_of_fds_at_any_step_leaks_nothing)
{
	rlim_t max_fds = 3;

	ASSERT_EQ(0, reader_activate(&self->reader));
	while (!try_open(_metadata, &self->reader, EMFILE, max_fds)) {
		EXPECT_MESSAGE(strerror(EMFILE));
		max_fds++;
	}
	EXPECT_LT(3, max_fds);
	EXPECT_TRUE(reader_works(&self->reader));
}

TEST_F(opening, failed_opens_leak_no_memory)
{
	size_t settled = 0;
	int i;

	ASSERT_EQ(0, reader_activate(&self->reader));
	/* The first rounds fill malloc's caches, which count as used. */
	for (i = 0; i < 40; i++) {
		calls_fail(1, ENOBUFS);
		ASSERT_EQ(-ENOBUFS, reader_open(&self->reader));
		if (i == 20)
			settled = heap_bytes();
	}
	EXPECT_EQ(settled, heap_bytes());
}

static void intrude(struct __test_metadata *_metadata, uint32_t mode)
{
	struct reader intruder;
	pid_t child = fork_child();
	int fds;

	if (child) {
		EXPECT_EQ(0, reap(child));
		return;
	}
	become(NOBODY, -1);
	reader_init(&intruder, 0, mode);
	ASSERT_EQ(0, reader_activate(&intruder));
	intruder.opts.flags = GPUTAP_STREAMER_HISTORY;
	fds = open_fds();
	EXPECT_EQ(-EACCES, reader_open(&intruder));
	EXPECT_MESSAGE("CAP_PERFMON");
	/* With no streamer, fd or mapping, it has no way to a sample. */
	EXPECT_EQ(NULL, intruder.s);
	EXPECT_EQ(fds, open_fds());
	EXPECT_EQ(0, count_lines_with("/proc/self/maps", "/dev/gputap"));
	_exit(0);
}

TEST_F(opening, another_user_gets_eacces_and_no_sample)
{
	struct reader *reader = &self->reader;

	unit_share_node(0, true);
	intrude(_metadata, variant->mode);
	EXPECT_FALSE(unit_enabled(0));

	ASSERT_EQ(0, reader_open(reader));
	reader_sample(reader, 4);
	intrude(_metadata, GPUTAP_MODE_RING);
	intrude(_metadata, GPUTAP_MODE_DIRECT);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 4 * CORES);
}

static void expect_period(struct __test_metadata *_metadata, struct reader *reader, uint64_t cycles,
			  uint64_t ns, uint32_t expected)
{
	reader->opts.period_cycles = cycles;
	reader->opts.period_ns = ns;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(expected, unit_period(0));
	EXPECT_EQ(expected, reader->info->streams[0]->period_cycles);
	ASSERT_EQ(0, reader_close(reader));
}

/* xe lists the multiples of 251 up to 1,757. Left to itself, it would round down. */
TEST_F(opening, period_becomes_the_nearest_listed)
{
	long long mhz = read_field("/sys/bus/pci/devices/0000:00:02.0/tile0/gt0/freq0/rp0_freq",
				   "");
	struct reader *reader = &self->reader;

	expect_period(_metadata, reader, 0, 0, 1757);
	expect_period(_metadata, reader, 1, 0, 251);
	expect_period(_metadata, reader, 878, 0, 753);
	expect_period(_metadata, reader, 879, 0, 1004);
	expect_period(_metadata, reader, UINT64_MAX, 0, 1757);
	expect_period(_metadata, reader, 0, 1250 * 1000LL / mhz, 1255);
	expect_period(_metadata, reader, 0, UINT64_MAX, 1757);
}

TEST_F(opening, notification_count_is_clamped)
{
	const uint32_t limit = variant->ring ? CAPACITY : MODEL_XECORE_RECORDS / 2;
	const uint32_t cases[][2] = {
		{ 0, 1 },
		{ limit - 1, limit - 1 },
		{ limit + 1, limit },
		{ UINT32_MAX, limit },
	};
	struct reader *reader = &self->reader;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		reader->opts.notify_records = cases[i][0];
		ASSERT_EQ(0, reader_open(reader));
		EXPECT_EQ(cases[i][1], reader->info->notify_records);
		ASSERT_EQ(0, reader_close(reader));
	}
}

TEST_F(opening, bad_options_are_refused_at_once)
{
	struct reader *reader = &self->reader;
	const struct gputap_streamer_opts good = reader->opts;
	unsigned int calls;

	ASSERT_EQ(0, reader_activate(reader));
	calls = calls_made();
	reader->opts.mode = GPUTAP_MODE_DIRECT + 1;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("mode");
	reader->opts = good;
	reader->opts.flags = 1u << 31;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("flags");
	reader->opts = good;
	reader->opts.tile_mask = 2;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("tiles");
	reader->opts = good;
	reader->opts.period_cycles = 251;
	reader->opts.period_ns = 100;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("not both");
	EXPECT_EQ(-EINVAL, gputap_streamer_open(NULL, reader->group, &good, &reader->s));
	EXPECT_EQ(-EINVAL, gputap_streamer_open(reader->device, NULL, &good, &reader->s));
	EXPECT_EQ(-EINVAL, gputap_streamer_open(reader->device, reader->group, &good, NULL));
	EXPECT_EQ(calls, calls_made());

	/* Direct mode has no ring to size. */
	reader->opts = good;
	reader->opts.ring_bytes = UINT64_MAX;
	EXPECT_EQ(variant->ring ? -E2BIG : 0, reader_open(reader));
	if (variant->ring)
		EXPECT_MESSAGE("max_ring_mib");
}

TEST_F(opening, options_may_be_of_an_earlier_or_a_later_release)
{
	struct reader *reader = &self->reader;
	struct {
		struct gputap_streamer_opts opts;
		uint8_t later[16];
	} big = { .opts = reader->opts };

	ASSERT_EQ(0, reader_activate(reader));
	big.opts.size = sizeof(big);
	big.later[15] = 1;
	EXPECT_EQ(-E2BIG,
		  gputap_streamer_open(reader->device, reader->group, &big.opts, &reader->s));
	EXPECT_MESSAGE("gputap_streamer_opts");
	big.later[15] = 0;
	big.opts.notify_records = 5;
	ASSERT_EQ(0, gputap_streamer_open(reader->device, reader->group, &big.opts, &reader->s));
	EXPECT_EQ(5, gputap_streamer_info(reader->s)->notify_records);
	ASSERT_EQ(0, reader_close(reader));

	reader->opts.size = 0;
	EXPECT_EQ(-EINVAL, reader_open(reader));
	EXPECT_MESSAGE("sizeof");
	reader->opts.size = offsetof(struct gputap_streamer_opts, notify_records);
	reader->opts.period_cycles = 502;
	reader->opts.notify_records = 5;
	reader->opts.tile_mask = UINT32_MAX;
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(502, unit_period(0));
	EXPECT_EQ(1, reader->info->notify_records);
}

TEST_HARNESS_MAIN
