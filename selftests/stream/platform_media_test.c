// SPDX-License-Identifier: MIT
/* One device handle runs a set on each of Panther Lake's OA units. */
#include "common/harness.h"
#include "sampler.h"

#define UNITS 3

/* In the order of the model's units. */
static const char *const sets[UNITS] = { "RenderBasic", "MediaSet1", "MediaSet2" };

TEST(each_unit_is_a_domain_with_a_streamer_of_its_own)
{
	struct gputap_group *groups[UNITS];
	struct sampler samplers[UNITS];
	struct gputap_streamer *second;
	struct gputap_device *device;
	int i;

	must(model_reset(0));
	sampler_init(&samplers[0], 0, GPUTAP_MODE_DIRECT, NULL);
	device = samplers[0].device;
	for (i = 0; i < UNITS; i++) {
		samplers[i] = samplers[0];
		must(gputap_device_find_group(device, sets[i], GPUTAP_SAMPLING_TIME, &groups[i]));
	}
	for (i = 0; i < UNITS; i++)
		EXPECT_NE(gputap_group_info(groups[i])->domain,
			  gputap_group_info(groups[(i + 1) % UNITS])->domain);

	ASSERT_EQ(0, gputap_device_activate(device, UNITS, groups));
	for (i = 0; i < UNITS; i++)
		ASSERT_EQ(0, gputap_streamer_open(device, groups[i], &samplers[i].opts,
						  &samplers[i].s));
	EXPECT_EQ(-EBUSY, gputap_streamer_open(device, groups[1], &samplers[1].opts, &second));
	EXPECT_EQ(-EBUSY, gputap_device_activate(device, UNITS - 1, groups));

	/* Each unit goes on when the one before it is closed. */
	for (i = 0; i < UNITS; i++) {
		const uint64_t *delta = samplers[i].deltas.delta;

		ASSERT_EQ(0, sampler_read_more(&samplers[i], 20));
		EXPECT_EQ(samplers[i].deltas.pairs * PERIOD_TICKS, delta[0]);
		EXPECT_EQ(delta[0] * MODEL_OA_UNIT_RATE(i, 0), delta[2]);
		EXPECT_EQ(0, gputap_streamer_close(samplers[i].s));
		EXPECT_EQ(0, gputap_device_activate(device, UNITS - i - 1, groups + i + 1));
	}
	gputap_device_close(device);
}

TEST_HARNESS_MAIN
