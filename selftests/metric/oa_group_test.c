// SPDX-License-Identifier: MIT
/* OA groups with no device: their properties, user groups, calculation and saved text. */
#include "capture/report.h"
#include "common/harness.h"
#include "sets.h"

#define FORMAT GPUTAP_OA_A32U40_A4U32_B8_C8
#define REPORTS 5

FIXTURE(oa)
{
	struct gputap_source *source;
	struct gputap_group *render, *user;
	struct gputap_metric *time, *threads;
	/* 1, 2, 3 and 4 ms apart, across a wrap of the timestamp and of every counter. */
	unsigned char reports[REPORTS][SHORT_REPORT_BYTES];
};

FIXTURE_SETUP(oa)
{
	uint64_t i;

	self->source = open_published(TIGER_LAKE);
	ASSERT_EQ(0, find_set(self->source, "RenderBasic", &self->render));
	ASSERT_EQ(0, gputap_source_create_group(self->source, "Mine", GPUTAP_SAMPLING_TIME,
						&self->user));
	self->time = metric_of(self->source, "RenderBasic", "GpuTime");
	self->threads = metric_of(self->source, "RenderBasic", "VsThreads");
	for (i = 0; i < REPORTS; i++) {
		uint64_t ticks = i * (i + 1) / 2 * TICKS_PER_MS;

		fill_report(self->reports[i], FORMAT, ticks - 2 * TICKS_PER_MS, ticks);
	}
}

FIXTURE_TEARDOWN(oa)
{
	gputap_source_close(self->source);
}

/* VsThreads is A1, which rises by 2 for each tick. */
static void fill(FIXTURE_DATA(oa) * self)
{
	must(gputap_group_add_metric(self->user, self->threads));
	must(gputap_group_add_metric(self->user, self->time));
	must(gputap_group_close(self->user));
}

TEST_F(oa, groups_and_metrics_describe_themselves)
{
	const struct gputap_metric_info *busy =
		gputap_metric_info(metric_of(self->source, "RenderBasic", "GpuBusy"));
	const struct gputap_group_info *info = gputap_group_info(self->render);

	EXPECT_EQ(self->source, gputap_group_source(self->render));
	EXPECT_EQ(self->source, gputap_metric_source(self->time));
	EXPECT_EQ(GPUTAP_SAMPLING_TIME | GPUTAP_SAMPLING_EVENT, info->sampling);
	EXPECT_NE(NULL, strstr(info->description, "Render"));
	EXPECT_STREQ("0fc397c0-4833-492c-9ccd-4929d574d5b8",
		     gputap_group_oa_info(self->render)->uuid_text);
	EXPECT_EQ(0xb8, gputap_group_oa_info(self->render)->uuid[15]);
	EXPECT_STREQ("percent", busy->unit);
	EXPECT_STREQ("GPU", busy->component);
	EXPECT_EQ(GPUTAP_VALUE_DOUBLE, busy->value_type);
	EXPECT_EQ(GPUTAP_METRIC_DURATION, busy->type);
}

TEST_F(oa, names_are_exact_and_near_ones_are_suggested)
{
	struct gputap_metric *metric;
	struct gputap_group *group;

	EXPECT_EQ(-ENOENT, find_set(self->source, "renderbasic", &group));
	EXPECT_MESSAGE("did you mean RenderBasic");
	EXPECT_EQ(-ENOENT, find_set(self->source, "ComptueBasic", &group));
	EXPECT_MESSAGE("did you mean ComputeBasic");
	EXPECT_EQ(-ENOENT, find_set(self->source, "Zzzzzz", &group));
	EXPECT_MESSAGE("gputap list");
	EXPECT_EQ(-ENOENT, gputap_group_find_metric(self->render, "GpuTiem", &metric));
	EXPECT_MESSAGE("did you mean GpuTime");
}

