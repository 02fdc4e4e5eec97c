// SPDX-License-Identifier: MIT
/* The meaning of each stall reason, and which of them leads. */
#include <stdio.h>

#include "util/alloc.h"
#include "util/stalls.h"
#include "util/text.h"

/* Those of the longest names. */
#define STALL_WIDTH 10
#define CAUSE_WIDTH 14

const char *stall_advice(enum gputap_stall stall)
{
	static const char *const advice[GPUTAP_STALL_COUNTS] = {
		[GPUTAP_STALL_ACTIVE] = "executes; only less work makes this smaller",
		[GPUTAP_STALL_TDR] = "waits for an earlier pixel thread; cut overdraw",
		[GPUTAP_STALL_OTHER] = "waits for a flag or the like; part a compare from its use",
		[GPUTAP_STALL_CONTROL] = "waits for a branch; unroll, or select without branching",
		[GPUTAP_STALL_PIPE] = "waits for a busy pipe; use cheaper math or narrower types",
		[GPUTAP_STALL_SEND] = "waits to issue a memory message; make fewer, wider accesses",
		[GPUTAP_STALL_DIST] = "waits for a recent result; interleave independent work",
		[GPUTAP_STALL_SBID] =
			"waits for a load, a store or dpas; with iga64, '--by cause' tells which",
		[GPUTAP_STALL_SYNC] = "waits at a barrier; balance the work, or use fewer barriers",
		[GPUTAP_STALL_INST_FETCH] = "waits for its code; unroll and inline less",
	};

	return advice[stall];
}

const char *cause_advice(enum gputap_cause cause)
{
	static const char *const advice[] = {
		[GPUTAP_CAUSE_LOAD] = "waits for a load; prefetch, or improve locality",
		[GPUTAP_CAUSE_DEPENDENT_LOAD] =
			"waits for a load whose address is loaded too; load the address earlier, or avoid the indirection",
		[GPUTAP_CAUSE_STORE] =
			"waits for an earlier store; store less often, and to adjacent addresses",
		[GPUTAP_CAUSE_ATOMIC] =
			"waits for an atomic; combine values within the sub-group or work-group first",
		[GPUTAP_CAUSE_LOCAL_MEMORY] =
			"waits for local memory; avoid bank conflicts, or keep values in registers",
		[GPUTAP_CAUSE_SCRATCH] =
			("waits for spilled registers, a private array or the stack; " SPILL_ADVICE),
		[GPUTAP_CAUSE_ARGUMENTS] =
			"waits for the arguments of a new thread; give each work-item more work",
		[GPUTAP_CAUSE_FENCE] = "waits for a memory fence; use fewer, or a smaller scope",
		[GPUTAP_CAUSE_MESSAGE] =
			"waits for a message to another unit; 'gputap annotate' shows which",
		[GPUTAP_CAUSE_MATH] =
			"waits for slow math; use cheaper functions or narrower types",
		[GPUTAP_CAUSE_DPAS] =
			"waits for a matrix multiplication; interleave independent accumulators",
		[GPUTAP_CAUSE_SEVERAL] =
			"waits for one of several kinds of instruction; '--by cause' lists them",
	};

	return cause ? advice[cause] : stall_advice(GPUTAP_STALL_SBID);
}

enum gputap_stall leading_stall(const uint64_t *counts)
{
	unsigned int leader = GPUTAP_STALL_ACTIVE + 1, i;

	for (i = leader; i < GPUTAP_STALL_COUNTS; i++)
		if (counts[i] > counts[leader])
			leader = i;
	return counts[GPUTAP_STALL_ACTIVE] > counts[leader] ? GPUTAP_STALL_ACTIVE : leader;
}

double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

struct quantity format_share(uint64_t part, uint64_t whole)
{
	struct quantity text = { "under 0.1%" };

	if (percent(part, whole) >= 0.05)
		snprintf(text.text, sizeof(text.text), "%.1f%%", percent(part, whole));
	return text;
}

void advice_add(struct advice *advice, enum gputap_stall stall, enum gputap_cause cause)
{
	if (stall == GPUTAP_STALL_SBID && cause)
		advice->causes |= 1u << cause;
	else
		advice->stalls |= 1u << stall;
}

static void print_one(const struct advice *advice, const char *name, const char *text)
{
	char *label = xasprintf("%-*s  ", advice->causes ? CAUSE_WIDTH : STALL_WIDTH, name);

	print_wrapped(stdout, label, text);
	free(label);
}

void advice_print(const struct advice *advice)
{
	uint32_t left;

	if (advice->stalls || advice->causes)
		putchar('\n');
	for (left = advice->causes; left; left &= left - 1)
		print_one(advice, gputap_cause_name(__builtin_ctz(left)),
			  cause_advice(__builtin_ctz(left)));
	for (left = advice->stalls; left; left &= left - 1)
		print_one(advice, gputap_stall_name(__builtin_ctz(left)),
			  stall_advice(__builtin_ctz(left)));
}
