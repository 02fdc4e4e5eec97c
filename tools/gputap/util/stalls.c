// SPDX-License-Identifier: MIT
/* The meaning of each stall reason, and which of them leads. */
#include <stdio.h>

#include "util/alloc.h"
#include "util/stalls.h"
#include "util/text.h"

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
			"waits for a load or slow math; prefetch, or improve locality",
		[GPUTAP_STALL_SYNC] = "waits at a barrier; balance the work, or use fewer barriers",
		[GPUTAP_STALL_INST_FETCH] = "waits for its code; unroll and inline less",
	};

	return advice[stall];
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

void print_advice(uint32_t stalls)
{
	if (stalls)
		putchar('\n');
	for (; stalls; stalls &= stalls - 1) {
		char *label = xasprintf("%-10s  ", gputap_stall_name(__builtin_ctz(stalls)));

		print_wrapped(stdout, label, stall_advice(__builtin_ctz(stalls)));
		free(label);
	}
}
