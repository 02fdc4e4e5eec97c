// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/util.h"
#include "profile/programs/spans.h"

void *spans_previous(const struct vector *spans, size_t *count, uint64_t ns)
{
	while (*count) {
		struct span *span = vector_at(spans, *count - 1);

		if (span->to_ns > ns) {
			--*count;
			return span;
		}
		*count = span->outlasted_by;
	}
	return NULL;
}

void spans_link(struct vector *spans)
{
	struct span *span;
	size_t index = 0;

	vector_for_each(span, spans) {
		size_t count = index++;

		span->outlasted_by = spans_previous(spans, &count, span->to_ns) ? count + 1 : 0;
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return ORDER(a->from_ns, b->from_ns);
}

void spans_sort(struct vector *spans)
{
	vector_sort(spans, compare_starts);
	spans_link(spans);
}

void spans_drop_before(struct vector *spans, uint64_t ns, size_t item_bytes)
{
	const struct span *span;
	size_t kept = 0;

	vector_for_each(span, spans)
		if (span->to_ns > ns)
			memmove(vector_at(spans, kept++), span, item_bytes);
	vector_truncate(spans, kept);
	spans_link(spans);
}
