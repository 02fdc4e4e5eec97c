// SPDX-License-Identifier: MIT
/* Sorts IPs by their digits, the lowest first. That is many times faster than qsort(). */
#include "decode/stall.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1u << DIGIT_BITS)

/* Keeps the order of keys whose digits at bit @shift are equal. */
static void sort_by_digit(const struct stall_key *from, struct stall_key *to, size_t count,
			  unsigned int shift)
{
	size_t places[DIGIT_VALUES] = {}, total = 0, i;

	for (i = 0; i < count; i++)
		places[(from[i].ip >> shift) % DIGIT_VALUES]++;
	for (i = 0; i < DIGIT_VALUES; i++) {
		total += places[i];
		places[i] = total - places[i];
	}
	for (i = 0; i < count; i++)
		to[places[(from[i].ip >> shift) % DIGIT_VALUES]++] = from[i];
}

struct stall_key *stall_sort_keys(struct stall_key *keys, struct stall_key *spare, size_t count)
{
	uint64_t differing = 0;
	size_t i;

	/* A program's code lies close together, so most bits are the same in all IPs. */
	for (i = 1; i < count; i++)
		differing |= keys[i].ip ^ keys[0].ip;
	while (differing) {
		const unsigned int shift = __builtin_ctzll(differing);
		struct stall_key *sorted = spare;

		sort_by_digit(keys, sorted, count, shift);
		spare = keys;
		keys = sorted;
		differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
	}
	return keys;
}
