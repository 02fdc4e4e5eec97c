// SPDX-License-Identifier: MIT
/* What the calls of a profile refuse, and options that the command does not use. */
#include <errno.h>
#include <gputap-capture.h>
#include <string.h>

#include "common/harness.h"

/* It has 13 samples, all in the phase "solve". */
static const char *const path = "selftests/data/captures/1/program.data";

static int load(struct gputap_profile_opts opts, struct gputap_profile **profile)
{
	opts.size = sizeof(opts);
	return gputap_profile_load(&opts, &path, 1, profile);
}

TEST(bad_options_are_refused)
{
	const char *const no_text = NULL;
	const struct gputap_profile_opts bad[] = {
		{ .flags = 1u << 31 },
		{ .device = "00.0" },
		{ .device = "" },
		{ .max_bins = 1 },
		{ .max_bins = (1 << 24) + 1 },
		{ .phase_count = 1 },
		{ .time_count = 1 },
		{ .pid_count = 1 },
		{ .kernels = &no_text, .kernel_count = 1 },
	};
	struct gputap_profile *profile = NULL;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, load(bad[i], &profile));
	EXPECT_EQ(NULL, profile);
}

TEST(bad_keys_are_refused)
{
	struct gputap_breakdown *breakdown = NULL;
	struct gputap_profile *profile;

	ASSERT_EQ(0, load((struct gputap_profile_opts){ .flags = GPUTAP_PROFILE_SUM_PROCESSES },
			  &profile));
	EXPECT_EQ(-EINVAL, gputap_breakdown_create(profile, 99, &breakdown));
	EXPECT_EQ(-EINVAL, gputap_breakdown_create(profile, GPUTAP_BY_PHASE, &breakdown));
	EXPECT_EQ(-EINVAL, gputap_breakdown_create(profile, GPUTAP_BY_PROCESS, &breakdown));
	EXPECT_EQ(-EINVAL, gputap_breakdown_compare(profile, NULL, &breakdown));
	EXPECT_EQ(NULL, breakdown);
	gputap_profile_destroy(profile);
}

TEST(a_group_of_stalls_has_no_totals)
{
	const struct gputap_oa_deltas deltas = {};
	struct gputap_total totals[16];
	struct gputap_group *group;
	size_t count;

	ASSERT_EQ(0, gputap_group_from_layout(GPUTAP_LAYOUT_XE2, &group));
	EXPECT_EQ(-EINVAL, gputap_total_from_oa(&group, 1, &deltas, 0, totals, &count));
	gputap_group_destroy(group);
}

TEST(a_program_with_the_first_releases_options_chooses_a_phase)
{
	struct gputap_profile_opts opts;
	struct gputap_profile *profile;

	memset(&opts, 0xff, sizeof(opts));
	memset(&opts, 0, offsetof(struct gputap_profile_opts, phases));
	opts.size = offsetof(struct gputap_profile_opts, phases);
	opts.phase = "solve";
	ASSERT_EQ(0, gputap_profile_load(&opts, &path, 1, &profile));
	EXPECT_EQ(13, gputap_profile_info(profile)->samples);
	gputap_profile_destroy(profile);

	opts.phase = "";
	ASSERT_EQ(0, gputap_profile_load(&opts, &path, 1, &profile));
	EXPECT_EQ(0, gputap_profile_info(profile)->samples);
	gputap_profile_destroy(profile);
}

TEST(only_a_profile_with_scopes_has_them)
{
	struct gputap_profile_opts opts = { .max_bins = 100 };
	const struct gputap_scope *scope;
	struct gputap_profile *profile;

	ASSERT_EQ(0, load(opts, &profile));
	EXPECT_NE(NULL, gputap_profile_cell(profile, 0));
	EXPECT_EQ(NULL, gputap_profile_kernel_cell(profile, 0));
	EXPECT_EQ(NULL, gputap_profile_scope(profile, 0));
	EXPECT_EQ(NULL, gputap_profile_phase_span(profile, 0));
	gputap_profile_destroy(profile);

	opts.flags = GPUTAP_PROFILE_SCOPES;
	ASSERT_EQ(0, load(opts, &profile));
	scope = gputap_profile_scope(profile, gputap_profile_kernel_cell(profile, 0)->scope);
	ASSERT_EQ(1, scope->phase_count);
	EXPECT_STREQ("solve", scope->phases[0]);
	EXPECT_STREQ("solve", gputap_profile_phase_span(profile, 0)->name);
	EXPECT_EQ(3, gputap_profile_launch_count(profile, 0)->count);
	gputap_profile_destroy(profile);
}

TEST_HARNESS_MAIN
