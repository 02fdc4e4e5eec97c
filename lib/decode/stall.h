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

/*
 * Within one call, counts add up in 16-bit lanes beside the IP, so that a record costs one cache
 * line and three additions. The lanes go to the row when one is half full, and when the call ends.
 */
struct stall_slot {
	uint64_t ip;
	uint64_t even, odd; /* of the first eight counts */
	uint32_t rest;
	uint32_t row; /* its index plus 1; 0 in a free slot */
};

/* The rows lie densely in order of arrival, and an open hash table finds them. */
struct stall_table {
	struct gputap_stall_row *rows;
	size_t row_count;
	struct stall_slot *slots;
	uint32_t *pending; /* the slots whose lanes hold counts */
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
int stall_table_init(struct stall_table *table, uint64_t seed);
void stall_table_free(struct stall_table *table);
void stall_table_clear(struct stall_table *table);
void stall_table_sort(struct stall_table *table);
/* These give 0, -ENOMEM or -E2BIG; adding a row also -EOVERFLOW. */
int stall_table_add_records(struct stall_table *table, const struct stall_layout *layout,
			    const void *data, size_t records);
int stall_table_add_row(struct stall_table *table, const struct gputap_stall_row *row);

/* Count the overflows that the records flag, for a layout that has flags_loss. */
void stall_count_loss(struct stall_loss *loss, const void *data, size_t records);

#endif /* GPUTAP_DECODE_STALL_H */
