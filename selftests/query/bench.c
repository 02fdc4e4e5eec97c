// SPDX-License-Identifier: MIT
#include <glob.h>
#include <stdio.h>

#include "bench.h"

void bench_open(struct bench *bench, unsigned int gpu, enum gputap_query_method method,
		bool compute)
{
	struct gputap_queries_opts opts = { .size = sizeof(opts), .method = method };
	char address[MODEL_NAME_BYTES];

	*bench = (struct bench){ .gpu = gpu };
	must(model_get_address(gpu, address));
	must(gputap_device_open(address, &bench->device));
	must(queue_open(&bench->queue, gpu, compute ? QUEUE_COMPUTE : QUEUE_RENDER));
	opts.drm_fd = bench->queue.fd;
	opts.queue = bench->queue.id;
	must(gputap_queries_create(bench->device, &opts, &bench->queries));
	must(gputap_query_pool_create(bench->queries, bench->queue.memory + POOL_OFFSET,
				      QUEUE_ADDRESS + POOL_OFFSET, QUEUE_BYTES - POOL_OFFSET,
				      &bench->pool));
	bench->next = (uint32_t *)bench->queue.memory;
}

void bench_close(struct bench *bench)
{
	gputap_query_pool_destroy(bench->pool);
	gputap_queries_destroy(bench->queries);
	queue_close(&bench->queue);
	gputap_device_close(bench->device);
}

struct gputap_group *bench_set(const struct bench *bench, const char *name)
{
	struct gputap_group *group;

	must(gputap_device_find_group(bench->device, name, GPUTAP_SAMPLING_EVENT, &group));
	return group;
}

struct gputap_query *bench_query(const struct bench *bench, uint32_t index)
{
	return gputap_query_pool_get(bench->pool, index);
}

void bench_add_edge(struct bench *bench, uint32_t index, enum gputap_query_edge edge)
{
	size_t size = bench->queue.memory + POOL_OFFSET - (uint8_t *)bench->next;

	must(gputap_query_commands(bench_query(bench, index), edge, &size, bench->next));
	bench->next += size / sizeof(*bench->next);
}

void bench_add(struct bench *bench, uint32_t index, uint32_t commands)
{
	bench_add_edge(bench, index, GPUTAP_QUERY_BEGIN);
	while (commands--)
		*bench->next++ = MI_NOOP;
	bench_add_edge(bench, index, GPUTAP_QUERY_END);
}

void bench_run(struct bench *bench)
{
	if (bench->next != (uint32_t *)bench->queue.memory)
		*bench->next = MI_BATCH_BUFFER_END;
	must(queue_submit(&bench->queue, 0));
	must(queue_wait(&bench->queue));
	bench->next = (uint32_t *)bench->queue.memory;
}

int bench_result(const struct bench *bench, uint32_t index, struct gputap_query_result *result)
{
	size_t size = sizeof(*result);

	return gputap_query_result(bench_query(bench, index), &size, result);
}

int open_streams(void)
{
	return count_open("anon_inode:[xe_oa]") + count_open("anon_inode:[i915_perf]");
}

size_t bench_loaded_sets(const struct bench *bench)
{
	char pattern[PATH_BYTES];
	glob_t found = {};
	size_t count;

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/%s/drm/card*/metrics/*",
		 gputap_device_info(bench->device)->address.text);
	glob(pattern, 0, NULL, &found);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}
