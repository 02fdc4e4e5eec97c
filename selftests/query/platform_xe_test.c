// SPDX-License-Identifier: MIT
/* Queries on Panther Lake, Battlemage and Nova Lake P, by both methods. */
#include <limits.h>

#include "bench.h"
#include "common/harness.h"

#define COMMANDS 1500 /* a context's counters wrap at its 1,000th */
#define COUNTERS 64

FIXTURE(platform)
{
	struct bench bench;
};

/* `own` is how many of the library's commands lie between its two reports. */
FIXTURE_VARIANT(platform)
{
	const char *model;
	enum gputap_query_method method;
	enum gputap_engine engine;
	unsigned int own;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(platform, ptl_report) { "ptl", GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_COMPUTE, 2 };
FIXTURE_VARIANT_ADD(platform, ptl_trigger) { "ptl", GPUTAP_QUERY_TRIGGER, GPUTAP_ENGINE_RENDER, 5 };
FIXTURE_VARIANT_ADD(platform, bmg_report) { "bmg", GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_RENDER, 2 };
FIXTURE_VARIANT_ADD(platform, bmg_trigger) { "bmg", GPUTAP_QUERY_TRIGGER, GPUTAP_ENGINE_COMPUTE, 5 };
FIXTURE_VARIANT_ADD(platform, nvl_report) { "nvl", GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_RENDER, 2 };
FIXTURE_VARIANT_ADD(platform, nvl_trigger) { "nvl", GPUTAP_QUERY_TRIGGER, GPUTAP_ENGINE_COMPUTE, 5 };
/* clang-format on */

/* No sets are published for Nova Lake P, so its user must name a file. */
static void use_panther_lakes_sets(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/oa-ptl.xml", getenv("GPUTAP_METRICS"));
	setenv("GPUTAP_METRICS", path, true);
}

FIXTURE_SETUP(platform)
{
	unsigned int gpu;

	if (!strcmp(variant->model, "nvl"))
		use_panther_lakes_sets();
	must(model_find(variant->model, &gpu));
	/* So that the unit's own counters rise with commands alone. */
	must(model_oa_set_idle(gpu, true));
	bench_open(&self->bench, gpu, variant->method, variant->engine == GPUTAP_ENGINE_COMPUTE);
}

FIXTURE_TEARDOWN(platform)
{
	bench_close(&self->bench);
	model_reset(self->bench.gpu);
}

TEST_F(platform, every_counter_of_a_query_is_the_models)
{
	const uint64_t commands = COMMANDS + variant->own;
	struct gputap_query_result result;
	int n;

	ASSERT_EQ(0, gputap_queries_enable(self->bench.queries, variant->engine));
	bench_add(&self->bench, 0, COMMANDS);
	bench_run(&self->bench);
	ASSERT_EQ(0, bench_result(&self->bench, 0, &result));
	EXPECT_EQ(commands * MODEL_COMMAND_CYCLES, result.deltas.delta[1]);
	for (n = 0; n < COUNTERS; n++)
		EXPECT_EQ(commands * MODEL_COMMAND_COUNT(n), result.deltas.delta[2 + n]);
}

TEST_HARNESS_MAIN
