// SPDX-License-Identifier: MIT
/*
 * Both OA units of Meteor Lake under the stock i915. Their timestamp runs at twice the rate of the
 * engines', in whose ticks the model states its rates.
 */
#include "common/harness.h"
#include "sampler.h"

#define OA_HZ 38400000
#define SETS "selftests/data/meteor-lake-sets.xml"

FIXTURE(meteor_lake)
{
	struct sampler sampler;
	unsigned int gpu;
};

FIXTURE_VARIANT(meteor_lake)
{
	enum gputap_mode mode;
	const char *set;
	enum model_oa_unit unit;
	int counters; /* A, B and C */
	long long clock_hz;
};

/* clang-format off */
#define MAIN_UNIT "Main", MODEL_OA_MAIN, 38 + 16, MODEL_GPU_HZ
#define MEDIA_UNIT "Media", MODEL_OA_SAG, 8 + 16, MODEL_MEDIA_HZ
FIXTURE_VARIANT_ADD(meteor_lake, main_ring) { GPUTAP_MODE_RING, MAIN_UNIT };
FIXTURE_VARIANT_ADD(meteor_lake, main_direct) { GPUTAP_MODE_DIRECT, MAIN_UNIT };
FIXTURE_VARIANT_ADD(meteor_lake, media_ring) { GPUTAP_MODE_RING, MEDIA_UNIT };
FIXTURE_VARIANT_ADD(meteor_lake, media_direct) { GPUTAP_MODE_DIRECT, MEDIA_UNIT };
/* clang-format on */

FIXTURE_SETUP(meteor_lake)
{
	must(model_find("mtl", &self->gpu));
	must(model_reset(self->gpu));
	must(model_oa_choose_unit(self->gpu, variant->unit));
	sampler_init(&self->sampler, self->gpu, variant->mode, SETS);
}

FIXTURE_TEARDOWN(meteor_lake)
{
	sampler_close(&self->sampler);
	model_reset(self->gpu);
}

/* Every counter wraps after 100 ms, which is before the second report. */
TEST_F(meteor_lake, values_and_times_are_the_models)
{
	struct sampler *sampler = &self->sampler;
	const uint64_t *delta = sampler->deltas.delta;
	uint32_t exponent;
	int n;

	/* The nearest period is 2^21 ticks, or 55 ms. So a report is read long after it was taken. */
	sampler->opts.period_ns = 50 * NS_PER_MS;
	ASSERT_EQ(0, sampler_open(sampler, variant->set));
	EXPECT_EQ(variant->mode, gputap_streamer_info(sampler->s)->mode);
	EXPECT_EQ(OA_HZ, gputap_streamer_info(sampler->s)->streams[0]->clock_hz);
	must(model_oa_get_exponent(self->gpu, &exponent));
	EXPECT_EQ(1 << 21, 2 << exponent);

	for (n = 0; n < 4; n++) {
		ASSERT_EQ(0, sampler_read_more(sampler, 1));
		EXPECT_TRUE(sampler_time_is_right(sampler, self->gpu, OA_HZ));
	}
	EXPECT_EQ(sampler->deltas.pairs << 21, delta[0]);
	for (n = 0; n < variant->counters; n++)
		EXPECT_EQ(delta[0] / 2 * MODEL_OA_UNIT_RATE(variant->unit, n), delta[2 + n]);
	EXPECT_EQ(delta[0] * NS_PER_S / OA_HZ, sampler_value(sampler, "GpuTime").u64);
	EXPECT_LT(llabs((long long)sampler_value(sampler, "Hz").u64 - variant->clock_hz), 1000);
}

/* Other tests rely on this to see a set that was opened on the wrong unit. */
TEST(the_models_media_unit_counts_only_what_the_stream_selected)
{
	struct sampler sampler;
	unsigned int gpu;
	int i;

	must(model_find("mtl", &gpu));
	for (i = 0; i < 2; i++) {
		sampler_init(&sampler, gpu, GPUTAP_MODE_DIRECT, SETS);
		ASSERT_EQ(0, sampler_open(&sampler, i ? "Unselected" : "Media"));
		ASSERT_EQ(0, sampler_read_more(&sampler, 2));
		EXPECT_EQ(!i, sampler.deltas.delta[2] > 0);
		sampler_close(&sampler);
	}
}

TEST_HARNESS_MAIN
