// SPDX-License-Identifier: MIT
/*
 * The detection of a replay, on records with no signature. The buffers and pointers here follow the
 * arithmetic of xe_eu_stall.c.
 */
#include <stdlib.h>

#include "../../kmod/protocol/replay.h"
#include "common/harness.h"

#define CORES 20
#define LAP 8192
#define DRAIN_NS 5000000
#define SEEDS 12

struct record {
	uint64_t words[8];
};

static struct {
	struct record buffers[CORES][LAP], batch[CORES * LAP];
	uint32_t written[CORES], read[CORES]; /* over two laps */
	uint64_t now_ns;
	unsigned int seed;
	int busy_cores;
	struct gputap_replay replay;
} gpu;

/* Gives the sample of a core's record number @n. */
typedef uint64_t (*workload_fn)(uint32_t n);

/* A loop of 40 instructions that waits for memory: few IPs, and counts that vary a little. */
static uint64_t noisy_loop(uint32_t n __attribute__((unused)))
{
	return 0x1000 + rand_r(&gpu.seed) % 40 + ((uint64_t)(rand_r(&gpu.seed) % 4) << 29);
}

static uint64_t tight_loop(uint32_t n)
{
	return 0x1000 + n % 2;
}

/* A loop with no memory access can repeat exactly. */
static uint64_t long_exact_loop(uint32_t n)
{
	return 0x1000 + n % 700;
}

/* A copy through memory spends all its time at one instruction. */
static uint64_t one_stall(uint32_t n __attribute__((unused)))
{
	return 0x2000 + (255ULL << 29);
}

static void enable(unsigned int seed)
{
	int core;

	memset(&gpu, 0, sizeof(gpu));
	gpu.seed = seed;
	gpu.busy_cores = CORES;
	gpu.now_ns = DRAIN_NS;
	/* Earlier streams leave the pointers anywhere. */
	for (core = 0; core < CORES; core++)
		gpu.read[core] = gpu.written[core] = seed % 2 ? rand_r(&gpu.seed) % (2 * LAP) : 0;
	gputap_replay_init(&gpu.replay, sizeof(gpu.buffers), gpu.now_ns);
}

/* Appends to the batch, as the driver's read() does. Returns the records that it has then. */
static uint32_t read_cores(uint32_t records)
{
	uint32_t count;
	int core;

	for (core = 0; core < CORES; core++) {
		if (gpu.read[core] == gpu.written[core])
			continue;
		count = (gpu.written[core] - gpu.read[core]) % LAP ?: LAP;
		for (; count && records < CORES * LAP; count--) {
			gpu.batch[records++] = gpu.buffers[core][gpu.read[core] % LAP];
			gpu.read[core] = (gpu.read[core] + 1) % (2 * LAP);
		}
	}
	return records;
}

/* Returns whether the batch is taken for a replay. @first of its records were read before. */
static bool finish_drain(uint32_t first)
{
	const uint32_t records = read_cores(first);

	gpu.now_ns += DRAIN_NS;
	return records &&
	       gputap_replay_found(&gpu.replay, gpu.batch, records, records - first, gpu.now_ns);
}

static bool drain(void)
{
	return finish_drain(read_cores(0));
}

static void emit(workload_fn workload, uint32_t per_core)
{
	static uint32_t made[CORES];
	uint32_t count;
	int core;

	for (core = 0; core < gpu.busy_cores; core++) {
		for (count = per_core; count; count--) {
			gpu.buffers[core][gpu.written[core] % LAP].words[0] =
				workload(made[core]++);
			gpu.written[core] = (gpu.written[core] + 1) % (2 * LAP);
		}
	}
}

/* Each core makes about @per_drain records between two drains. False if a reset is reported. */
static bool run(workload_fn workload, uint32_t per_drain, uint32_t drains)
{
	while (drains--) {
		emit(workload, per_drain + rand_r(&gpu.seed) % 8);
		if (drain())
			return false;
	}
	return !gpu.replay.suspect_ns;
}

static void reset(void)
{
	memset(gpu.written, 0, sizeof(gpu.written));
}

