// SPDX-License-Identifier: MIT
/* The control flow of a kernel, as a graph of its instructions. */
#include <stdlib.h>

#include "symbol/code/code.h"

/* The nodes after those of the instructions. */
enum {
	NODE_RETURN, /* leads to the instruction after each call of a label */
	NODE_COMPUTED_JUMP, /* leads to each instruction that follows a branch or is its target */
	EXTRA_NODES,
};

struct graph_builder {
	struct graph *graph;
	const struct code *code;
	enum graph_kind kind;
	size_t instruction_count;
	bool has_computed_jump;
	int err; /* the first */
};

static void link_nodes(struct graph_builder *builder, size_t from, size_t to)
{
	const struct edge edge = { from, to };

	if (!builder->err)
		builder->err = vector_push(&builder->graph->edges, &edge);
}

static void link_next(struct graph_builder *builder, size_t from, size_t index)
{
	if (index + 1 < builder->instruction_count)
		link_nodes(builder, from, index + 1);
}

/* Returns false if @offset lies outside the kernel, as a shared function does. */
static bool link_label(struct graph_builder *builder, size_t from, uint64_t offset)
{
	const struct instruction *first = vector_items(&builder->code->instructions);
	const struct instruction *target = code_find(builder->code, offset);

	if (target)
		link_nodes(builder, from, target - first);
	return target;
}

static bool is_computed_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP && !instruction->label_count;
}

/* Links the instruction to where it branches. Returns whether it can also go on to the next. */
static bool link_branch(struct graph_builder *builder, size_t index,
			const struct instruction *instruction)
{
	const bool of_lane = builder->kind == GRAPH_LANE;
	const size_t extra = builder->instruction_count;
	unsigned int i;

	switch (instruction->flow) {
	case FLOW_NEXT:
		return true;
	case FLOW_END:
		break;
	case FLOW_JUMP:
		if (is_computed_jump(instruction))
			link_nodes(builder, index, extra + NODE_COMPUTED_JUMP);
		else
			link_label(builder, index, instruction->labels[0]);
		break;
	case FLOW_GOTO:
		if (instruction->label_count == MAX_LABELS)
			link_label(builder, index, instruction->labels[of_lane]);
		break;
	case FLOW_JOIN:
		if (!of_lane && instruction->label_count)
			link_label(builder, index, instruction->labels[0]);
		return true;
	case FLOW_BRANCH:
		for (i = 0; i < instruction->label_count; i++)
			link_label(builder, index, instruction->labels[i]);
		return true;
	case FLOW_CALL:
		/* A call of code that is elsewhere is stepped over. */
		if (!instruction->label_count ||
		    !link_label(builder, index, instruction->labels[0]))
			return true;
		link_next(builder, extra + NODE_RETURN, index);
		break;
	case FLOW_RETURN:
		link_nodes(builder, index, extra + NODE_RETURN);
		break;
	}
	return instruction->is_predicated;
}

static void link_instruction(struct graph_builder *builder, size_t index)
{
	const struct instruction *instruction = vector_at(&builder->code->instructions, index);
	const size_t computed_jump = builder->instruction_count + NODE_COMPUTED_JUMP;
	unsigned int i;

	if (link_branch(builder, index, instruction))
		link_next(builder, index, index);
	if (!builder->has_computed_jump || instruction->flow == FLOW_NEXT)
		return;
	link_next(builder, computed_jump, index);
	for (i = 0; i < instruction->label_count; i++)
		link_label(builder, computed_jump, instruction->labels[i]);
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return ORDER(a->from, b->from);
}

int graph_build(struct graph *graph, const struct code *code, enum graph_kind kind)
{
	struct graph_builder builder = { .graph = graph,
					 .code = code,
					 .kind = kind,
					 .instruction_count = vector_count(&code->instructions) };
	const struct instruction *instruction;
	size_t i;

	vector_for_each(instruction, &code->instructions)
		builder.has_computed_jump |= is_computed_jump(instruction);
	for (i = 0; i < builder.instruction_count; i++)
		link_instruction(&builder, i);
	if (builder.err)
		return builder.err;

	graph->node_count = builder.instruction_count + EXTRA_NODES;
	graph->first_edge = calloc(graph->node_count + 1, sizeof(*graph->first_edge));
	if (!graph->first_edge)
		return gputap_fail_memory();
	vector_sort(&graph->edges, compare_edges);
	for (i = 0; i <= graph->node_count; i++)
		graph->first_edge[i] = vector_count_below(&graph->edges, i);
	return 0;
}

void graph_free(struct graph *graph)
{
	vector_free(&graph->edges);
	free(graph->first_edge);
}
