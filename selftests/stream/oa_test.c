// SPDX-License-Identifier: MIT
/* OA streams of the stock xe and i915, through the ring and in direct mode. */
#include <glob.h>

#include "common/harness.h"
#include "sampler.h"

FIXTURE(oa)
{
	struct sampler a, b;
};

FIXTURE_VARIANT(oa)
{
	unsigned int gpu;
	enum gputap_mode mode;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(oa, xe_ring) { 0, GPUTAP_MODE_RING };
FIXTURE_VARIANT_ADD(oa, xe_direct) { 0, GPUTAP_MODE_DIRECT };
FIXTURE_VARIANT_ADD(oa, i915_ring) { 1, GPUTAP_MODE_RING };
FIXTURE_VARIANT_ADD(oa, i915_direct) { 1, GPUTAP_MODE_DIRECT };
/* clang-format on */

FIXTURE_SETUP(oa)
{
	must(model_reset(variant->gpu));
	sampler_init(&self->a, variant->gpu, variant->mode, NULL);
}

FIXTURE_TEARDOWN(oa)
{
	sampler_close(&self->a);
	sampler_close(&self->b);
	model_reset(variant->gpu);
}

/* Each pair spans one period, and the first 36 counters rose at the model's rates. */
static void expect_rates(struct __test_metadata *_metadata, const struct sampler *sampler,
			 uint64_t dropped)
{
	const uint64_t ticks = sampler->deltas.delta[0];
	int n;

	EXPECT_EQ((sampler->deltas.pairs + dropped) * PERIOD_TICKS, ticks);
	for (n = 0; n < 36; n++)
		EXPECT_EQ(ticks * MODEL_OA_DEFAULT_RATE(n), sampler->deltas.delta[2 + n]);
	EXPECT_LT(llabs((long long)sampler_value(sampler, "AvgGpuCoreFrequency").u64 -
			MODEL_GPU_HZ),
		  1000);
}

/* Every counter wraps after 100 ms. */
TEST_F(oa, a_stream_gives_the_models_rates_and_a_pause_loses_nothing)
{
	const struct gputap_streamer_info *info;
	uint32_t exponent;

	ASSERT_EQ(0, sampler_open(&self->a, "RenderBasic"));
	ASSERT_EQ(0, sampler_read_more(&self->a, 10));
	sleep_ms(1000);
	ASSERT_EQ(0, sampler_read_more(&self->a, 1100));
	expect_rates(_metadata, &self->a, 0);
	EXPECT_EQ(1, self->a.breaks);

	info = gputap_streamer_info(self->a.s);
	EXPECT_EQ(0, info->lost_records + info->hardware_overflows);
	EXPECT_EQ(variant->mode, info->mode);
	EXPECT_EQ(MODEL_TIMESTAMP_HZ, info->streams[0]->clock_hz);
	must(model_oa_get_exponent(variant->gpu, &exponent));
	EXPECT_EQ(PERIOD_TICKS, 2 << exponent);
}

TEST_F(oa, a_lost_report_keeps_its_pair_and_a_lost_buffer_does_not)
{
	const struct gputap_streamer_info *info;

	ASSERT_EQ(0, sampler_open(&self->a, "RenderBasic"));
	info = gputap_streamer_info(self->a.s);
	ASSERT_EQ(0, sampler_read_more(&self->a, 10));
	must(model_oa_drop(variant->gpu, 3));
	ASSERT_TRUE(eventually(!sampler_read(&self->a) && info->hardware_overflows));
	ASSERT_EQ(0, sampler_read_more(&self->a, 100));
	EXPECT_EQ(0, info->lost_buffers);
	EXPECT_EQ(1, self->a.breaks);
	expect_rates(_metadata, &self->a, 3);

	must(model_oa_overflow(variant->gpu, 50));
	ASSERT_TRUE(eventually(!sampler_read(&self->a) && info->lost_buffers));
	ASSERT_EQ(0, sampler_read_more(&self->a, 100));
	EXPECT_EQ(2, info->hardware_overflows);
	EXPECT_EQ(1, info->lost_buffers);
	EXPECT_EQ(2, self->a.breaks);
	expect_rates(_metadata, &self->a, 3);
}

/* With a period of 109 ms, a report is read long after it was taken. */
TEST_F(oa, report_times_are_monotonic_ones_across_a_wrap)
{
	uint64_t ticks;

	self->a.opts.period_ns = 100 * NS_PER_MS;
	must(gputap_device_find_group(self->a.device, "RenderBasic", GPUTAP_SAMPLING_TIME,
				      &self->a.group));
	must(model_wrap_timestamp(variant->gpu, 36, 1500));
	ASSERT_EQ(0, sampler_open(&self->a, NULL));
	do {
		ASSERT_EQ(0, sampler_read_more(&self->a, 1));
		EXPECT_TRUE(sampler_time_is_right(&self->a, variant->gpu, MODEL_TIMESTAMP_HZ));
		ticks = (uint32_t)self->a.latest_ticks;
	} while (ticks > INT32_MAX || ticks < MODEL_TIMESTAMP_HZ / 5);
	EXPECT_EQ(self->a.deltas.pairs << 21, self->a.deltas.delta[0]);
}

TEST_F(oa, a_second_set_is_refused_and_listing_still_works)
{
	uint32_t count = 0;

	ASSERT_EQ(0, sampler_open(&self->a, "RenderBasic"));
	sampler_init(&self->b, variant->gpu, variant->mode, NULL);
	EXPECT_EQ(0, gputap_device_groups(self->b.device, &count, NULL));
	EXPECT_GT(count, 5);
	EXPECT_EQ(-EBUSY, sampler_open(&self->b, "ComputeBasic"));
	EXPECT_MESSAGE(variant->mode == GPUTAP_MODE_RING ? "runs the metric set RenderBasic" :
							   "OA unit");
	EXPECT_EQ(0, sampler_read_more(&self->a, 10));
}

TEST_F(oa, a_user_group_is_created_sampled_and_destroyed)
{
	struct gputap_group *both[2], *user;
	struct gputap_metric *metric;
	bool enabled;

	must(gputap_device_find_group(self->a.device, "ComputeBasic", GPUTAP_SAMPLING_TIME, both));
	must(gputap_group_find_metric(both[0], "AvgGpuCoreFrequency", &metric));
	ASSERT_EQ(0, gputap_source_create_group(gputap_group_source(both[0]), "Mine",
						GPUTAP_SAMPLING_TIME, &user));
	ASSERT_EQ(0, gputap_group_add_metric(user, metric));
	EXPECT_EQ(-EAGAIN, gputap_device_activate(self->a.device, 1, &user));
	ASSERT_EQ(0, gputap_group_close(user));
	both[1] = user;
	EXPECT_EQ(-EINVAL, gputap_device_activate(self->a.device, 2, both));

	ASSERT_EQ(0, gputap_device_activate(self->a.device, 1, &user));
	must(model_oa_get_enabled(variant->gpu, &enabled));
	EXPECT_FALSE(enabled);
	EXPECT_EQ(-EBUSY, gputap_group_remove_metric(user, metric));
	EXPECT_EQ(-EBUSY, gputap_group_destroy(user));

	self->a.group = user;
	ASSERT_EQ(0, sampler_open(&self->a, NULL));
	EXPECT_EQ(-EBUSY, gputap_device_activate(self->a.device, 0, NULL));
	ASSERT_EQ(0, sampler_read_more(&self->a, 100));
	expect_rates(_metadata, &self->a, 0);

	ASSERT_EQ(0, gputap_streamer_close(self->a.s));
	self->a.s = NULL;
	ASSERT_EQ(0, gputap_device_activate(self->a.device, 0, NULL));
	EXPECT_EQ(0, gputap_group_destroy(user));
}

static size_t count_loaded(const struct sampler *sampler, const char *uuid)
{
	char pattern[PATH_BYTES];
	glob_t found = {};

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/%s/drm/card*/metrics/%s/id",
		 gputap_device_info(sampler->device)->address.text, uuid);
	glob(pattern, 0, NULL, &found);
	return found.gl_pathc;
}

