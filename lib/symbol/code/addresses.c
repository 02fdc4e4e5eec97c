// SPDX-License-Identifier: MIT
/*
 * Finds the loads whose address hangs on another load, as in value[index[i]] or a linked list. It
 * follows which bytes of the registers can hold something that was computed from loaded data. That
 * state is a word for each register, with a bit for each byte.
 */
#include <stdlib.h>
#include <string.h>

#include "symbol/code/code.h"

/* A place at which control can arrive other than from the instruction before. */
struct entry {
	bool has_changed; /* since the code after it was last followed */
	uint64_t loaded[];
};

struct tracker {
	struct code *code;
	struct graph graph;
	struct entry **entries; /* for each node; NULL for most */
	uint64_t *loaded; /* at the current instruction */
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

static void step(struct tracker *tracker, struct instruction *instruction)
{
	const struct operand *operands = vector_at(&tracker->code->operands,
						   instruction->first_operand);
	bool from_memory = gives_loaded_data(instruction->public.kind);
	size_t i;

	for (i = 0; i < instruction->operand_count; i++) {
		const struct operand *source = &operands[i];

		if (source->access == ACCESS_WRITE ||
		    !(tracker->loaded[source->reg] & source->bytes))
			continue;
		from_memory = true;
		if (source->access == ACCESS_ADDRESS &&
		    instruction->public.kind == GPUTAP_CAUSE_LOAD)
			instruction->public.kind = GPUTAP_CAUSE_DEPENDENT_LOAD;
	}
	for (i = 0; i < instruction->operand_count; i++) {
		const struct operand *result = &operands[i];

		if (result->access != ACCESS_WRITE)
			continue;
		if (from_memory)
			tracker->loaded[result->reg] |= result->bytes;
		else if (!instruction->is_predicated)
			tracker->loaded[result->reg] &= ~result->bytes;
	}
}

static void merge_into(const struct tracker *tracker, struct entry *entry)
{
	uint32_t reg;

	for (reg = 0; reg < tracker->code->register_count; reg++) {
		entry->has_changed |= (tracker->loaded[reg] & ~entry->loaded[reg]) != 0;
		entry->loaded[reg] |= tracker->loaded[reg];
	}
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

/* Bits are only ever added to an entry, so the passes come to an end. */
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
	int err = graph_build(&tracker.graph, code, GRAPH_LANE_FORWARD);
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
