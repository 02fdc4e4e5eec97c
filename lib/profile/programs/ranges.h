/* SPDX-License-Identifier: MIT */
/* Sets of half-open ranges, each set a vector of struct range. */
#ifndef GPUTAP_PROFILE_RANGES_H
#define GPUTAP_PROFILE_RANGES_H

#include <stdint.h>

#include "base/vector.h"

struct range {
	uint64_t from;
	uint64_t to;
	uint64_t tag; /* for the caller's own use */
	uint64_t bonus; /* of two choices that cover as much, that with more of this wins */
};

/* Add a range to a set of which only the union matters: it may be joined to the one before. */
int ranges_add(struct vector *set, uint64_t from, uint64_t to);
int ranges_add_all(struct vector *set, const struct vector *more);
/* Reduce a set to its union: ranges in rising order, none of which touches another. */
void ranges_join(struct vector *set);
/* The length of the union. Joins the set. */
uint64_t ranges_union(struct vector *set);
/*
 * Reduce a set of non-empty ranges to those, none overlapping another, that cover the most. They
 * are left in falling order.
 */
int ranges_choose(struct vector *set);
/* In a chosen set, the range that begins at @from, or NULL. */
const struct range *ranges_find(const struct vector *set, uint64_t from);

#endif /* GPUTAP_PROFILE_RANGES_H */
