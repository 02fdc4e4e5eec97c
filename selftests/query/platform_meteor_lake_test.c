// SPDX-License-Identifier: MIT
/* Queries on Meteor Lake, where the stock i915 submits through the GuC. */
#include "bench.h"
#include "common/harness.h"

#define COMMANDS 1500 /* a context's counters wrap at its 1,000th */
#define REGISTER_COUNTERS 18

/* A context's report lacks A36, A37, B and C, so they come from the unit's registers. */
TEST(every_counter_of_a_query_is_the_models)
{
	struct gputap_query_result result;
	struct bench bench;
	unsigned int gpu;
	int n;

	must(model_find("mtl", &gpu));
	must(model_oa_set_idle(gpu, true));
	bench_open(&bench, gpu, GPUTAP_QUERY_REPORT, false);
	ASSERT_EQ(0, gputap_queries_enable(bench.queries, GPUTAP_ENGINE_RENDER));
	bench_add(&bench, 0, COMMANDS);
	bench_run(&bench);
	ASSERT_EQ(0, bench_result(&bench, 0, &result));

	/* Between the two reports lie the first of them and a stall. */
	EXPECT_EQ((COMMANDS + 2) * MODEL_COMMAND_CYCLES, result.deltas.delta[1]);
	for (n = MODEL_MTL_A(0); n <= MODEL_MTL_A(35); n++)
		EXPECT_EQ((COMMANDS + 2) * MODEL_COMMAND_COUNT(n), result.deltas.delta[2 + n]);
	/* Between two stores of one register lie a store of each, both reports and a stall. */
	for (; n <= MODEL_MTL_C(7); n++)
		EXPECT_EQ((COMMANDS + REGISTER_COUNTERS + 3) * MODEL_COMMAND_COUNT(n),
			  result.deltas.delta[2 + n]);
	bench_close(&bench);
	model_reset(gpu);
}

TEST_HARNESS_MAIN
