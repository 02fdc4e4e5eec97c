/* SPDX-License-Identifier: MIT */
/*
 * Queries: OA counters around a piece of the caller's GPU work. The library writes commands, and the
 * caller submits them. Every call but the two that destroy is safe from any thread.
 */
#ifndef GPUTAP_QUERIES_H
#define GPUTAP_QUERIES_H

#include <gputap/groups.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_queries;
struct gputap_query_pool;
struct gputap_query;

enum gputap_engine {
	GPUTAP_ENGINE_RENDER = 1,
	GPUTAP_ENGINE_COMPUTE = 2,
};

enum gputap_query_method {
	GPUTAP_QUERY_REPORT = 0, /* MI_REPORT_PERF_COUNT: from version 12, one queue's work */
	GPUTAP_QUERY_TRIGGER = 1, /* the MMIO trigger, under xe: the whole GT's work */
};

struct gputap_queries_opts {
	size_t size;
	int32_t drm_fd; /* the caller's own, which must stay open */
	uint32_t queue; /* the id of its exec queue (xe) or context (i915) */
	uint32_t context_id; /* the upper 20 bits of report ids; default: the queue */
	uint32_t method; /* enum gputap_query_method */
	uint32_t tile; /* these two as the queue was made */
	uint32_t engine_instance;
	/* If set, each first enable puts it in slot 1 and selects it. Keep it until the destroy. */
	struct gputap_group *group;
};

/* This touches no hardware. Destroy the pools first, and the device last. */
int gputap_queries_create(struct gputap_device *device, const struct gputap_queries_opts *opts,
			  struct gputap_queries **queries);
void gputap_queries_destroy(struct gputap_queries *queries);
/*
 * Counted. The first takes the OA unit: -EBUSY if a stream or other queries have it. A later one
 * gives -EBUSY for the other kind of engine. A failure takes no reference.
 */
int gputap_queries_enable(struct gputap_queries *queries, enum gputap_engine engine);
/* The last empties the slots, forgets every query and frees the unit. At 0 it does nothing. */
void gputap_queries_shutdown(struct gputap_queries *queries);
/* The counters are available while this is above 0. */
uint32_t gputap_queries_references(struct gputap_queries *queries);
/* The next id, for a report that the caller takes itself: context << 12 | sequence. */
uint32_t gputap_queries_take_report_id(struct gputap_queries *queries);

#define GPUTAP_SLOT_DYNAMIC 0
#define GPUTAP_QUERY_REGISTERS 16

struct gputap_register {
	uint32_t offset;
	uint32_t value;
};

/*
 * These four give -EAGAIN while the queries are not enabled, and change nothing if they fail.
 * Registers take effect at once, so change them only while no query runs on the GPU.
 */
/* Put a list in the dynamic slot, and select that. */
int gputap_queries_configure(struct gputap_queries *queries,
			     const struct gputap_register *registers, uint32_t count);
/* Put a closed group, or NULL, in slot 1, 2 or 3. While it is there it cannot change. */
int gputap_queries_assign(struct gputap_queries *queries, uint32_t slot,
			  struct gputap_group *group);
/* Load a slot's registers, unless they are in force. Its group becomes the active one. */
int gputap_queries_select(struct gputap_queries *queries, uint32_t slot);
/* Have each query that begins from now on also read these registers at both ends. */
int gputap_queries_read_registers(struct gputap_queries *queries, const uint32_t *offsets,
				  uint32_t count);

/* The memory that the GPU writes for one query: a multiple of 64 bytes. */
size_t gputap_query_memory_bytes(void);
/*
 * As many queries as fit in @bytes, up to 2^20. @memory is the caller's, coherent with the GPU,
 * which has it at @gpu_address; both are aligned to 64 bytes.
 */
int gputap_query_pool_create(struct gputap_queries *queries, void *memory, uint64_t gpu_address,
			     size_t bytes, struct gputap_query_pool **pool);
void gputap_query_pool_destroy(struct gputap_query_pool *pool);
/* NULL past the last. */
struct gputap_query *gputap_query_pool_get(struct gputap_query_pool *pool, uint32_t index);

enum gputap_query_edge {
	GPUTAP_QUERY_BEGIN = 0,
	GPUTAP_QUERY_END = 1,
};

/*
 * Store the exact size of the commands, and write them unless @buffer is null and *size is 0. No
 * allocation, and no system call. A begin clears the query's memory. The buffer is untouched after
 * -ENOSPC, or -EINVAL for one that is not aligned to 4 bytes or for an end without a begin.
 */
int gputap_query_commands(struct gputap_query *query, enum gputap_query_edge edge, size_t *size,
			  void *buffer);

/* End minus begin, each counter modulo its width. Its size is fixed. */
struct gputap_query_result {
	size_t size;
	uint64_t cpu_ns; /* CLOCK_MONOTONIC when the begin commands were written */
	uint32_t report_ids[2]; /* by enum gputap_query_edge */
	uint32_t format; /* enum gputap_oa_format */
	uint32_t register_count;
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
	struct gputap_oa_deltas deltas;
};

/*
 * Store the size of a gputap_query_result, and write it unless @data is null and *size is 0. @data
 * is untouched after -EAGAIN (unfinished), -ENOSPC, or -EIO (reports with foreign ids).
 */
int gputap_query_result(struct gputap_query *query, size_t *size, void *data);
/* The same as a value for each metric of @group, whose registers were in force at the begin. */
int gputap_query_metrics(struct gputap_query *query, const struct gputap_group *group,
			 union gputap_value *values);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_QUERIES_H */
