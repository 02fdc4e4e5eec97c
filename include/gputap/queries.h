/* SPDX-License-Identifier: MIT */
/*
 * Queries: measure the OA (observation architecture) counters across a piece of the caller's GPU
 * work. The library writes GPU commands for the begin and the end, and the caller submits them.
 *
 * Every call but the two that destroy is safe from any thread. A call that fails returns a negative
 * errno, and gputap_last_error() then gives the cause.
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
	/* MI_REPORT_PERF_COUNT. From graphics version 12, it counts only this queue's work. */
	GPUTAP_QUERY_REPORT = 0,
	/* A write to the unit's trigger register, under xe only. It counts the whole GT's work. */
	GPUTAP_QUERY_TRIGGER = 1,
};

struct gputap_queries_opts {
	size_t size;
	int32_t drm_fd; /* the caller's DRM file, which must stay open */
	uint32_t queue; /* the id of its exec queue (xe) or context (i915) */
	uint32_t context_id; /* the upper 20 bits of report ids; default: the queue */
	uint32_t method; /* enum gputap_query_method */
	uint32_t tile; /* the tile that the queue was created on */
	uint32_t engine_instance; /* and its engine there */
	/* Optional: enabling puts it in slot 1 and selects it. It must outlive the queries. */
	struct gputap_group *group;
};

/*
 * Prepare queries on @device for the exec queue or context in @opts. This touches no hardware.
 *
 * Returns 0 and stores the new object in @queries; -EINVAL if the fd is not of @device, or the tile
 * has no OA unit; or -EOPNOTSUPP if the GPU or its driver lacks the method.
 */
int gputap_queries_create(struct gputap_device *device, const struct gputap_queries_opts *opts,
			  struct gputap_queries **queries);
/* Shut down and free @queries, which may be NULL: after its pools, and before its device. */
void gputap_queries_destroy(struct gputap_queries *queries);
/*
 * Take a reference for queries on this kind of @engine. The first reference takes the OA unit.
 *
 * Returns 0; -EBUSY if a stream or other queries have the unit, or these are enabled for the other
 * kind of engine; -EACCES if the caller has no right to observe the GPU; or -EOPNOTSUPP if the
 * engine lacks the method. A failure takes no reference.
 */
int gputap_queries_enable(struct gputap_queries *queries, enum gputap_engine engine);
/*
 * Drop a reference, if there is one. Dropping the last empties the slots, makes every query unused,
 * and frees the OA unit.
 */
void gputap_queries_shutdown(struct gputap_queries *queries);
/* Returns the number of references. Queries can run while it is above 0. */
uint32_t gputap_queries_references(struct gputap_queries *queries);
/*
 * Returns a new id, for a report that the caller requests with commands of its own. It is
 * context_id << 12 | a sequence number.
 */
uint32_t gputap_queries_take_report_id(struct gputap_queries *queries);

#define GPUTAP_SLOT_DYNAMIC 0
#define GPUTAP_QUERY_REGISTERS 16

struct gputap_register {
	uint32_t offset;
	uint32_t value;
};

/*
 * Queries have four slots, each for one configuration of the counters. The dynamic slot holds a
 * list of registers, and slots 1 to 3 hold groups. Selecting a slot takes effect at once, so do it
 * only while no query runs on the GPU.
 *
 * The next four calls return -EAGAIN while the queries are not enabled, and change nothing if they
 * fail.
 */

/*
 * Copy @count @registers into the dynamic slot, and select it.
 *
 * Returns 0, -EINVAL if there are none or the driver refuses one, -E2BIG if there are too many, or
 * -EACCES if the caller has no right to load them.
 */
int gputap_queries_configure(struct gputap_queries *queries,
			     const struct gputap_register *registers, uint32_t count);
/*
 * Put @group in @slot, which is 1, 2 or 3. NULL empties the slot. A group cannot be changed while
 * it is in a slot.
 *
 * Returns 0, -EAGAIN if the group is not closed, or -EINVAL for another slot or for a group that
 * queries cannot use.
 */
int gputap_queries_assign(struct gputap_queries *queries, uint32_t slot,
			  struct gputap_group *group);
/*
 * Load the registers of @slot, unless they are loaded. Its group becomes the active one.
 *
 * Returns 0, -ENOENT if the slot is empty, or -EINVAL if there is no such slot.
 */
int gputap_queries_select(struct gputap_queries *queries, uint32_t slot);
/*
 * Make each query that begins from now on also read the @count registers at @offsets, at its begin
 * and its end. Their differences go to gputap_query_result.registers.
 *
 * Returns 0, or -EINVAL for a bad offset or a @count outside 1 to GPUTAP_QUERY_REGISTERS.
 */
int gputap_queries_read_registers(struct gputap_queries *queries, const uint32_t *offsets,
				  uint32_t count);

/* Returns the size of the memory that the GPU writes for one query: a multiple of 64 bytes. */
size_t gputap_query_memory_bytes(void);
/*
 * Make as many queries as fit in the @bytes at @memory, up to 2^20. The caller owns the memory. It
 * must be coherent with the GPU, and mapped there at @gpu_address.
 *
 * Returns 0 and stores the new pool in @pool; -EINVAL unless both addresses are aligned to 64
 * bytes; or -ENOSPC if no query fits.
 */
int gputap_query_pool_create(struct gputap_queries *queries, void *memory, uint64_t gpu_address,
			     size_t bytes, struct gputap_query_pool **pool);
/* Free @pool, which may be NULL, and its queries. The caller's memory is not freed. */
void gputap_query_pool_destroy(struct gputap_query_pool *pool);
/* Returns the query at @index, counted from 0, or NULL if @pool has no such query. */
struct gputap_query *gputap_query_pool_get(struct gputap_query_pool *pool, uint32_t index);

enum gputap_query_edge {
	GPUTAP_QUERY_BEGIN = 0,
	GPUTAP_QUERY_END = 1,
};

/*
 * Write the GPU commands that begin or end @query, as @edge says, to @buffer. *@size is the size of
 * @buffer on entry, and the exact size of the commands on return. If *@size is 0 and @buffer is
 * NULL, only that size is stored. A begin clears the query's memory. This call allocates nothing
 * and makes no system call.
 *
 * Returns 0; -EAGAIN if the queries are not enabled; -ENOSPC if @buffer is too small; or -EINVAL if
 * it is not aligned to 4 bytes, or for an end without a begin. A failure leaves @buffer untouched.
 */
int gputap_query_commands(struct gputap_query *query, enum gputap_query_edge edge, size_t *size,
			  void *buffer);

/*
 * Each counter at the end minus the same at the begin, modulo its width. This struct never grows.
 */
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
 * Write the struct gputap_query_result of @query to @data. *@size is the size of @data on entry,
 * and that of the struct on return. If *@size is 0 and @data is NULL, only that size is stored.
 *
 * Returns 0; -EAGAIN if the GPU has not finished the query; -ENOSPC if @data is too small; or -EIO
 * if a report was lost or has the wrong id. A failure leaves @data untouched.
 */
int gputap_query_result(struct gputap_query *query, size_t *size, void *data);
/*
 * Calculate the result of @query as metrics. @values receives one value for each metric of @group.
 *
 * Returns 0; -EINVAL unless the group's registers were loaded when the query began; or -EAGAIN or
 * -EIO, as gputap_query_result() does.
 */
int gputap_query_metrics(struct gputap_query *query, const struct gputap_group *group,
			 union gputap_value *values);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_QUERIES_H */
