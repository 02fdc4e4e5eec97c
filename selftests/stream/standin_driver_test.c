// SPDX-License-Identifier: MIT
/*
 * Tests the stand-in (a module that imitates Intel's out-of-tree i915) through plain ioctls,
 * against what the real driver's source says.
 */
#include <drm/i915_drm.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "common/harness.h"
#include "pvc.h"

#define STALL (1U << 16)
#define NONBLOCKING (STALL | I915_PERF_FLAG_FD_NONBLOCK)
#define QUERY_DISTANCE 0x10005
#define QUERY_CORES 0x10008
#define COMPUTE I915_ENGINE_CLASS_COMPUTE
#define DEFAULT_RECORDS (128 * KIB / RECORD) /* on an XeCore */

enum {
	BUFFER = 1001,
	RATE,
	POLL_NS,
	CLASS,
	INSTANCE,
	WAIT_COUNT
};

static char data[CORES * DEFAULT_RECORDS * RECORD];

/* The arguments are pairs of an id and a value. Returns the stream, or a negative errno. */
#define open_stream(flags, ...)                                        \
	open_with(self->drm, flags, (const uint64_t[]){ __VA_ARGS__ }, \
		  sizeof((const uint64_t[]){ __VA_ARGS__ }) / (2 * sizeof(uint64_t)))

static int open_with(int drm, uint32_t flags, const uint64_t *pairs, uint32_t count)
{
	struct drm_i915_perf_open_param param = { flags, count, (uintptr_t)pairs };

	return or_errno(ioctl(drm, DRM_IOCTL_I915_PERF_OPEN, &param));
}

/* Returns the item's length. */
static int query(int drm, uint64_t id, uint32_t flags, void *answer, int32_t bytes)
{
	struct drm_i915_query_item item = { id, bytes, flags, (uintptr_t)answer };
	struct drm_i915_query request = { .num_items = 1, .items_ptr = (uintptr_t)&item };

	must(or_errno(ioctl(drm, DRM_IOCTL_I915_QUERY, &request)));
	return item.length;
}

static int distance(int drm, uint16_t engine, uint16_t tile)
{
	int32_t info[6] = { engine << 16 | COMPUTE, tile << 16 | I915_MEMORY_CLASS_DEVICE };
	int length = query(drm, QUERY_DISTANCE, 0, info, sizeof(info));

	return length < 0 ? length : info[2];
}

static int take(int stream, size_t bytes)
{
	return or_errno(read(stream, data, bytes));
}

/* Each test is a process, whose end closes its streams. */
FIXTURE(standin)
{
	int drm;
	struct tally tally;
};

FIXTURE_SETUP(standin)
{
	units_idle();
	self->drm = must(unit_open_device(0));
}

FIXTURE_TEARDOWN_PARENT(standin)
{
	units_restore();
}

TEST_F(standin, queries_negotiate_their_size)
{
	struct drm_i915_query_engine_info *engines = (void *)data;
	struct drm_i915_query_topology_info *topology = (void *)data;
	int bytes = query(self->drm, DRM_I915_QUERY_ENGINE_INFO, 0, NULL, 0);

	EXPECT_EQ(-EINVAL, query(self->drm, DRM_I915_QUERY_ENGINE_INFO, 0, data, bytes - 1));
	ASSERT_EQ(bytes, query(self->drm, DRM_I915_QUERY_ENGINE_INFO, 0, data, bytes + 1));
	ASSERT_EQ(bytes, sizeof(*engines) + engines->num_engines * sizeof(engines->engines[0]));
	EXPECT_EQ(COMPUTE, engines->engines[engines->num_engines - 1].engine.engine_class);
	EXPECT_EQ(7, engines->engines[engines->num_engines - 1].engine.engine_instance);
	/* The header must come in as zeroes. */
	EXPECT_EQ(-EINVAL, query(self->drm, DRM_I915_QUERY_ENGINE_INFO, 0, data, bytes));

	EXPECT_EQ(-EINVAL, query(self->drm, QUERY_CORES, 8 << 8 | COMPUTE, NULL, 0));
	ASSERT_EQ(89, query(self->drm, QUERY_CORES, 7 << 8 | COMPUTE, data, 4096));
	EXPECT_EQ(64, topology->max_subslices);
	EXPECT_EQ(0xff, topology->data[topology->subslice_offset]);
	EXPECT_EQ(0, topology->data[topology->subslice_offset + 1]);
}

TEST_F(standin, engines_run_across_tiles)
{
	EXPECT_EQ(0, distance(self->drm, 3, 0));
	EXPECT_EQ(1000, distance(self->drm, 3, 1));
	EXPECT_EQ(0, distance(self->drm, 4, 1));
	EXPECT_EQ(-EINVAL, distance(self->drm, 4, 2));
	EXPECT_EQ(-EINVAL, distance(self->drm, 8, 0));

	ASSERT_LE(0, open_stream(STALL, CLASS, COMPUTE, INSTANCE, 5));
	EXPECT_EQ(2, pvc_enabled_tiles());
	EXPECT_EQ(1004, unit_period(1));
	EXPECT_EQ(-EBUSY, open_stream(STALL, CLASS, COMPUTE, INSTANCE, 4));
	ASSERT_LE(0, open_stream(STALL | I915_PERF_FLAG_DISABLED, RATE, 7));
	EXPECT_EQ(3, pvc_open_tiles());
	EXPECT_EQ(2, pvc_enabled_tiles());
	EXPECT_EQ(1757, unit_period(0));
}

