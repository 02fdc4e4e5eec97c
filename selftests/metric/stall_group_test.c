// SPDX-License-Identifier: MIT
/* The stall group of each layout, with no GPU: its metrics, and the conventions of calculation. */
#include <pthread.h>

#include "kselftest_harness.h"
#include "common/oracle.h"

#define ROOM 64
#define PAINT 0xa5a5a5a5a5a5a5a5ULL

LAYOUT_FIXTURE(group)

/* Three records, of two IPs. */
static unsigned char data[3][RECORD];
static const struct gputap_stall_row fields[] = {
	{ 9, { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 } },
	{ 4, { 11, 12, 13, 14, 15, 16, 17, 18, 19, 20 } },
	{ 9, { 255, 255, 255, 255, 255, 255, 255, 255, 255, 255 } },
};

static const struct gputap_stall_row summed[] = {
	{ 4, { 11, 12, 13, 14, 15, 16, 17, 18, 19, 20 } },
	{ 9, { 256, 257, 258, 259, 260, 261, 262, 263, 264, 265 } },
};

static void encode(const struct oracle *oracle)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fields); i++)
		oracle_encode(oracle, &fields[i], data[i]);
}

static size_t width_of(const struct oracle *oracle)
{
	return oracle == &oracle_pvc ? 10 : 11;
}

TEST_F(group, group_and_metrics_describe_themselves)
{
	const struct gputap_group_info *info = gputap_group_info(self->group);
	struct gputap_metric *metrics[ROOM];
	uint32_t count = ROOM, i;

	EXPECT_EQ(sizeof(*info), info->size);
	EXPECT_STRNE("", info->description);
	EXPECT_NE(0, info->domain);
	ASSERT_EQ(0, gputap_group_metrics(self->group, &count, metrics));
	ASSERT_EQ(width_of(variant->oracle), count);
	EXPECT_EQ(count, info->metric_count);
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *metric = gputap_metric_info(metrics[i]);

		EXPECT_EQ(sizeof(*metric), metric->size);
		EXPECT_STRNE("", metric->description);
		EXPECT_STRNE("", metric->component);
		EXPECT_STRNE("", metric->unit);
		EXPECT_EQ(i ? GPUTAP_METRIC_EVENT : GPUTAP_METRIC_IP, metric->type);
	}
}

TEST_F(group, metrics_have_level_zeros_names_and_order)
{
	static const char *const names[] = {
		"IP",	     "Active",		"PSDepStall", "ControlStall",
		"PipeStall", "SendStall",	"DistStall",  "SbidStall",
		"SyncStall", "InstrFetchStall", "OtherStall",
	};
	const bool pvc = variant->oracle == &oracle_pvc;
	struct gputap_metric *metrics[ROOM];
	uint32_t count = ROOM, i;

	EXPECT_STREQ("EuStallSampling", gputap_group_info(self->group)->name);
	EXPECT_EQ(GPUTAP_SAMPLING_TIME, gputap_group_info(self->group)->sampling);
	ASSERT_EQ(0, gputap_group_metrics(self->group, &count, metrics));
	ASSERT_EQ(ARRAY_SIZE(names) - pvc, count);
	for (i = 0; i < count; i++) {
		EXPECT_STREQ(names[i + (pvc && i >= 2)], gputap_metric_info(metrics[i])->name);
		EXPECT_EQ(GPUTAP_VALUE_U64, gputap_metric_info(metrics[i])->value_type);
	}
}

TEST_F(group, calculation_keeps_no_state)
{
	encode(variant->oracle);
	EXPECT_TRUE(calculates(variant->oracle, data, 3, summed, 2));
	EXPECT_TRUE(calculates(variant->oracle, data, 1, fields, 1));
	EXPECT_TRUE(calculates(variant->oracle, data, 3, summed, 2));
}