TEST(a_replay_is_found_wherever_the_pointers_are)
{
	static const uint32_t rates[] = { 60, 200, 3000 };
	unsigned int seed;

	for (seed = 0; seed < SEEDS; seed++) {
		const uint32_t rate = rates[seed % 3];

		enable(seed);
		ASSERT_TRUE(run(noisy_loop, rate, 1 + seed * 2000 / rate));
		reset();
		EXPECT_TRUE(drain()) TH_LOG("seed %u", seed);
	}
}

TEST(a_hang_that_follows_other_work_is_found_by_that_work)
{
	enable(0);
	ASSERT_TRUE(run(noisy_loop, 500, 20));
	ASSERT_TRUE(run(tight_loop, 100, 20));
	reset();
	EXPECT_TRUE(drain());
}

TEST(a_replay_of_memory_that_was_not_cleared_is_found_by_the_second_read)
{
	static const uint32_t records[] = { 4, 100, 8000 };
	unsigned int i;

	for (i = 0; i < 3; i++) {
		enable(0);
		emit(noisy_loop, 2 * LAP);
		ASSERT_TRUE(run(noisy_loop, records[i], 1));
		reset();
		EXPECT_TRUE(drain()) TH_LOG("%u records", records[i]);
	}
}

TEST(a_poll_between_the_two_reads_is_no_reset)
{
	static const uint32_t records[] = { LAP / 4, 5000 };
	unsigned int i;
	uint32_t first;

	/* The second read gives a multiple of a core's buffer; and then all that there is room for. */
	for (i = 0; i < 2; i++) {
		enable(0);
		emit(noisy_loop, records[i]);
		first = read_cores(0);
		emit(noisy_loop, records[i]);
		EXPECT_FALSE(finish_drain(first));
		EXPECT_EQ(0, gpu.replay.suspect_ns);
	}
}

TEST(a_replay_of_a_repeating_loop_is_dropped_in_the_first_lap_and_suspect_in_the_second)
{
	const workload_fn workloads[] = { tight_loop, long_exact_loop };
	uint64_t good_ns;
	unsigned int i;

	for (i = 0; i < 2; i++) {
		enable(0);
		ASSERT_TRUE(run(workloads[i], 200, 90));
		reset();
		EXPECT_TRUE(drain());

		enable(0);
		ASSERT_TRUE(run(workloads[i], 200, 55));
		good_ns = gpu.now_ns;
		reset();
		EXPECT_FALSE(drain());
		EXPECT_EQ(good_ns, gpu.replay.suspect_ns);
	}
}

TEST(changes_of_work_and_of_rate_are_no_reset)
{
	const workload_fn workloads[] = { noisy_loop, tight_loop, long_exact_loop };
	unsigned int seed, phase;

	for (seed = 0; seed < SEEDS; seed++) {
		enable(seed);
		for (phase = 0; phase < 8; phase++)
			ASSERT_TRUE(run(workloads[rand_r(&gpu.seed) % 3],
					1 << rand_r(&gpu.seed) % 11, 4 + rand_r(&gpu.seed) % 20))
		TH_LOG("seed %u, phase %u", seed, phase);
	}
}

/* No batch holds two rounds of the loop, so only earlier batches show that it repeats. */
TEST(an_exact_loop_on_one_core_is_no_reset)
{
	enable(0);
	gpu.busy_cores = 1;
	EXPECT_TRUE(run(long_exact_loop, 100, 200));
}

/* If the program then ends, a suspect batch would pass for a reset. */
TEST(a_large_kernel_after_small_ones_is_not_suspect)
{
	static const struct {
		workload_fn small, large;
		uint32_t drains;
	} programs[] = {
		{ one_stall, one_stall, 20 }, /* too few records for a replay to consist of them */
		{ tight_loop, one_stall, 500 }, /* enough, but others */
	};
	unsigned int i;

	for (i = 0; i < 2; i++) {
		enable(0);
		ASSERT_TRUE(run(programs[i].small, 1, programs[i].drains));
		EXPECT_TRUE(run(programs[i].large, 2000, 1)) TH_LOG("program %u", i);
	}
}

TEST_HARNESS_MAIN
