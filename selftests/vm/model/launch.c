// SPDX-License-Identifier: MIT
/*
 * Makes up the stall samples of a kernel launch. No shader runs: a launch makes a few passes over
 * its kernel, and each pass gives one record for each instruction on each XeCore.
 */
#include <stdlib.h>

#include "model.h"

/* A pass for each work group, but few enough for an emulated CPU to keep up. */
#define MAX_PASSES 4
#define MAX_RECORDS_TO_REPEAT 512

/* What a record counts beside one active sample. In a loop, all counts are multiplied. */
static const uint8_t stall_samples[MODEL_COUNTS] = {
	[MODEL_SBID] = 24,   [MODEL_SYNC] = 12, [MODEL_SEND] = 4,
	[MODEL_CONTROL] = 2, [MODEL_DIST] = 1,
};

#define LOOP_WEIGHT 10
#define IP_SHIFT 3

/* The runtime's copies have thousands of groups. */
#define MAX_TIMED_GROUPS 16

static uint32_t pace_ns, group_ns;

void launch_set_duration(uint32_t ns_per_group)
{
	group_ns = ns_per_group;
}

/* The reports that are due come first, with the rates that held until now. */
static void multiply_oa_rates(uint32_t factor)
{
	uint32_t i;

	oa_unit.advance();
	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		oa_set_rate(i, factor * MODEL_OA_DEFAULT_RATE(i));
}

static void fix_duration(struct launch *launch, uint64_t groups)
{
	uint64_t start_ticks;

	if (groups > MAX_TIMED_GROUPS)
		groups = MAX_TIMED_GROUPS;
	multiply_oa_rates(groups);
	start_ticks = now_ticks();
	launch->start_timestamp = timestamp_at(start_ticks);
	launch->end_ticks = start_ticks + groups * group_ns * MODEL_TIMESTAMP_HZ / NS_PER_S;
}

void launch_set_pace(uint32_t ns_per_record)
{
	pace_ns = ns_per_record;
}

static struct model_entry make_sample(const struct kernel *kernel, size_t index)
{
	const struct instruction *instruction = &kernel->instructions[index];
	struct model_entry sample = { .ip = (kernel->start + instruction->offset) >> IP_SHIFT };
	unsigned int weight = instruction->in_loop ? LOOP_WEIGHT : 1;

	sample.counts[MODEL_ACTIVE] = weight;
	sample.counts[instruction->reason] += weight * stall_samples[instruction->reason];
	return sample;
}

static uint64_t sum_counts(const struct model_entry *sample)
{
	uint64_t sum = 0;
	int i;

	for (i = 0; i < MODEL_COUNTS; i++)
		sum += sample->counts[i];
	return sum;
}

/* The launch takes the kernel over. */
void launch_begin(struct launch *launch, struct kernel kernel, uint64_t groups, uint32_t process,
		  uint64_t run_ticks)
{
	uint64_t passes = groups < MAX_PASSES ? groups : MAX_PASSES;

	while (passes > 1 && passes * kernel.count > MAX_RECORDS_TO_REPEAT)
		passes--;
	*launch = (struct launch){
		.running = true,
		.kernel = kernel,
		.process = process,
		.records = passes * kernel.count,
		.start_timestamp = timestamp_at(now_ticks()),
		.start_run_ticks = run_ticks,
	};
	if (group_ns)
		fix_duration(launch, groups);
}

/*
 * Returns true once all records are out, and false while the launch waits for the reader, keeps
 * its pace or has time left. @run_ticks is how long its context has run.
 */
bool launch_advance(struct launch *launch, uint64_t run_ticks)
{
	uint64_t run_ns = (run_ticks - launch->start_run_ticks) * NS_PER_S / MODEL_TIMESTAMP_HZ;
	struct model_entry sample;
	uint64_t *totals;
	size_t index;

	if (!launch->records)
		return now_ticks() >= launch->end_ticks;
	totals = ledger_find(&launch->kernel, launch->process);
	for (; launch->records_done < launch->records; launch->records_done++) {
		if (run_ns < (launch->records_done + 1) * pace_ns || stall_awaits_reader())
			return false;
		index = launch->records_done % launch->kernel.count;
		sample = make_sample(&launch->kernel, index);
		totals[index] += stall_emit_sample(&sample) * sum_counts(&sample);
	}
	return now_ticks() >= launch->end_ticks;
}

/* A fixed duration holds even if the model notices its end late. */
uint64_t launch_end_timestamp(const struct launch *launch)
{
	return timestamp_at(launch->end_ticks ?: now_ticks());
}

void launch_end(struct launch *launch)
{
	if (launch->end_ticks)
		multiply_oa_rates(1);
	free(launch->kernel.instructions);
	*launch = (struct launch){ 0 };
}