TEST_F(oa, a_predefined_set_cannot_change)
{
	EXPECT_EQ(1, gputap_group_info(self->render)->predefined);
	EXPECT_EQ(0, gputap_group_info(self->user)->predefined);
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_add_metric(self->render, self->time));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_remove_metric(self->render, self->time));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_close(self->render));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_destroy(self->render));
	EXPECT_EQ(0, gputap_group_destroy(self->user));
}

TEST_F(oa, a_user_group_takes_its_own_sources_metrics_once)
{
	struct gputap_source *other = open_published(TIGER_LAKE);
	struct gputap_metric *metrics[3];
	uint32_t count = 3;

	EXPECT_EQ(-EINVAL,
		  gputap_group_add_metric(self->user, metric_of(other, "RenderBasic", "GpuTime")));
	EXPECT_EQ(0, gputap_group_remove_metric(self->user, self->time));
	fill(self);
	fill(self);
	EXPECT_EQ(2, gputap_group_info(self->user)->metric_count);
	EXPECT_EQ(0, gputap_group_remove_metric(self->user, self->threads));
	ASSERT_EQ(0, gputap_group_metrics(self->user, &count, metrics));
	EXPECT_EQ(1, count);
	EXPECT_EQ(self->time, metrics[0]);
	EXPECT_EQ(-EINVAL, gputap_source_create_group(self->source, "Odd", 4, &self->user));
	gputap_source_close(other);
}

TEST_F(oa, a_groups_metrics_must_share_one_register_configuration)
{
	struct gputap_metric *foreign = metric_of(self->source, "ComputeBasic", "EuActive");

	/* Time needs no registers, so it goes with any set. */
	EXPECT_EQ(0, gputap_group_add_metric(self->user, self->time));
	EXPECT_EQ(0, gputap_group_add_metric(self->user, foreign));
	EXPECT_STREQ("ComputeBasic", gputap_group_oa_info(self->user)->set);
	EXPECT_EQ(-EINVAL, gputap_group_add_metric(self->user, self->threads));
	EXPECT_MESSAGE("different registers");

	EXPECT_EQ(0, gputap_group_remove_metric(self->user, foreign));
	EXPECT_EQ(0, gputap_group_add_metric(self->user, self->threads));
	EXPECT_STREQ("RenderBasic", gputap_group_oa_info(self->user)->set);
}

TEST_F(oa, an_empty_group_cannot_be_closed)
{
	EXPECT_EQ(-EAGAIN, gputap_group_close(self->user));
}

TEST_F(oa, each_pair_gives_a_row)
{
	union gputap_value values[9] = {};
	size_t count = 0, i;

	fill(self);
	ASSERT_EQ(0, gputap_group_calculate(self->user, NULL, self->reports, sizeof(self->reports),
					    &count, NULL));
	EXPECT_EQ(8, count);
	count = 7;
	ASSERT_EQ(0, gputap_group_calculate(self->user, NULL, self->reports, sizeof(self->reports),
					    &count, values));
	EXPECT_EQ(7, count);
	for (i = 0; i < 4; i++) {
		EXPECT_EQ(2 * (i + 1) * TICKS_PER_MS, values[2 * i].u64);
		EXPECT_EQ(i < 3 ? (i + 1) * NS_PER_MS : 0, values[2 * i + 1].u64);
	}

	ASSERT_EQ(0, gputap_group_calculate(self->user, NULL, self->reports, SHORT_REPORT_BYTES,
					    &count, values));
	EXPECT_EQ(0, count);
	EXPECT_EQ(-EINVAL,
		  gputap_group_calculate(self->user, NULL, self->reports, 300, &count, NULL));
	EXPECT_EQ(-ENODATA,
		  gputap_group_evaluate(self->user, &(struct gputap_oa_deltas){}, values));
}