TEST_F(standin, open_refuses_bad_properties)
{
	EXPECT_EQ(-EINVAL, open_with(self->drm, STALL, NULL, 0));
	EXPECT_EQ(-EFAULT, open_with(self->drm, STALL, NULL, 1));
	EXPECT_EQ(-EINVAL, open_stream(STALL | 8, RATE, 1));
	EXPECT_EQ(-EINVAL, open_stream(STALL, BUFFER, MIB));
	EXPECT_EQ(-EINVAL, open_stream(STALL, RATE, 251));
	EXPECT_EQ(-EINVAL, open_stream(STALL, POLL_NS, 99999));
	EXPECT_EQ(-EINVAL, open_stream(STALL, CLASS, COMPUTE));
	EXPECT_EQ(-EINVAL, open_stream(STALL, WAIT_COUNT, 0));
	EXPECT_EQ(-EINVAL, open_stream(STALL, WAIT_COUNT, CORES * DEFAULT_RECORDS + 1));
	EXPECT_EQ(-EINVAL, open_stream(STALL, WAIT_COUNT + 1, 1));
	EXPECT_LE(0, open_stream(STALL, WAIT_COUNT, CORES * DEFAULT_RECORDS));
}

TEST_F(standin, open_checks_properties_then_rights_then_the_unit)
{
	ASSERT_LE(0, open_stream(STALL, RATE, 1));
	EXPECT_EQ(-EBUSY, open_stream(STALL, WAIT_COUNT, INT32_MAX));
	become(NOBODY, -1);
	EXPECT_EQ(-EINVAL, open_stream(STALL, RATE, 0));
	EXPECT_EQ(-EACCES, open_stream(STALL, RATE, 1));
}

TEST_F(standin, only_the_timer_shows_records)
{
	int stream = must(open_stream(NONBLOCKING, POLL_NS, 1000 * NS_PER_S));

	must(standin_burst(0, 1));
	EXPECT_EQ(0, poll_events(stream, QUIET_MS));
	EXPECT_EQ(-EAGAIN, take(stream, sizeof(data)));
	EXPECT_EQ(-EINVAL, take(stream, 0));
}

TEST_F(standin, read_splits_records_and_disable_keeps_them)
{
	int stream = must(open_stream(NONBLOCKING, WAIT_COUNT, 2 * CORES));

	must(standin_burst(0, 1));
	EXPECT_EQ(0, poll_events(stream, QUIET_MS));
	must(standin_burst(0, 1));
	ASSERT_EQ(POLLIN, poll_events(stream, WAIT_MS));
	ASSERT_EQ(100, take(stream, 100));

	ASSERT_EQ(0, ioctl(stream, I915_PERF_IOCTL_DISABLE, 0));
	EXPECT_EQ(-EIO, take(stream, RECORD));
	EXPECT_EQ(-EINVAL, or_errno(ioctl(stream, I915_PERF_IOCTL_CONFIG, 0)));
	ASSERT_EQ(0, ioctl(stream, I915_PERF_IOCTL_ENABLE, 0));
	ASSERT_EQ(2 * CORES * RECORD - 100, read(stream, data + 100, sizeof(data) - 100));
	tally_add(&self->tally, 0, data, 2 * CORES * RECORD);
	EXPECT_EQ(0, self->tally.bad + self->tally.gaps + self->tally.flagged);
}

TEST_F(standin, overflow_flags_one_read_of_each_core)
{
	int stream = must(open_stream(STALL, RATE, 1));
	uint64_t dropped;

	must(standin_burst(0, DEFAULT_RECORDS + 5));
	must(standin_get_dropped(0, &dropped));
	EXPECT_EQ(5 * CORES, dropped);
	ASSERT_EQ(sizeof(data), take(stream, sizeof(data)));
	tally_add(&self->tally, 0, data, sizeof(data));
	must(standin_burst(0, 1));
	ASSERT_EQ(CORES * RECORD, take(stream, sizeof(data)));
	tally_add(&self->tally, 0, data, CORES * RECORD);
	EXPECT_EQ(CORES * DEFAULT_RECORDS, self->tally.flagged);
	EXPECT_EQ(dropped, self->tally.gaps);
	EXPECT_EQ(0, self->tally.bad);
}

TEST_F(standin, a_rate_gives_records_and_a_fault_hits_its_call)
{
	int stream = must(open_stream(NONBLOCKING, RATE, 1));

	must(standin_fail(0, STANDIN_READ, 2, ENXIO));
	EXPECT_EQ(-EAGAIN, take(stream, RECORD));
	EXPECT_EQ(-ENXIO, take(stream, RECORD));
	EXPECT_EQ(-EAGAIN, take(stream, RECORD));
	EXPECT_EQ(3, pvc_calls(0, STANDIN_READ));

	must(standin_set_blocking(0, true));
	must(standin_set_rate(0, 80));
	EXPECT_EQ(RECORD, take(stream, RECORD));
}

TEST_F(standin, a_stream_falls_silent_at_unbind)
{
	int old = must(open_stream(NONBLOCKING, RATE, 1)), stream;

	ASSERT_EQ(0, unit_unbind(0));
	EXPECT_EQ(-ENODEV, open_stream(STALL, RATE, 1));
	ASSERT_EQ(0, unit_bind(0));
	must(standin_reset());
	self->drm = must(unit_open_device(0));
	stream = must(open_stream(STALL, RATE, 1));
	EXPECT_EQ(RECORD, take(stream, RECORD));
	EXPECT_EQ(-EAGAIN, take(old, RECORD));
	close(old);
	EXPECT_EQ(1, pvc_enabled_tiles());
}

TEST_HARNESS_MAIN
