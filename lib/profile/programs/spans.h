/* SPDX-License-Identifier: MIT */
/* Finds, among many stretches of time that may overlap, those that touch a given one. */
#ifndef GPUTAP_PROFILE_PROGRAMS_SPANS_H
#define GPUTAP_PROFILE_PROGRAMS_SPANS_H

#include "base/vector.h"

/* The first member of each item of a vector of spans. */
struct span {
	uint64_t from_ns; /* first, for vector_count_below() */
	uint64_t to_ns;
	/*
	 * How many spans there are up to and with the nearest earlier one that ends later. A search
	 * that finds this span too old skips to that one, as all between are too old as well.
	 */
	size_t outlasted_by;
};

/* Links spans that are in order of from_ns. */
void spans_link(struct vector *spans);
/* Sorts and links them. Do one or the other after a change, and before a search. */
void spans_sort(struct vector *spans);
/* Among the first *@count spans, the last that ends after @ns, or NULL. *@count becomes its index. */
void *spans_previous(const struct vector *spans, size_t *count, uint64_t ns);

/* Each item that begins before @to and ends after @from, from the latest to the earliest. */
#define spans_for_each(item, spans, from, to)                     \
	for (size_t item##_count = vector_count_below(spans, to); \
	     ((item) = spans_previous(spans, &item##_count, from));)

/* Removes those that have ended by @ns, and links the rest. Each item has @item_bytes. */
void spans_drop_before(struct vector *spans, uint64_t ns, size_t item_bytes);

#endif /* GPUTAP_PROFILE_PROGRAMS_SPANS_H */
