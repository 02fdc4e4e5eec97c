// SPDX-License-Identifier: MIT
/*
 * Finds what each instruction waits for. From each instruction that takes a token, the holder, it
 * walks the control flow forwards. A path ends where the token is taken again, or at a wait that
 * leaves nothing to wait for.
 *
 * After thousands of conditional stores, any of them can be the holder. So that the time stays linear,
 * a walk also ends where enough holders have passed, unless it brings a new kind of cause.
 */
#include <stdlib.h>

#include "symbol/code/code.h"

/* What has reached a node in one pass. */
struct arrivals {
	size_t pass, walk; /* the latest that came here; both count from 1 */
	unsigned int holders;
	unsigned int kinds; /* a bit for each enum gputap_cause */
};

struct wait {
	struct instruction *waiter;
	const struct gputap_instruction *holder;
};

struct walker {
	struct code *code;
	struct graph graph;
	struct arrivals *arrivals; /* for each node */
	size_t *stack; /* of nodes to go on from; each is put there once in a walk */
	size_t depth, pass, walk;
	struct vector waits; /* struct wait */
	/* A pass finds the waits for one token: those for its holder's end, or those for its sources. */
	uint32_t token;
	bool needs_end;
};

static bool is_load(enum gputap_cause cause)
{
	return cause == GPUTAP_CAUSE_LOAD || cause == GPUTAP_CAUSE_DEPENDENT_LOAD;
}

static enum gputap_cause common_kind(enum gputap_cause a, enum gputap_cause b)
{
	if (a == b)
		return a;
	return is_load(a) && is_load(b) ? GPUTAP_CAUSE_LOAD : GPUTAP_CAUSE_SEVERAL;
}

/* The tokens for which @instruction waits in the way that the pass is about. */
static uint32_t awaited_tokens(const struct walker *walker, const struct instruction *instruction)
{
	return walker->needs_end ? instruction->awaits_end :
				   instruction->awaits_sources & ~instruction->awaits_end;
}

/* Whether the current walk, from a holder of @kind, has anything to tell at a node. */
static bool arrive(const struct walker *walker, struct arrivals *arrivals, enum gputap_cause kind)
{
	if (arrivals->pass != walker->pass)
		*arrivals = (struct arrivals){ .pass = walker->pass };
	/* One holder more than is listed shows that the list is not whole. */
	if (arrivals->walk == walker->walk ||
	    (arrivals->holders > GPUTAP_MAX_AWAITED && (arrivals->kinds & 1U << kind)))
		return false;
	arrivals->walk = walker->walk;
	arrivals->holders++;
	arrivals->kinds |= 1U << kind;
	return true;
}

static int add_wait(struct walker *walker, struct wait wait, bool is_listed)
{
	struct gputap_instruction *waiter = &wait.waiter->public;

	waiter->waits_for = waiter->awaited_count ?
				    common_kind(waiter->waits_for, wait.holder->kind) :
				    wait.holder->kind;
	if (!is_listed) {
		waiter->awaits_more = 1;
		return 0;
	}
	waiter->awaited_count++;
	return vector_push(&walker->waits, &wait);
}

static int visit(struct walker *walker, size_t node, const struct gputap_instruction *holder)
{
	struct instruction *each = vector_at(&walker->code->instructions, node);
	struct arrivals *arrivals = &walker->arrivals[node];

	if (!arrive(walker, arrivals, holder->kind))
		return 0;
	if (each && (awaited_tokens(walker, each) & walker->token))
		return add_wait(walker, (struct wait){ each, holder },
				arrivals->holders <= GPUTAP_MAX_AWAITED);
	if (!each || !((each->takes | each->awaits_end) & walker->token))
		walker->stack[walker->depth++] = node;
	return 0;
}

static int walk_from(struct walker *walker, size_t index)
{
	const struct instruction *holder = vector_at(&walker->code->instructions, index);
	int err = 0;

	walker->walk++;
	walker->stack[walker->depth++] = index;
	while (!err && walker->depth) {
		const size_t node = walker->stack[--walker->depth];
		size_t i;

		for (i = 0; !err && i < graph_degree(&walker->graph, node); i++)
			err = visit(walker, graph_neighbour(&walker->graph, node, i),
				    &holder->public);
	}
	return err;
}

/* The last holders go first, so a list that is not whole has those nearest before its wait. */
static int run_passes(struct walker *walker, bool needs_end)
{
	const struct vector *all = &walker->code->instructions;
	const struct instruction *each;
	uint32_t tokens = 0;
	size_t index;
	int err = 0;

	walker->needs_end = needs_end;
	vector_for_each(each, all)
		tokens |= awaited_tokens(walker, each);
	for (; tokens; tokens &= tokens - 1) {
		walker->token = tokens & -tokens;
		walker->pass++;
		for (index = vector_count(all); !err && index--;) {
			each = vector_at(all, index);
			if (each->takes & walker->token)
				err = walk_from(walker, index);
		}
	}
	return err;
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return ORDER(a->waiter, b->waiter) ?: ORDER(a->holder->offset, b->holder->offset);
}

/* Fills code.awaited, and gives each instruction its part. */
static int hand_out_lists(struct code *code, struct vector *waits)
{
	const int err = vector_resize(&code->awaited, vector_count(waits), sizeof(void *));
	const struct gputap_instruction **list = vector_items(&code->awaited);
	const struct wait *wait;

	if (err)
		return err;
	vector_sort(waits, compare_waits);
	vector_for_each(wait, waits) {
		if (!wait->waiter->public.awaited)
			wait->waiter->public.awaited = list;
		*list++ = wait->holder;
	}
	return 0;
}

int find_awaited(struct code *code)
{
	struct walker walker = { .code = code };
	int err = graph_build(&walker.graph, code, GRAPH_THREAD);

	if (!err) {
		walker.arrivals = calloc(walker.graph.node_count, sizeof(*walker.arrivals));
		walker.stack = calloc(walker.graph.node_count, sizeof(*walker.stack));
		err = walker.arrivals && walker.stack ? run_passes(&walker, true) :
							gputap_fail_memory();
	}
	if (!err)
		err = run_passes(&walker, false);
	if (!err)
		err = hand_out_lists(code, &walker.waits);
	vector_free(&walker.waits);
	free(walker.stack);
	free(walker.arrivals);
	graph_free(&walker.graph);
	return err;
}
