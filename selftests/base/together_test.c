// SPDX-License-Identifier: MIT
/* run_together(), by which a mark flushes all GPUs in the time of one. */
#include <pthread.h>

#include "base/together.h"
#include "common/harness.h"

#define CALLS 4

static pthread_barrier_t all_have_begun;

/* Calls that ran in turn would wait here for ever. */
static void meet(void *runs, size_t index)
{
	pthread_barrier_wait(&all_have_begun);
	((int *)runs)[index]++;
}

TEST(each_call_runs_once_and_all_run_at_one_time)
{
	int runs[CALLS] = {}, i;

	pthread_barrier_init(&all_have_begun, NULL, CALLS);
	run_together(meet, runs, CALLS);
	for (i = 0; i < CALLS; i++)
		EXPECT_EQ(1, runs[i]);
}

TEST_HARNESS_MAIN
