// SPDX-License-Identifier: MIT
/* What a counter makes of a running total that falls. */
#include "counter/counter.h"

#include "common/harness.h"

/* The reading of a counter of @pmu whose total has gone from @from to @to. */
static uint64_t read_after(const char *pmu, uint64_t from, uint64_t to)
{
	struct gputap_counter counter = { .totals.value = from };
	struct gputap_reading reading = { .value = to };

	snprintf(counter.spec.pmu.name, sizeof(counter.spec.pmu.name), "%s", pmu);
	counter_set_totals(&counter, &reading);
	counter_take_pending(&counter, &reading);
	return reading.value;
}

TEST(a_total_of_xe_that_falls_back_adds_nothing)
{
	const char *xe = "xe_0000_03_00.0";

	EXPECT_EQ(30, read_after(xe, 1000000, 1000030));
	EXPECT_EQ(0, read_after(xe, 1000000, 999990));
	/* The count began at a reading that was too high. */
	EXPECT_EQ(0, read_after(xe, 0, -10));
	EXPECT_EQ(40, read_after(xe, -10, 30));
}

TEST(a_total_of_amdgpu_that_falls_was_restarted)
{
	EXPECT_EQ(7, read_after("amdgpu_0", 1000000, 7));
}

TEST_HARNESS_MAIN
