/* SPDX-License-Identifier: MIT */
/* Queries: counters around a piece of GPU work. */
#ifndef GPUTAP_QUERY_QUERY_H
#define GPUTAP_QUERY_QUERY_H

#include "metric/model.h"

#define QUERY_ALIGNMENT 64
#define QUERY_SLOTS 4
/* B0 to C7, then A36 and A37. */
#define QUERY_PATCHES 18

/* What the GPU writes at one end of a query. */
struct query_side {
	unsigned char report[GPUTAP_OA_MAX_REPORT_BYTES];
	uint32_t patches[QUERY_PATCHES]; /* the counters that a context's own report lacks */
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
	uint32_t buffer, tail; /* the unit's, just before a trigger */
} __attribute__((aligned(QUERY_ALIGNMENT)));

struct query_memory {
	struct query_side sides[2]; /* by enum gputap_query_edge */
	uint32_t end_tag;
};

/* What decides the commands. */
struct query_recipe {
	bool trigger;
	uint32_t patch_count;
	uint32_t register_count;
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
};

struct gputap_queries {
	struct gputap_device *device;
	struct gputap_queries_opts opts;
	struct gpu gpu; /* with the caller's fd */
	const struct oa_unit *unit;
	enum gputap_oa_format format;
	uint32_t version;

	/* Guards the rest, and the queries of all pools. It is taken before the device's. */
	pthread_mutex_t lock;
	uint32_t references;
	uint32_t engine;
	uint64_t session; /* rises with each first enable and last shutdown */
	uint64_t reports; /* the ids given out */
	int stream;
	const unsigned char *buffer; /* the unit's, for triggers */
	struct gputap_group *was_active;
	struct query_recipe recipe;

	struct oa_config dynamic; /* slot 0; its registers are NULL while it is empty */
	struct gputap_group *groups[QUERY_SLOTS];
	bool dynamic_loaded;
	uint8_t loaded[16]; /* the UUID of the set in force, or zeroes */
};

enum query_state {
	QUERY_UNUSED,
	QUERY_BEGUN,
	QUERY_ENDED,
	QUERY_KNOWN, /* the result has been fetched, and is kept */
};

struct gputap_query {
	struct gputap_queries *queries;
	struct query_memory *memory;
	uint64_t address;

	enum query_state state;
	uint64_t session; /* a state from another counts as unused */
	uint64_t first_report; /* `reports` at its begin */
	struct query_recipe recipe;
	uint8_t set[16];
	struct gputap_query_result result;
};

static inline enum query_state query_state(const struct gputap_query *query)
{
	return query->session == query->queries->session ? query->state : QUERY_UNUSED;
}

/* queries.c. These want the lock held. */
int queries_check_enabled(const struct gputap_queries *queries);
uint32_t queries_take_id(struct gputap_queries *queries);

/* slots.c. Likewise. What a stream opens with, and the release of every slot. */
const struct oa_config *slots_first_config(struct gputap_queries *queries);
void slots_clear(struct gputap_queries *queries);

/* commands.c. Returns their bytes, and writes them unless @buffer is NULL. */
size_t query_emit(const struct query_recipe *recipe, enum gputap_query_edge edge, uint64_t address,
		  uint32_t id, uint32_t *buffer);
uint32_t query_count_patches(uint32_t version);
/* Complete a copy of a context's report from what was stored beside it. */
void query_patch(const struct query_recipe *recipe, const struct query_side *side,
		 unsigned char *report);

#endif /* GPUTAP_QUERY_QUERY_H */