TEST_F(group, count_0_returns_the_total_and_any_other_limits_the_values)
{
	union gputap_value values[ROOM], expected[ROOM];
	const size_t total = oracle_values(variant->oracle, summed, 2, expected);
	size_t room, count, written, i;

	encode(variant->oracle);
	ASSERT_EQ(2 * width_of(variant->oracle), total);
	for (room = 0; room <= total + 2; room++) {
		memset(values, PAINT & 0xff, sizeof(values));
		count = room;
		written = room < total ? room : total;
		ASSERT_EQ(0, gputap_group_calculate(self->group, NULL, data, sizeof(data), &count,
						    values));
		EXPECT_EQ(room ? written : total, count);
		for (i = 0; i < ROOM; i++)
			EXPECT_EQ(i < written ? expected[i].u64 : PAINT, values[i].u64);
	}
	EXPECT_EQ(-EINVAL, gputap_group_calculate(self->group, NULL, data, RECORD, &count, NULL));
	EXPECT_EQ(-EINVAL, gputap_group_calculate(self->group, NULL, data, RECORD, NULL, values));
	EXPECT_EQ(-EINVAL, gputap_group_calculate(self->group, NULL, NULL, RECORD, &count, values));
}

TEST_F(group, length_must_be_whole_records)
{
	union gputap_value values[ROOM] = { { PAINT } };
	size_t bytes, count;

	encode(variant->oracle);
	for (bytes = 1; bytes < sizeof(data); bytes++) {
		if (bytes % RECORD == 0)
			continue;
		count = bytes % 2 ? ROOM : 0;
		EXPECT_EQ(-EINVAL,
			  gputap_group_calculate(self->group, NULL, data, bytes, &count, values));
		EXPECT_EQ(-EINVAL, gputap_sums_add_records(self->sums, data, bytes));
	}
	EXPECT_NE(NULL, strstr(gputap_last_error(), "191 bytes"));
	EXPECT_EQ(PAINT, values[0].u64);

	EXPECT_EQ(0, gputap_sums_add_records(self->sums, data, 0));
	EXPECT_TRUE(sums_equal(self->sums, NULL, 0));
	EXPECT_TRUE(calculates(variant->oracle, data, 0, NULL, 0));
	EXPECT_TRUE(calculates(variant->oracle, NULL, 0, NULL, 0));
}

/* Records of an XeCore that overflowed are all flagged, so a run of them is one event. */
TEST_F(group, flag_0x100_is_loss_on_pvc_and_the_record_still_counts)
{
	static const struct {
		uint16_t core[3], flags[3];
		uint64_t events;
	} cases[] = {
		{ { 1, 1, 1 }, { 0xfeff, 0xfeff, 0 }, 0 },
		{ { 0, 0, 0 }, { FLAG_OVERFLOW, FLAG_OVERFLOW, 0xffff }, 1 },
		{ { 1, 1, 1 }, { FLAG_OVERFLOW, 0, FLAG_OVERFLOW }, 2 },
		{ { 1, 2, 2 }, { FLAG_OVERFLOW, FLAG_OVERFLOW, FLAG_OVERFLOW }, 2 },
	};
	size_t c, i;

	encode(variant->oracle);
	for (c = 0; c < ARRAY_SIZE(cases); c++) {
		gputap_sums_reset(self->sums);
		for (i = 0; i < 3; i++) {
			put_bits(data[i], CORE_BIT, 16, cases[c].core[i]);
			put_bits(data[i], FLAGS_BIT, 16, cases[c].flags[i]);
			ASSERT_EQ(0, gputap_sums_add_records(self->sums, data[i], RECORD));
		}
		EXPECT_EQ(variant->oracle == &oracle_pvc ? cases[c].events : 0,
			  gputap_sums_overflows(self->sums));
		EXPECT_TRUE(calculates(variant->oracle, data, 3, summed, 2));
	}
}

