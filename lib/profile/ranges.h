/* SPDX-License-Identifier: MIT */
/* Sets of half-open ranges, each set a buffer of struct range. */
#ifndef GPUTAP_PROFILE_RANGES_H
#define GPUTAP_PROFILE_RANGES_H

#include <stdint.h>

#include "base/buffer.h"

struct range {
	uint64_t from;
	uint64_t to;
	uint64_t tag; /* the caller's */
	uint64_t merit; /* decides between choices that cover as much */
};

/* Add a range to a set of which only the union matters: it may be joined to the one before. */
int ranges_add(struct buffer *set, uint64_t from, uint64_t to);
/* The length of the union. Reorders the set. */
uint64_t ranges_union(struct buffer *set);
/*
 * Reduce a set of non-empty ranges to those, none overlapping another, that cover the most. They
 * are left in falling order.
 */
int ranges_choose(struct buffer *set);
/* In a chosen set, the range that begins at @from, or NULL. */
const struct range *ranges_find(const struct buffer *set, uint64_t from);

#endif /* GPUTAP_PROFILE_RANGES_H */
