/* SPDX-License-Identifier: MIT */
/*
 * Queries measure OA counters across a piece of GPU work. The GPU writes a snapshot before the work
 * and another after it, and the result is their difference.
 */
#ifndef GPUTAP_QUERY_QUERY_H
#define GPUTAP_QUERY_QUERY_H

#include "metric/model.h"

#define QUERY_ALIGNMENT 64
#define QUERY_SLOTS 4
/* Counters that a context's own report lacks: B0 to B7 and C0 to C7, then A36 and A37. */
#define QUERY_GLOBAL_COUNTERS 18

/* What the GPU writes at one end of a query. */
struct query_snapshot {
	unsigned char report[GPUTAP_OA_MAX_REPORT_BYTES];
	uint32_t global_counters[QUERY_GLOBAL_COUNTERS]; /* read from the registers */
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
	uint32_t buffer, tail; /* the OA buffer's base and tail, just before a trigger */
} __attribute__((aligned(QUERY_ALIGNMENT)));

struct query_memory {
	struct query_snapshot snapshots[2]; /* by enum gputap_query_edge */
	uint32_t end_tag; /* the GPU sets it last, when the query is complete */
};

/* The settings that decide which GPU commands a query has. */
struct query_plan {
	bool trigger; /* GPUTAP_QUERY_TRIGGER: reports go to the OA buffer */
	uint32_t global_count;
	uint32_t register_count;
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
};

struct gputap_queries {
	struct gputap_device *device;
	struct gputap_queries_opts opts;
	struct gpu gpu; /* with the caller's fd */
	const struct oa_unit *unit;
	enum gputap_oa_format format;
	uint32_t version; /* the GPU's graphics version, times 100 */

	/* Guards the fields below, and all pools' queries. Take it before the device's lock. */
	pthread_mutex_t lock;
	uint32_t references;
	uint32_t engine;
	uint64_t generation; /* rises with each first enable and last shutdown */
	uint64_t ids_issued; /* the number of report ids given out */
	int stream;
	const unsigned char *buffer; /* the mapped OA buffer; NULL without triggers */
	struct gputap_group *was_active; /* restored by the last shutdown */
	struct query_plan plan;

	struct oa_config dynamic; /* slot 0; its registers are NULL while it is empty */
	struct gputap_group *groups[QUERY_SLOTS];
	bool dynamic_loaded;
	uint8_t loaded_uuid[16]; /* the UUID of the loaded metric set, or zeros */
};

enum query_state {
	QUERY_UNUSED,
	QUERY_BEGUN,
	QUERY_ENDED,
	QUERY_HAS_RESULT, /* the result has been fetched, and is kept */
};

struct gputap_query {
	struct gputap_queries *queries;
	struct query_memory *memory;
	uint64_t address;

	enum query_state state;
	uint64_t generation; /* if it is not that of @queries, @state is out of date */
	uint64_t ids_at_begin; /* queries->ids_issued when this query began */
	struct query_plan plan;
	uint8_t set[16]; /* the UUID of the metric set that was loaded then */
	struct gputap_query_result result;
};

static inline enum query_state query_state(const struct gputap_query *query)
{
	return query->generation == query->queries->generation ? query->state : QUERY_UNUSED;
}

/* queries.c. The caller holds queries->lock. */
int queries_check_enabled(const struct gputap_queries *queries);
uint32_t queries_next_report_id(struct gputap_queries *queries);

/*
 * slots.c. The caller holds queries->lock. Returns the registers to open the stream with, or NULL
 * with a message if the group in the options cannot be used.
 */
const struct oa_config *slots_first_config(struct gputap_queries *queries);
/* Empty every slot. */
void slots_clear(struct gputap_queries *queries);

/* commands.c. Returns the size of a query's commands, and writes them unless @buffer is NULL. */
size_t query_emit(const struct query_plan *plan, enum gputap_query_edge edge, uint64_t address,
		  uint32_t id, uint32_t *buffer);
uint32_t query_count_global_counters(uint32_t version);
/* Fill in the counters that @report lacks from those that were stored beside it. */
void query_complete_report(const struct query_plan *plan, const struct query_snapshot *snapshot,
			   unsigned char *report);

#endif /* GPUTAP_QUERY_QUERY_H */
