// SPDX-License-Identifier: MIT
/*
 * Finds the loads whose address hangs on another load, as in value[index[i]] or a linked list. It
 * follows which bytes of the registers can hold something that was computed from loaded data, and
 * which instruction loaded that.
 */
#include <stdlib.h>
#include <string.h>

#include "symbol/code/code.h"

/* What a register, or the sources of an instruction, can have of loaded data. */
struct loaded {
	uint64_t bytes; /* a bit for each */
	const struct gputap_instruction *by; /* NULL if several can have loaded it */
};

/* A place at which control can arrive other than from the instruction before. */
struct entry {
	bool has_changed; /* since the code after it was last followed */
	struct loaded loaded[]; /* for each register */
};

struct tracker {
	struct code *code;
	struct graph graph;
	struct entry **entries; /* for each node; NULL for most */
	struct loaded *loaded; /* at the current instruction */
};

/*
 * A kernel's arguments do not count. Nor does scratch memory, since what comes back from a spill
 * need not have been loaded before.
 */
static bool gives_loaded_data(enum gputap_cause kind)
{
	return kind == GPUTAP_CAUSE_LOAD || kind == GPUTAP_CAUSE_DEPENDENT_LOAD ||
	       kind == GPUTAP_CAUSE_ATOMIC || kind == GPUTAP_CAUSE_LOCAL_MEMORY;
}

/* Returns whether @all has changed. */
static bool add_loaded(struct loaded *all, struct loaded more)
{
	const struct loaded before = *all;

	if (!more.bytes)
		return false;
	all->by = !all->bytes || all->by == more.by ? more.by : NULL;
	all->bytes |= more.bytes;
	return all->bytes != before.bytes || all->by != before.by;
}

static void step(struct tracker *tracker, struct instruction *instruction)
{
	const struct operand *operands = vector_at(&tracker->code->operands,
						   instruction->first_operand);
	struct gputap_instruction *public = &instruction->public;
	struct loaded sources = {}, address = {};
	size_t i;

	for (i = 0; i < instruction->operand_count; i++) {
		struct loaded source = tracker->loaded[operands[i].reg];

		source.bytes &= operands[i].bytes;
		if (operands[i].access != ACCESS_WRITE)
			add_loaded(&sources, source);
		if (operands[i].access == ACCESS_ADDRESS)
			add_loaded(&address, source);
	}
	if (address.bytes &&
	    (public->kind == GPUTAP_CAUSE_LOAD || public->kind == GPUTAP_CAUSE_DEPENDENT_LOAD)) {
		public->kind = GPUTAP_CAUSE_DEPENDENT_LOAD;
		public->address_from = address.by;
	}
	if (gives_loaded_data(public->kind))
		sources = (struct loaded){ UINT64_MAX, public };

	for (i = 0; i < instruction->operand_count; i++) {
		struct loaded *result = &tracker->loaded[operands[i].reg];

		if (operands[i].access != ACCESS_WRITE)
			continue;
		if (!instruction->is_predicated)
			result->bytes &= ~operands[i].bytes;
		if (sources.bytes)
			add_loaded(result, (struct loaded){ operands[i].bytes, sources.by });
	}
}

static void merge_into(const struct tracker *tracker, struct entry *entry)
{
	uint32_t reg;

	for (reg = 0; reg < tracker->code->register_count; reg++)
		entry->has_changed |= add_loaded(&entry->loaded[reg], tracker->loaded[reg]);
}

/* Follows the code from the entry at @node up to the next entries. */
static void follow(struct tracker *tracker, size_t node)
{
	bool goes_on = true;
	size_t i;

	tracker->entries[node]->has_changed = false;
	memcpy(tracker->loaded, tracker->entries[node]->loaded,
	       tracker->code->register_count * sizeof(*tracker->loaded));
	for (; goes_on; node++) {
		struct instruction *instruction = vector_at(&tracker->code->instructions, node);

		if (instruction)
			step(tracker, instruction);
		goes_on = false;
		for (i = 0; i < graph_degree(&tracker->graph, node); i++) {
			struct entry *next =
				tracker->entries[graph_neighbour(&tracker->graph, node, i)];

			if (next)
				merge_into(tracker, next);
			else
				goes_on = true;
		}
	}
}

static int add_entry(struct tracker *tracker, size_t node)
{
	const size_t state_bytes = tracker->code->register_count * sizeof(*tracker->loaded);

	if (!tracker->entries[node])
		tracker->entries[node] = calloc(1, sizeof(struct entry) + state_bytes);
	if (!tracker->entries[node])
		return gputap_fail_memory();
	tracker->entries[node]->has_changed = true;
	return 0;
}

/* An entry only ever gains bytes, or goes from one load to several, so the passes come to an end. */
static int track(struct tracker *tracker)
{
	int err = add_entry(tracker, 0);
	const struct edge *edge;
	bool has_followed = true;
	size_t node;

	vector_for_each(edge, &tracker->graph.edges)
		if (!err && edge->to != edge->from + 1)
			err = add_entry(tracker, edge->to);
	while (!err && has_followed) {
		has_followed = false;
		for (node = 0; node < tracker->graph.node_count; node++) {
			if (!tracker->entries[node] || !tracker->entries[node]->has_changed)
				continue;
			follow(tracker, node);
			has_followed = true;
		}
	}
	return err;
}

int mark_dependent_loads(struct code *code)
{
	struct tracker tracker = { .code = code };
	int err = graph_build(&tracker.graph, code, GRAPH_LANE);
	size_t node;

	if (!err) {
		tracker.entries = calloc(tracker.graph.node_count, sizeof(void *));
		tracker.loaded = calloc(code->register_count + 1, sizeof(*tracker.loaded));
		err = tracker.entries && tracker.loaded ? track(&tracker) : gputap_fail_memory();
	}
	for (node = 0; tracker.entries && node < tracker.graph.node_count; node++)
		free(tracker.entries[node]);
	free(tracker.entries);
	free(tracker.loaded);
	graph_free(&tracker.graph);
	return err;
}
