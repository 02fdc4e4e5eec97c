/* SPDX-License-Identifier: MIT */
/* A queue of the stock driver with queries on it. GPU 0 has xe, and GPU 1 i915. */
#ifndef SELFTESTS_QUERY_BENCH_H
#define SELFTESTS_QUERY_BENCH_H

#include <gputap.h>

#include "common/guest.h"
#include "vm/queue.h"

/* Batches take the memory below this. */
#define POOL_OFFSET (QUEUE_BYTES / 2)

struct bench {
	unsigned int gpu;
	struct queue queue;
	struct gputap_device *device;
	struct gputap_queries *queries;
	struct gputap_query_pool *pool;
	uint32_t *next; /* in the batch */
};

/* These abort if they fail. The queries are not enabled yet. */
void bench_open(struct bench *bench, unsigned int gpu, enum gputap_query_method method,
		bool compute);
void bench_close(struct bench *bench);
struct gputap_group *bench_set(const struct bench *bench, const char *name);
struct gputap_query *bench_query(const struct bench *bench, uint32_t index);
void bench_add_edge(struct bench *bench, uint32_t index, enum gputap_query_edge edge);
/* A query around that many commands. */
void bench_add(struct bench *bench, uint32_t index, uint32_t commands);
/* End the batch and run it, or run it again. The next begins at the start. */
void bench_run(struct bench *bench);

int bench_result(const struct bench *bench, uint32_t index, struct gputap_query_result *result);
/* The OA stream files of this process. */
int open_streams(void);
size_t bench_loaded_sets(const struct bench *bench);

#endif
