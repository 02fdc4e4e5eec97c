/* SPDX-License-Identifier: MIT */
/*
 * The instructions of one kernel, and what each waits for. iga.c has Intel's disassembler make a
 * listing, and listing.c reads it. flow.c links the instructions; waits.c and addresses.c follow
 * those links.
 *
 * A slow instruction takes a scoreboard token, such as $3. One that needs its result waits with
 * "$3.dst", one that overwrites its sources with "$3.src", and the next to take $3 waits too.
 */
#ifndef GPUTAP_SYMBOL_CODE_CODE_H
#define GPUTAP_SYMBOL_CODE_CODE_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/util.h"
#include "base/vector.h"

#define TOKENS 32
#define MAX_LABELS 2

enum flow {
	FLOW_NEXT,
	FLOW_END, /* of the thread */
	FLOW_JUMP, /* the whole thread goes to the label, or to a computed address */
	/* Lanes go to the second label. If no lane is left, the thread skips to the first. */
	FLOW_GOTO,
	FLOW_JOIN, /* lanes come back; if there is still none, the thread skips to the label */
	FLOW_BRANCH, /* any other, which may go on or to either label */
	FLOW_CALL,
	FLOW_RETURN,
};

enum access {
	ACCESS_WRITE,
	ACCESS_READ,
	ACCESS_ADDRESS, /* a read, which gives the address if the instruction is a message */
};

/* The bytes of one register that an instruction uses. */
struct operand {
	uint64_t bytes; /* a bit for each */
	uint32_t reg; /* registers of all kinds are numbered together */
	enum access access;
};

struct instruction {
	uint64_t offset; /* first, for vector_count_below() */
	struct gputap_instruction public;
	/* A bit for each token. */
	uint32_t takes;
	uint32_t awaits_end;
	uint32_t awaits_sources;

	enum flow flow;
	bool is_predicated;
	unsigned int label_count;
	uint64_t labels[MAX_LABELS]; /* offsets */
	size_t first_operand, operand_count; /* in code.operands */
};

/* All zeros is code with no instructions. */
struct code {
	struct vector instructions; /* struct instruction, by offset; each owns its text */
	struct vector operands; /* struct operand; freed once the loads are marked */
	uint32_t register_count; /* one more than the highest that an operand has */
	struct vector awaited; /* struct gputap_instruction *: the lists of all instructions */
};

/* Functions that return int give 0, or a negative errno and a message. */

/* code.c. Fills the empty @code. -ENOENT means that iga64 is not installed. */
int code_read(struct code *code, const struct gputap_kernel *kernel);
/* The instruction that begins at @offset, or NULL. */
struct instruction *code_find(const struct code *code, uint64_t offset);
void code_free(struct code *code);

/* iga.c. *@listing is for fclose(). */
int iga_disassemble(const struct gputap_kernel *kernel, FILE **listing);

/* listing.c. Fills the instructions and operands of @code. */
int listing_read(struct code *code, FILE *listing);

/*
 * flow.c. The nodes of a graph are the instructions, by their index, and then a few that stand for
 * no instruction and link each return or computed jump to all the places that it may go to.
 */
struct edge {
	uint64_t from; /* first, for vector_count_below() */
	uint64_t to;
};

struct graph {
	size_t node_count;
	struct vector edges; /* struct edge, sorted by `from` */
	size_t *first_edge; /* for each node, and one more for the end */
};

enum graph_kind {
	/* Where a thread can go. It runs both sides of a branch if its lanes differ. */
	GRAPH_THREAD,
	GRAPH_LANE, /* where one SIMD lane can go */
};

/* Free the zeroed @graph even if this fails. */
int graph_build(struct graph *graph, const struct code *code, enum graph_kind kind);
void graph_free(struct graph *graph);

static inline size_t graph_degree(const struct graph *graph, size_t node)
{
	return graph->first_edge[node + 1] - graph->first_edge[node];
}

/* @index must be below the degree of @node. */
static inline size_t graph_neighbour(const struct graph *graph, size_t node, size_t index)
{
	const struct edge *edges = vector_items(&graph->edges);

	return edges[graph->first_edge[node] + index].to;
}

/* addresses.c. Makes each load whose address comes from memory a GPUTAP_CAUSE_DEPENDENT_LOAD. */
int mark_dependent_loads(struct code *code);

/* waits.c. Sets `awaited`, `awaits_more` and `waits_for` in each instruction. */
int find_awaited(struct code *code);

#endif /* GPUTAP_SYMBOL_CODE_CODE_H */