TEST_F(oa, pairs_stay_within_a_tile)
{
	struct {
		struct gputap_chunk_header header;
		unsigned char report[SHORT_REPORT_BYTES];
	} chunks[REPORTS];
	size_t counts[2], count = 8, i;
	const struct gputap_calculate_opts opts = { .size = sizeof(opts),
						    .tiles = 2,
						    .tile_counts = counts };
	union gputap_value values[8];

	fill(self);
	for (i = 0; i < REPORTS; i++) {
		chunks[i].header = (struct gputap_chunk_header){ GPUTAP_CHUNK_MAGIC,
								 SHORT_REPORT_BYTES, i % 2, 0 };
		memcpy(chunks[i].report, self->reports[i], SHORT_REPORT_BYTES);
	}
	ASSERT_EQ(0, gputap_group_calculate(self->user, &opts, chunks, sizeof(chunks), &count,
					    values));
	EXPECT_EQ(4, counts[0]);
	EXPECT_EQ(2, counts[1]);
	EXPECT_EQ(3 * NS_PER_MS, values[1].u64);
	EXPECT_EQ(7 * NS_PER_MS, values[3].u64);
	EXPECT_EQ(5 * NS_PER_MS, values[5].u64);
}

TEST_F(oa, maximum_values_come_from_their_equation)
{
	const struct gputap_calculate_opts opts = { .size = sizeof(opts),
						    .calculation = GPUTAP_CALCULATE_MAX };
	union gputap_value values[2];
	size_t count = 2;

	must(gputap_group_add_metric(self->user,
				     metric_of(self->source, "RenderBasic", "GpuBusy")));
	must(gputap_group_add_metric(self->user, self->time));
	ASSERT_EQ(0, gputap_group_calculate(self->user, &opts, self->reports, sizeof(self->reports),
					    &count, values));
	EXPECT_TRUE(values[0].f64 == 100);
	EXPECT_EQ(NS_PER_MS, values[1].u64);
}

TEST_F(oa, a_restored_group_calculates_alike_and_truncated_text_is_refused)
{
	union gputap_value before[ROOM], after[ROOM];
	struct gputap_group *groups[] = { self->render, self->user }, *copy;
	size_t count, cut, i;
	char *text;

	must(gputap_group_add_metric(self->user,
				     metric_of(self->source, "ComputeBasic", "GpuCoreClocks")));
	fill(self);
	for (i = 0; i < 2; i++) {
		count = ROOM;
		ASSERT_EQ(0, gputap_group_save(groups[i], &text));
		ASSERT_EQ(0, gputap_group_restore(text, strlen(text), &copy));
		must(gputap_group_calculate(groups[i], NULL, self->reports, sizeof(self->reports),
					    &count, before));
		must(gputap_group_calculate(copy, NULL, self->reports, sizeof(self->reports),
					    &count, after));
		EXPECT_EQ(4 * gputap_group_info(groups[i])->metric_count, count);
		EXPECT_EQ(0, memcmp(before, after, count * sizeof(before[0])));
		EXPECT_STREQ("RenderBasic", gputap_group_oa_info(copy)->set);
		EXPECT_EQ(0, gputap_group_destroy(copy));
	}
	for (cut = 1; cut < strlen(text) - 1; cut += 97)
		EXPECT_EQ(-EINVAL, gputap_group_restore(text, cut, &copy));
}

/* At 2 GHz and 2 a clock, a sum over 96 EUs fills 40 bits in 2.9 s, and a counter 32 in 1.07 s. */
TEST_F(oa, periods_end_before_a_counter_could_wrap)
{
	const struct gputap_source_info *info = gputap_source_info(self->source);
	const struct gputap_oa_device large = make_device(0x56a0, 32);
	struct gputap_source *source;

	EXPECT_EQ(2, info->period_cycles[0]);
	EXPECT_EQ(1 << 24, info->period_cycles[info->period_count - 1]);
	/* Over 512 EUs, it takes 0.54 s. */
	ASSERT_EQ(0, gputap_source_open_oa(&large, NULL, &source));
	info = gputap_source_info(source);
	EXPECT_EQ(1 << 23, info->period_cycles[info->period_count - 1]);
	gputap_source_close(source);
}

TEST_HARNESS_MAIN
