// SPDX-License-Identifier: MIT
/* Runs queries around batches for which the GPU model gives known counts. */
#include "bench.h"
#include "common/harness.h"

#define IN_FLIGHT 64
#define RENDER_TIMESTAMP 0x2358

FIXTURE(measure)
{
	struct bench bench;
	struct gputap_group *group;
};

/* `own` is how many of the library's commands lie between its two reports. */
FIXTURE_VARIANT(measure)
{
	unsigned int gpu;
	enum gputap_query_method method;
	enum gputap_engine engine;
	unsigned int own;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(measure, xe_report) { 0, GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_RENDER, 2 };
FIXTURE_VARIANT_ADD(measure, xe_compute) { 0, GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_COMPUTE, 2 };
FIXTURE_VARIANT_ADD(measure, xe_trigger) { 0, GPUTAP_QUERY_TRIGGER, GPUTAP_ENGINE_COMPUTE, 5 };
FIXTURE_VARIANT_ADD(measure, i915_report) { 1, GPUTAP_QUERY_REPORT, GPUTAP_ENGINE_RENDER, 2 };
/* clang-format on */

FIXTURE_SETUP(measure)
{
	/* So that the unit's own counters rise with commands alone. */
	must(model_oa_set_idle(variant->gpu, true));
	bench_open(&self->bench, variant->gpu, variant->method,
		   variant->engine == GPUTAP_ENGINE_COMPUTE);
	self->group = bench_set(&self->bench, "RenderBasic");
	ASSERT_EQ(0, gputap_queries_enable(self->bench.queries, variant->engine));
	ASSERT_EQ(0, gputap_queries_assign(self->bench.queries, 2, self->group));
	ASSERT_EQ(0, gputap_queries_select(self->bench.queries, 2));
}

FIXTURE_TEARDOWN(measure)
{
	bench_close(&self->bench);
	model_reset(variant->gpu);
}

static void expect_counts(struct __test_metadata *_metadata,
			  const struct gputap_query_result *result, uint64_t commands)
{
	int n;

	EXPECT_EQ(1, result->deltas.pairs);
	EXPECT_EQ(commands * MODEL_COMMAND_CYCLES, result->deltas.delta[1]);
	for (n = 0; n < 36; n++)
		EXPECT_EQ(commands * MODEL_COMMAND_COUNT(n), result->deltas.delta[2 + n]);
}

/* A context's counters wrap at its 1,000th command. */
TEST_F(measure, many_queries_run_at_once_while_report_ids_wrap)
{
	const uint32_t context = self->bench.queue.id << 12;
	struct gputap_query_result result, again;
	uint64_t before_ns = now_ns();
	uint32_t i;

	for (i = 1; i <= 4040; i++)
		ASSERT_EQ(context | i, gputap_queries_take_report_id(self->bench.queries));
	for (i = 0; i < IN_FLIGHT; i++)
		bench_add(&self->bench, i, 7 * i);
	EXPECT_EQ(-EAGAIN, bench_result(&self->bench, 0, &result));
	bench_run(&self->bench);

	for (i = 0; i < IN_FLIGHT; i++) {
		ASSERT_EQ(0, bench_result(&self->bench, i, &result));
		expect_counts(_metadata, &result, 7 * i + variant->own);
		EXPECT_EQ(context | (4041 + 2 * i) % 4096, result.report_ids[GPUTAP_QUERY_BEGIN]);
		EXPECT_EQ(context | (4042 + 2 * i) % 4096, result.report_ids[GPUTAP_QUERY_END]);
		EXPECT_LT(before_ns, result.cpu_ns);
		before_ns = result.cpu_ns;
		ASSERT_EQ(0, bench_result(&self->bench, i, &again));
		EXPECT_EQ(0, memcmp(&result, &again, sizeof(result)));
	}
}

TEST_F(measure, the_result_converts_to_the_metrics_of_the_loaded_group)
{
	struct gputap_query *query = bench_query(&self->bench, 0);
	struct gputap_metric *metrics[2];
	union gputap_value values[256];
	uint32_t count = 2;

	bench_add(&self->bench, 0, 100);
	EXPECT_EQ(-EAGAIN, gputap_query_metrics(query, self->group, values));
	bench_run(&self->bench);
	ASSERT_EQ(0, gputap_query_metrics(query, self->group, values));
	must(gputap_group_metrics(self->group, &count, metrics));
	EXPECT_STREQ("GpuCoreClocks", gputap_metric_info(metrics[1])->name);
	EXPECT_EQ((100 + variant->own) * MODEL_COMMAND_CYCLES, values[1].u64);
	EXPECT_EQ(-EINVAL,
		  gputap_query_metrics(query, bench_set(&self->bench, "ComputeBasic"), values));
}

TEST_F(measure, extra_registers_and_the_end_tag_wait_for_the_gpu)
{
	const uint32_t gate = POOL_OFFSET - 64, offsets[] = { 0xc60, RENDER_TIMESTAMP };
	struct gputap_query_result result;
	const uint64_t before_ns = now_ns();

	ASSERT_EQ(0, gputap_queries_read_registers(self->bench.queries, offsets, 2));
	bench_add_edge(&self->bench, 0, GPUTAP_QUERY_BEGIN);
	self->bench.next[0] = 0x10000002;
	self->bench.next[1] = (uint32_t)(QUEUE_ADDRESS + gate + 4);
	self->bench.next[2] = QUEUE_ADDRESS >> 32;
	self->bench.next[3] = 1;
	self->bench.next = queue_emit_wait(self->bench.next + 4, gate);
	bench_add_edge(&self->bench, 0, GPUTAP_QUERY_END);
	*self->bench.next = MI_BATCH_BUFFER_END;
	must(queue_submit(&self->bench.queue, 0));

	ASSERT_TRUE(eventually(self->bench.queue.memory[gate + 4]));
	sleep_ms(50);
	EXPECT_EQ(-EAGAIN, bench_result(&self->bench, 0, &result));
	self->bench.queue.memory[gate] = 1;
	must(queue_wait(&self->bench.queue));
	ASSERT_EQ(0, bench_result(&self->bench, 0, &result));
	EXPECT_EQ(2, result.register_count);
	EXPECT_EQ(0, result.registers[0]);
	EXPECT_GE(result.registers[1], MODEL_TIMESTAMP_HZ / 20);
	EXPECT_LE(result.registers[1], (now_ns() - before_ns) * MODEL_TIMESTAMP_HZ / NS_PER_S);
}

TEST_F(measure, stale_commands_of_a_reused_query_give_an_error)
{
	struct gputap_query_result result, untouched = { .size = 1 };

	bench_add(&self->bench, 0, 10);
	bench_run(&self->bench);
	ASSERT_EQ(0, bench_result(&self->bench, 0, &result));

	/*
	 * Put the new commands beyond the end of the batch, so that the GPU runs only the old ones.
	 */
	self->bench.next += 1024;
	bench_add(&self->bench, 0, 10);
	EXPECT_EQ(-EAGAIN, bench_result(&self->bench, 0, &untouched));
	bench_run(&self->bench);
	EXPECT_EQ(-EIO, bench_result(&self->bench, 0, &untouched));
	EXPECT_MESSAGE("earlier use");
	EXPECT_EQ(1, untouched.size);
}

TEST_F(measure, the_last_shutdown_forgets_all_and_enabling_works_again)
{
	struct gputap_query_result result;

	bench_add(&self->bench, 0, 10);
	bench_run(&self->bench);
	gputap_queries_shutdown(self->bench.queries);
	EXPECT_EQ(0, open_streams());
	ASSERT_EQ(0, gputap_queries_enable(self->bench.queries, variant->engine));
	EXPECT_EQ(-ENOENT, gputap_queries_select(self->bench.queries, 2));
	EXPECT_EQ(-EAGAIN, bench_result(&self->bench, 0, &result));

	bench_add(&self->bench, 0, 20);
	bench_run(&self->bench);
	ASSERT_EQ(0, bench_result(&self->bench, 0, &result));
	expect_counts(_metadata, &result, 20 + variant->own);
}

/* From version 12 a context's report has no B and C, so they come from the unit's registers. */
TEST(tiger_lakes_b_and_c_are_read_from_registers)
{
	struct gputap_query_result result;
	struct bench bench;
	int n;

	must(model_oa_set_idle(1, true));
	bench_open(&bench, 1, GPUTAP_QUERY_REPORT, false);
	ASSERT_EQ(0, gputap_queries_enable(bench.queries, GPUTAP_ENGINE_RENDER));
	bench_add(&bench, 0, 100);
	bench_run(&bench);
	ASSERT_EQ(0, bench_result(&bench, 0, &result));
	/* Between two stores of one register lie the other 15, two reports, a stall and itself. */
	for (n = MODEL_TGL_B(0); n <= MODEL_TGL_C(7); n++)
		EXPECT_EQ((100 + 19) * MODEL_COMMAND_COUNT(n), result.deltas.delta[2 + n]);
	bench_close(&bench);
	model_reset(1);
}

TEST_HARNESS_MAIN
