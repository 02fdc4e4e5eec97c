/* SPDX-License-Identifier: MIT */
/* Stall records to sums by IP: pure functions on bytes. */
#ifndef GPUTAP_DECODE_STALL_H
#define GPUTAP_DECODE_STALL_H

#include <gputap.h>
#include <stdbool.h>

/* Every layout is an IP of @ip_bits, followed by 8-bit counts with nothing between them. */
struct stall_layout {
	const char *name;
	unsigned int ip_bits;
	unsigned int counts;
	uint8_t order[GPUTAP_STALL_COUNTS]; /* the enum gputap_stall of each count */
	bool flags_loss; /* the driver writes a core number and a loss flag into each record */
};

#define STALL_LANE_TOP_BITS 0x8000800080008000ULL

/*
 * Counts add up in 16-bit lanes beside their IP, so that a record touches one cache line. The lanes
 * go to a row when one is half full, and before the rows are read; until then an IP has no row. A
 * free slot is all ones, which is no record's IP.
 */
struct stall_slot {
	uint64_t even, odd; /* of the first eight counts */
	uint32_t rest;
	uint32_t row;
	uint64_t ip;
};

/* The rows lie densely in order of arrival, and an open hash table finds them. */
struct stall_table {
	struct gputap_stall_row *rows;
	size_t row_count;
	size_t ip_count;
	bool huge; /* a row has a count from 2^63, so that even lanes could overflow it */
	struct stall_slot *slots;
	const struct stall_layout *layout;
	unsigned int slot_bits;
	uint64_t seed;
};

/* Carries a run of flagged records from one call to the next. */
struct stall_loss {
	uint64_t overflows;
	uint32_t last;
};

/* NULL for an unknown layout. */
const struct stall_layout *stall_layout_get(unsigned int layout);

/* With a @seed that the input cannot know, no choice of IPs makes the table slow. */
int stall_table_init(struct stall_table *table, const struct stall_layout *layout, uint64_t seed);
void stall_table_free(struct stall_table *table);
void stall_table_clear(struct stall_table *table);
void stall_table_sort(struct stall_table *table);
/* These give 0, -ENOMEM or -E2BIG; adding rows also -EOVERFLOW. */
int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot);
int stall_table_add_rows(struct stall_table *table, const struct gputap_stall_row *rows,
			 size_t count);
int stall_table_merge(struct stall_table *table, const struct stall_table *from);
void stall_table_spill(struct stall_table *table, struct stall_slot *slot);
/* @count goes by enum gputap_stall. */
void stall_add_lanes(const struct stall_layout *layout, const struct stall_slot *slot,
		     uint64_t *count);

/* The first of the two slots, in one cache line, where the search for @ip begins. */
static inline size_t stall_table_home(const struct stall_table *table, uint64_t ip)
{
	uint64_t hash = (ip ^ table->seed) * 0x9e3779b97f4a7c15ULL;

	return ((hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL) >> (64 - table->slot_bits) & ~1UL;
}

/* Gives 0, -ENOMEM or -E2BIG. */
int stall_sum_records(struct stall_table *table, const void *data, size_t records);
/* Add the records to @count, whatever their IPs. */
void stall_total_records(const struct stall_layout *layout, const void *data, size_t records,
			 uint64_t *count);

/* Count the overflows that the records flag, for a layout that has flags_loss. */
void stall_count_loss(struct stall_loss *loss, const void *data, size_t records);

#endif /* GPUTAP_DECODE_STALL_H */
