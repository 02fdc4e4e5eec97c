// SPDX-License-Identifier: MIT
/*
 * Finds the instructions of an Xe2 kernel, and what each would stall on. Nothing tells the hardware
 * how long a kernel is, so this follows the control flow from its start.
 */
#include <err.h>
#include <stdlib.h>

#include "model.h"

/* A branch that leads further is not followed. */
#define MAX_KERNEL_BYTES (16 * MIB)
#define COMPACT_BYTES 8
#define FULL_BYTES 16

enum opcode {
	ILLEGAL = 0x00,
	SYNC = 0x01,
	FIRST_BRANCH = 0x20,
	JMPI = 0x20,
	CALLA = 0x2b,
	CALL = 0x2c,
	RET = 0x2d,
	LAST_BRANCH = 0x2f,
	SEND = 0x31,
	SENDC = 0x32,
	DPAS = 0x59,
};

/* In word 0. */
#define OPCODE(code) ((code)[0] & 0x7f)
#define SCOREBOARD(code) ((code)[0] >> 8 & 0x3ff)
#define IS_PREDICATED(code) ((code)[0] >> 24 & 0xf)
#define IS_COMPACT(code) ((code)[0] & BIT(29))
/* In word 1. A branch has up to two targets, JIP in word 3 and UIP in word 2. */
#define ENDS_THREAD(code) ((code)[1] & BIT(2))
#define HAS_JIP(code) ((code)[1] & BIT(14))
#define HAS_UIP(code) ((code)[1] & BIT(15))
/* In word 2, which is 0 for a compact instruction. */
#define SYNC_FUNCTION(code) ((code)[2] >> 28)

enum sync_function {
	SYNC_ALL_READS = 0x2,
	SYNC_ALL_WRITES = 0x3,
	SYNC_BARRIER = 0xe,
};

/*
 * The software scoreboard (SWSB) field:
 *   00 0ppp pddd   waits for the result of the d-th last instruction of pipe p
 *   00 100t tttt   waits for the result of token t
 *   00 101t tttt   waits until the sources of token t have been read
 *   00 110t tttt   takes token t
 *   mm dddt tttt   a distance and a token. A send takes the token, and so does a dpas if m is 1.
 *                  All other instructions wait for it.
 */
#define SCOREBOARD_MODE(field) ((field) >> 8)
#define DPAS_TAKES_TOKEN 1

static bool is_send(const uint32_t *code)
{
	return OPCODE(code) == SEND || OPCODE(code) == SENDC;
}

static bool is_branch(const uint32_t *code)
{
	return OPCODE(code) >= FIRST_BRANCH && OPCODE(code) <= LAST_BRANCH;
}

static bool is_sync(const uint32_t *code, enum sync_function function)
{
	return OPCODE(code) == SYNC && SYNC_FUNCTION(code) == function;
}

static bool waits_for_token(const uint32_t *code)
{
	uint32_t field = SCOREBOARD(code);

	if (is_sync(code, SYNC_ALL_READS) || is_sync(code, SYNC_ALL_WRITES))
		return true;
	if (!SCOREBOARD_MODE(field))
		return (field & 0xc0) == 0x80;
	if (OPCODE(code) == DPAS)
		return SCOREBOARD_MODE(field) != DPAS_TAKES_TOKEN;
	return !is_send(code);
}

static bool waits_for_distance(const uint32_t *code)
{
	uint32_t field = SCOREBOARD(code);

	return SCOREBOARD_MODE(field) || (!(field & 0x80) && (field & 7));
}

static enum model_count stall_reason(const uint32_t *code)
{
	if (waits_for_token(code))
		return MODEL_SBID;
	if (is_send(code))
		return MODEL_SEND;
	if (is_sync(code, SYNC_BARRIER))
		return MODEL_SYNC;
	if (is_branch(code))
		return MODEL_CONTROL;
	return waits_for_distance(code) ? MODEL_DIST : MODEL_ACTIVE;
}

/* Returns how many there are. A target in a register, or at an absolute address, is not known. */
static int branch_targets(const struct instruction *instruction, uint32_t targets[2])
{
	const uint32_t *code = instruction->code;
	int count = 0;

	if (!is_branch(code) || IS_COMPACT(code) || OPCODE(code) == CALLA)
		return 0;
	if (HAS_JIP(code))
		targets[count++] = instruction->offset + code[3];
	if (HAS_UIP(code))
		targets[count++] = instruction->offset + code[2];
	return count;
}

static bool falls_through(const uint32_t *code)
{
	if (is_send(code))
		return !ENDS_THREAD(code);
	if (OPCODE(code) == RET || (OPCODE(code) == JMPI && HAS_JIP(code)))
		return IS_PREDICATED(code);
	return true;
}

struct walk {
	uint64_t space, address;
	struct kernel *kernel;
	size_t capacity;
	uint8_t seen[MAX_KERNEL_BYTES / COMPACT_BYTES / 8];
};

/* Appends the instruction at the offset, unless it is known already or is none. */
static void visit(struct walk *walk, uint32_t offset)
{
	struct instruction instruction = { .offset = offset };
	uint32_t slot = offset / COMPACT_BYTES, i;
	struct kernel *kernel = walk->kernel;

	if (offset >= MAX_KERNEL_BYTES || (walk->seen[slot / 8] & BIT(slot % 8)))
		return;
	walk->seen[slot / 8] |= BIT(slot % 8);
	for (i = 0; i < (IS_COMPACT(instruction.code) ? COMPACT_BYTES : FULL_BYTES); i += 4)
		instruction.code[i / 4] = memory_load(walk->space, walk->address + offset + i);
	if (OPCODE(instruction.code) == ILLEGAL)
		return;
	instruction.reason = stall_reason(instruction.code);

	if (kernel->count == walk->capacity) {
		walk->capacity = 2 * walk->capacity + 64;
		kernel->instructions = reallocarray(kernel->instructions, walk->capacity,
						    sizeof(instruction));
		if (!kernel->instructions)
			err(1, "cannot store a kernel");
	}
	kernel->instructions[kernel->count++] = instruction;
}

static void visit_successors(struct walk *walk, struct instruction from)
{
	uint32_t targets[2];
	int count = branch_targets(&from, targets);

	while (count--)
		visit(walk, targets[count]);
	if (falls_through(from.code))
		visit(walk, from.offset + (IS_COMPACT(from.code) ? COMPACT_BYTES : FULL_BYTES));
}

static int compare_offsets(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* A loop is all that lies between a backward branch and its target. */
static void mark_loops(struct kernel *kernel)
{
	uint32_t loop_start = UINT32_MAX, targets[2];
	struct instruction *instruction;
	size_t i;
	int count;

	for (i = kernel->count; i--;) {
		instruction = &kernel->instructions[i];
		count = branch_targets(instruction, targets);
		while (count-- && OPCODE(instruction->code) != CALL)
			if (targets[count] < loop_start)
				loop_start = targets[count];
		instruction->in_loop = loop_start <= instruction->offset;
	}
}

/* The caller frees the instructions. There are none if nothing is mapped at the start. */
struct kernel kernel_read(uint64_t space, uint64_t instruction_base, uint32_t start)
{
	struct kernel kernel = { .start = start };
	struct walk walk = { space, instruction_base + start, .kernel = &kernel };
	size_t i;

	visit(&walk, 0);
	for (i = 0; i < kernel.count; i++)
		visit_successors(&walk, kernel.instructions[i]);
	if (kernel.count)
		qsort(kernel.instructions, kernel.count, sizeof(*kernel.instructions),
		      compare_offsets);
	mark_loops(&kernel);
	return kernel;
}
