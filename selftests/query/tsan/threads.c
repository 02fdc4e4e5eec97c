// SPDX-License-Identifier: MIT
/* Eight threads use one set of queries at random. It is built with ThreadSanitizer, the library too. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "query/bench.h"

#define THREADS 8
#define ROUNDS 12

static struct bench bench;
static struct gputap_group *groups[2];
static _Atomic unsigned int next_thread;

static void act(unsigned int thread, unsigned int *seed)
{
	const struct gputap_register custom = { 0xe458, rand_r(seed) % 3 };
	const uint32_t slot = 1 + rand_r(seed) % 3;
	uint32_t commands[256];
	size_t size = sizeof(commands);

	switch (rand_r(seed) % 4) {
	case 0:
		must(gputap_queries_configure(bench.queries, &custom, 1));
		break;
	case 1:
		must(gputap_queries_assign(bench.queries, slot, groups[rand_r(seed) % 2]));
		must(gputap_queries_select(bench.queries, slot));
		break;
	case 2:
		must(gputap_query_commands(bench_query(&bench, thread), GPUTAP_QUERY_BEGIN, &size,
					   commands));
		break;
	default:
		gputap_queries_take_report_id(bench.queries);
	}
}

static void *work(void *unused)
{
	const unsigned int thread = next_thread++;
	unsigned int seed = thread, round;

	for (round = 0; round < ROUNDS; round++) {
		must(gputap_queries_enable(bench.queries, GPUTAP_ENGINE_RENDER));
		while (rand_r(&seed) % 3)
			act(thread, &seed);
		gputap_queries_shutdown(bench.queries);
		sleep_ms(rand_r(&seed) % 200);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	size_t loaded;
	int i;

	bench_open(&bench, 0, GPUTAP_QUERY_REPORT, false);
	groups[0] = bench_set(&bench, "RenderBasic");
	groups[1] = bench_set(&bench, "ComputeBasic");
	/* Published sets stay loaded. */
	must(gputap_queries_enable(bench.queries, GPUTAP_ENGINE_RENDER));
	for (i = 0; i < 2; i++)
		must(gputap_queries_assign(bench.queries, 1, groups[i]) ?:
			     gputap_queries_select(bench.queries, 1));
	gputap_queries_shutdown(bench.queries);
	loaded = bench_loaded_sets(&bench);

	for (i = 0; i < THREADS; i++)
		must(-pthread_create(&threads[i], NULL, work, NULL));
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%u references, %d streams, %zu further sets\n",
	       gputap_queries_references(bench.queries), open_streams(),
	       bench_loaded_sets(&bench) - loaded);
	bench_close(&bench);
	return 0;
}
