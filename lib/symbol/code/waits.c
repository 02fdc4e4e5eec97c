// SPDX-License-Identifier: MIT
/*
 * Finds what each instruction waits for. From a wait, it walks the control flow backwards. A path
 * ends at the instruction that took the token, or at an earlier wait that leaves nothing to wait for.
 */
#include <stdlib.h>

#include "symbol/code/code.h"

struct walker {
	struct code *code;
	struct graph graph;
	size_t walk; /* the number of the current one, from 1 */
	size_t *reached_in; /* for each node, the latest walk that came to it */
	size_t *stack; /* of nodes to visit; each is put there once in a walk */
	size_t depth;
};

static void push_predecessors(struct walker *walker, size_t node)
{
	size_t i;

	for (i = 0; i < graph_degree(&walker->graph, node); i++) {
		const size_t before = graph_neighbour(&walker->graph, node, i);

		if (walker->reached_in[before] != walker->walk)
			walker->stack[walker->depth++] = before;
		walker->reached_in[before] = walker->walk;
	}
}

/* Appends to code.awaited all that can hold the token with the bit @token at number @index. */
static int walk_back(struct walker *walker, size_t index, uint32_t token)
{
	const struct vector *all = &walker->code->instructions;
	const struct instruction *waiter = vector_at(all, index);
	const bool needs_end = waiter->awaits_end & token;
	int err = 0;

	walker->walk++;
	push_predecessors(walker, index);
	while (!err && walker->depth) {
		const size_t node = walker->stack[--walker->depth];
		const struct instruction *each = vector_at(all, node);

		if (each && (each->takes & token)) {
			const struct gputap_instruction *holder = &each->public;

			err = vector_append(&walker->code->awaited, &holder, 1, sizeof(void *));
		} else if (!each ||
			   !((each->awaits_end | (needs_end ? 0 : each->awaits_sources)) & token)) {
			push_predecessors(walker, node);
		}
	}
	return err;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct gputap_instruction *const *a = left, *const *b = right;

	return ORDER((*a)->offset, (*b)->offset);
}

static bool is_load(enum gputap_cause cause)
{
	return cause == GPUTAP_CAUSE_LOAD || cause == GPUTAP_CAUSE_DEPENDENT_LOAD;
}

static enum gputap_cause common_kind(const struct gputap_instruction *const *list, size_t count)
{
	enum gputap_cause common = list[0]->kind;

	while (--count) {
		if (list[count]->kind == common)
			continue;
		if (!is_load(common) || !is_load(list[count]->kind))
			return GPUTAP_CAUSE_SEVERAL;
		common = GPUTAP_CAUSE_LOAD;
	}
	return common;
}

/* Gives each instruction its part of code.awaited, which no longer moves. */
static void hand_out_lists(struct code *code)
{
	const struct gputap_instruction **list = vector_items(&code->awaited);
	struct instruction *instruction;

	vector_for_each(instruction, &code->instructions) {
		const size_t count = instruction->public.awaited_count;

		if (!count)
			continue;
		qsort(list, count, sizeof(void *), compare_offsets);
		instruction->public.awaited = list;
		instruction->public.waits_for = common_kind(list, count);
		list += count;
	}
}

static int walk_from_each(struct walker *walker)
{
	struct code *code = walker->code;
	struct instruction *waiter;
	size_t index;
	int err = 0;

	for (index = 0; !err && (waiter = vector_at(&code->instructions, index)); index++) {
		const size_t first = vector_count(&code->awaited);
		uint32_t tokens = waiter->awaits_end | waiter->awaits_sources;

		for (; tokens && !err; tokens &= tokens - 1)
			err = walk_back(walker, index, tokens & -tokens);
		waiter->public.awaited_count = vector_count(&code->awaited) - first;
	}
	return err;
}

int find_awaited(struct code *code)
{
	struct walker walker = { .code = code };
	int err = graph_build(&walker.graph, code, GRAPH_THREAD_BACKWARD);

	if (!err) {
		walker.reached_in = calloc(walker.graph.node_count, sizeof(*walker.reached_in));
		walker.stack = calloc(walker.graph.node_count, sizeof(*walker.stack));
		err = walker.reached_in && walker.stack ? walk_from_each(&walker) :
							  gputap_fail_memory();
	}
	if (!err)
		hand_out_lists(code);
	free(walker.stack);
	free(walker.reached_in);
	graph_free(&walker.graph);
	return err;
}
