// SPDX-License-Identifier: MIT
/* How kernels, lines and stall reasons are put to the user. */
#include <fnmatch.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/profile.h"
#include "util/text.h"

/* SYCL names a kernel after a type. */
#define TYPE_PREFIX "typeinfo name for "
/* The demangler's time and stack grow faster than a name. */
#define MAX_MANGLED_BYTES 4096

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

const char *shown_name(struct profile_request *request, const char *name)
{
	const char *text;
	char *plain;
	json_t *shown;

	if (request->mangled || strncmp(name, "_Z", 2) != 0)
		return name;
	if (!request->names)
		request->names = xalloc(json_object());
	shown = json_object_get(request->names, name);
	if (shown)
		return json_string_value(shown);

	plain = strlen(name) > MAX_MANGLED_BYTES ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
	text = plain ?: name;
	if (!strncmp(text, TYPE_PREFIX, strlen(TYPE_PREFIX)))
		text += strlen(TYPE_PREFIX);
	shown = xalloc(json_string_nocheck(text));
	free(plain);
	if (json_object_set_new_nocheck(request->names, name, shown))
		xalloc(NULL);
	return json_string_value(shown);
}

size_t shown_frames(const struct profile_request *request, const struct gputap_kernel *kernel,
		    uint64_t offset, struct gputap_frame frames[GPUTAP_MAX_FRAMES])
{
	const size_t count = gputap_kernel_locate(kernel, offset, frames);
	const size_t first = request->innermost ? 0 :
						  gputap_kernel_user_frame(kernel, frames, count);

	if (first == count)
		return count;
	memmove(frames, frames + first, (count - first) * sizeof(*frames));
	return count - first;
}

static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

bool request_wants(struct profile_request *request, const struct gputap_profile_row *row)
{
	return !request->kernel ||
	       (row->kernel && (matches(request->kernel, row->kernel->name) ||
				matches(request->kernel, shown_name(request, row->kernel->name))));
}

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
