// SPDX-License-Identifier: MIT
/* Sorts IPs by their digits, the lowest first. That is many times faster than qsort(). */
#include "decode/stall.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1u << DIGIT_BITS)

/* Keeps the order of IPs whose digits at bit @shift are equal. */
static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, unsigned int shift)
{
	size_t places[DIGIT_VALUES] = {}, total = 0, i;

	for (i = 0; i < count; i++)
		places[(from[i] >> shift) % DIGIT_VALUES]++;
	for (i = 0; i < DIGIT_VALUES; i++) {
		total += places[i];
		places[i] = total - places[i];
	}
	for (i = 0; i < count; i++)
		to[places[(from[i] >> shift) % DIGIT_VALUES]++] = from[i];
}

/* Writes @count @ips in order, to @ips or to @spare. Returns which. */
static uint64_t *radix_sort(uint64_t *ips, uint64_t *spare, size_t count)
{
	uint64_t differing = 0;
	size_t i;

	/* A program's code lies close together, so most bits are the same in all IPs. */
	for (i = 1; i < count; i++)
		differing |= ips[i] ^ ips[0];
	while (differing) {
		const unsigned int shift = __builtin_ctzll(differing);
		uint64_t *sorted = spare;

		sort_by_digit(ips, sorted, count, shift);
		spare = ips;
		ips = sorted;
		differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
	}
	return ips;
}

/* Sorts only the IPs that are new, and merges them with the others from the end. */
void stall_table_sort_ips(struct stall_table *table)
{
	size_t old = table->sorted_count, added = table->ip_count - old;
	uint64_t *ips = table->ips, *spare = ips + table->ip_count;

	if (radix_sort(ips + old, spare, added) != spare)
		memcpy(spare, ips + old, added * sizeof(*ips));
	while (added) {
		const size_t last = old + added - 1;

		ips[last] = old && ips[old - 1] > spare[added - 1] ? ips[--old] : spare[--added];
	}
	table->sorted_count = table->ip_count;
}