TEST_F(oa, a_published_set_stays_loaded_and_a_made_up_one_does_not)
{
	size_t loaded;

	ASSERT_EQ(0, sampler_open(&self->a, "RenderBasic"));
	ASSERT_EQ(0, gputap_streamer_close(self->a.s));
	self->a.s = NULL;
	EXPECT_EQ(1, count_loaded(&self->a, gputap_group_oa_info(self->a.group)->uuid_text));
	loaded = count_loaded(&self->a, "*");

	sampler_init(&self->b, variant->gpu, variant->mode, "selftests/data/own-sets.xml");
	EXPECT_EQ(-EINVAL, sampler_open(&self->b, "Forbidden"));
	EXPECT_MESSAGE("refuses the registers");
	ASSERT_EQ(0, sampler_open(&self->b, "Unpublished"));
	ASSERT_EQ(0, sampler_read_more(&self->b, 10));
	EXPECT_EQ(self->b.deltas.pairs * PERIOD_TICKS, sampler_value(&self->b, "Ticks").u64);
	sampler_close(&self->b);
	EXPECT_EQ(loaded, count_loaded(&self->a, "*"));
}

static void read_and_exit(unsigned int gpu)
{
	struct sampler sampler;

	sampler_init(&sampler, gpu, GPUTAP_MODE_RING, NULL);
	must(sampler_open(&sampler, "RenderBasic"));
	must(sampler_read_more(&sampler, 300));
	_exit(!gputap_streamer_info(sampler.s)->joined ||
	      sampler.deltas.delta[0] != sampler.deltas.pairs * PERIOD_TICKS);
}

TEST(two_readers_share_oa_while_a_stall_stream_runs)
{
	struct gputap_streamer *stalls;
	struct gputap_group *both[2];
	struct sampler sampler;
	unsigned char records[4096];
	size_t size = sizeof(records);
	pid_t other;

	sampler_init(&sampler, 0, GPUTAP_MODE_RING, NULL);
	ASSERT_EQ(0, sampler_open(&sampler, "RenderBasic"));
	both[0] = sampler.group;
	must(gputap_device_find_group(sampler.device, GPUTAP_STALL_GROUP, GPUTAP_SAMPLING_TIME,
				      &both[1]));
	ASSERT_EQ(0, gputap_device_activate(sampler.device, 2, both));
	ASSERT_EQ(0, gputap_streamer_open(sampler.device, both[1], NULL, &stalls));

	other = fork_child();
	if (!other)
		read_and_exit(0);
	EXPECT_EQ(0, reap(other));
	ASSERT_EQ(0, sampler_read_more(&sampler, 300));
	expect_rates(_metadata, &sampler, 0);
	EXPECT_GT(gputap_streamer_read_data(stalls, UINT32_MAX, &size, records), 0);
	gputap_streamer_close(stalls);
	sampler_close(&sampler);
}

TEST_HARNESS_MAIN
