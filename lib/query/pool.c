// SPDX-License-Identifier: MIT
/* Pools of queries, and the commands that begin and end one. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "query/query.h"

#define MAX_POOL_QUERIES (1u << 20)

struct gputap_query_pool {
	uint32_t count;
	struct gputap_query queries[];
};

size_t gputap_query_memory_bytes(void)
{
	return sizeof(struct query_memory);
}

int gputap_query_pool_create(struct gputap_queries *queries, void *memory, uint64_t gpu_address,
			     size_t bytes, struct gputap_query_pool **pool)
{
	const size_t count = MIN(bytes / sizeof(struct query_memory), MAX_POOL_QUERIES);
	struct gputap_query_pool *created;
	uint32_t i;

	if (!queries || !memory || !pool)
		return gputap_fail_null();
	if (((uintptr_t)memory | gpu_address) % QUERY_ALIGNMENT)
		return gputap_fail(
			-EINVAL,
			"query memory must be aligned to %d bytes; it is at %p, and at 0x%" PRIx64
			" for the GPU",
			QUERY_ALIGNMENT, memory, gpu_address);
	if (!count)
		return gputap_fail(-ENOSPC, "%zu bytes hold no query, which takes %zu", bytes,
				   sizeof(struct query_memory));

	created = calloc(1, sizeof(*created) + count * sizeof(created->queries[0]));
	if (!created)
		return gputap_fail_memory();
	created->count = count;
	for (i = 0; i < count; i++) {
		created->queries[i].queries = queries;
		created->queries[i].memory = (struct query_memory *)memory + i;
		created->queries[i].address = gpu_address + i * sizeof(struct query_memory);
	}
	*pool = created;
	return 0;
}

void gputap_query_pool_destroy(struct gputap_query_pool *pool)
{
	free(pool);
}

struct gputap_query *gputap_query_pool_get(struct gputap_query_pool *pool, uint32_t index)
{
	return pool && index < pool->count ? &pool->queries[index] : NULL;
}

static void begin(struct gputap_query *query)
{
	struct gputap_queries *queries = query->queries;

	memset(query->memory, 0, sizeof(*query->memory));
	query->generation = queries->generation;
	query->ids_at_begin = queries->ids_issued;
	query->plan = queries->plan;
	memcpy(query->set, queries->loaded_uuid, sizeof(query->set));
	query->result = (struct gputap_query_result){
		.size = sizeof(query->result),
		.cpu_ns = gputap_clock_ns(),
		.format = queries->format,
		.register_count = query->plan.register_count,
	};
}

static int write_commands(struct gputap_query *query, enum gputap_query_edge edge, void *buffer,
			  size_t *size)
{
	struct gputap_queries *queries = query->queries;
	const bool is_end = edge == GPUTAP_QUERY_END, begun = query_state(query) == QUERY_BEGUN;
	const size_t capacity = *size;
	int err;

	*size = query_emit(is_end && begun ? &query->plan : &queries->plan, edge, 0, 0, NULL);
	if (!buffer && !capacity)
		return 0;
	if (!buffer || (uintptr_t)buffer % sizeof(uint32_t))
		return gputap_fail(-EINVAL, "commands need a buffer that is aligned to 4 bytes");
	err = queries_check_enabled(queries);
	if (err)
		return err;
	if (is_end && !begun)
		return gputap_fail(-EINVAL, "the query has not begun, so it cannot end");
	if (capacity < *size)
		return gputap_fail(-ENOSPC, "the commands take %zu bytes, and the buffer has %zu",
				   *size, capacity);

	if (!is_end)
		begin(query);
	query->state = is_end ? QUERY_ENDED : QUERY_BEGUN;
	query->result.report_ids[edge] = queries_next_report_id(queries);
	query_emit(&query->plan, edge, query->address, query->result.report_ids[edge], buffer);
	return 0;
}

int gputap_query_commands(struct gputap_query *query, enum gputap_query_edge edge, size_t *size,
			  void *buffer)
{
	int err;

	if (!query || !size)
		return gputap_fail_null();
	if (edge != GPUTAP_QUERY_BEGIN && edge != GPUTAP_QUERY_END)
		return gputap_fail(-EINVAL, "a query has a begin and an end, and no edge %u", edge);

	pthread_mutex_lock(&query->queries->lock);
	err = write_commands(query, edge, buffer, size);
	pthread_mutex_unlock(&query->queries->lock);
	return err;
}