TEST_F(group, stall_data_has_no_maximum)
{
	struct gputap_calculate_opts opts = { sizeof(opts), .calculation = GPUTAP_CALCULATE_MAX };
	union gputap_value value = { PAINT };
	size_t room, count;

	for (room = 0; room < 2; room++) {
		count = room;
		EXPECT_EQ(-EOPNOTSUPP,
			  gputap_group_calculate(self->group, &opts, data, RECORD, &count, &value));
	}
	EXPECT_EQ(PAINT, value.u64);
	opts.calculation++;
	EXPECT_EQ(-EINVAL,
		  gputap_group_calculate(self->group, &opts, data, RECORD, &count, &value));
}

TEST_F(group, group_is_made_from_a_layout_alone)
{
	enum gputap_layout layout = 0;
	struct gputap_group *group = NULL;
	unsigned int i;

	EXPECT_EQ(-EINVAL, gputap_group_from_layout(0, &group));
	EXPECT_EQ(-EINVAL, gputap_group_from_layout(99, &group));
	EXPECT_EQ(NULL, group);
	EXPECT_EQ(variant->oracle->layout,
		  gputap_source_info(gputap_group_source(self->group))->layout);
	encode(variant->oracle);
	EXPECT_TRUE(calculates(variant->oracle, data, 3, summed, 2));

	EXPECT_STREQ(variant->oracle->name, gputap_layout_name(variant->oracle->layout));
	EXPECT_EQ(0, gputap_layout_parse(variant->oracle->name, &layout));
	EXPECT_EQ(variant->oracle->layout, layout);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		EXPECT_EQ(!!variant->oracle->first_bit[i], gputap_layout_has(layout, i));
}

TEST_F(group, options_may_be_of_an_earlier_or_a_later_release)
{
	struct {
		struct gputap_calculate_opts opts;
		uint8_t later[8];
	} big = { .opts.size = sizeof(big) };
	uint64_t overflows = PAINT;
	size_t count = 0;

	big.opts.overflows = &overflows;
	big.later[7] = 1;
	EXPECT_EQ(-E2BIG, gputap_group_calculate(self->group, &big.opts, data, 0, &count, NULL));
	big.opts.size = 0;
	EXPECT_EQ(-EINVAL, gputap_group_calculate(self->group, &big.opts, data, 0, &count, NULL));
	big.opts.size = offsetof(struct gputap_calculate_opts, overflows);
	EXPECT_EQ(0, gputap_group_calculate(self->group, &big.opts, data, 0, &count, NULL));
	EXPECT_EQ(PAINT, overflows);

	big.opts.size = sizeof(big);
	big.later[7] = 0;
	EXPECT_EQ(0, gputap_group_calculate(self->group, &big.opts, data, 0, &count, NULL));
	EXPECT_EQ(0, overflows);
}

TEST_F(group, sum_that_would_pass_64_bits_is_refused)
{
	const struct gputap_stall_row full = { 9, { 1, 0, UINT64_MAX - 2 } };

	ASSERT_EQ(0, gputap_sums_add_rows(self->sums, &full, 1));
	EXPECT_EQ(-EOVERFLOW, gputap_sums_add_rows(self->sums, fields, 1));
	EXPECT_TRUE(sums_equal(self->sums, &full, 1));
}

static void *fail_elsewhere(void *context)
{
	struct __test_metadata *_metadata = context;
	enum gputap_layout layout;

	EXPECT_STREQ("", gputap_last_error());
	EXPECT_EQ(-EINVAL, gputap_layout_parse("second", &layout));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "'second'"));
	return NULL;
}

TEST(each_thread_has_its_own_message)
{
	enum gputap_layout layout;
	pthread_t thread;

	EXPECT_EQ(0, gputap_layout_parse("Xe3P", &layout));
	EXPECT_EQ(GPUTAP_LAYOUT_XE3P, layout);
	EXPECT_EQ(-EINVAL, gputap_layout_parse("first", &layout));
	ASSERT_EQ(0, pthread_create(&thread, NULL, fail_elsewhere, _metadata));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "'first'"));
}

TEST_HARNESS_MAIN
