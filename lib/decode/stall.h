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
	unsigned int packed_bytes; /* a record's first bytes, which have the IP and all counts */
	bool flags_loss; /* the driver writes a core number and a loss flag into each record */
};

#define STALL_LANE_TOP_BITS 0x8000800080008000ULL

/*
 * One entry of the hash table. To add a record touches only one cache line: its counts are summed
 * in 16-bit fields ("lanes") beside the IP. The lanes are added to the IP's row of 64-bit sums
 * ("spilled") when one of them reaches 2^15, and before the rows are read. An IP has no row until
 * its first spill. A free slot has all bits set, which no record's IP has.
 */
struct stall_slot {
	uint64_t even, odd; /* the lanes of counts 0, 2, 4, 6 and of 1, 3, 5, 7 */
	uint32_t rest; /* the lanes of counts 8 and 9 */
	uint32_t row; /* an index in stall_table.rows */
	uint64_t ip;
};

/* What is sorted in place of a row, which is much larger. */
struct stall_key {
	uint64_t ip;
	size_t slot; /* an index in stall_table.slots */
};

/* Counts overflows. It remembers the last record, so a run of flagged ones can span calls. */
struct stall_loss {
	uint64_t overflows;
	uint32_t last; /* the core number and loss flag of the latest record */
};

/* Sums by IP: an array of rows, and a hash table with linear probing that finds an IP's row. */
struct stall_table {
	struct gputap_stall_row *rows;
	size_t row_count;
	size_t ip_count;
	bool near_overflow; /* a sum has reached 2^63, so a merge must check each addition */
	struct stall_slot *slots;
	const struct stall_layout *layout;
	unsigned int slot_bits; /* there are 2^slot_bits slots */
	uint64_t multiplier; /* of the hash */
	size_t displacement; /* how far all IPs together lie from their buckets, in slots */
	bool crowded; /* they lie too far, so the next IP brings another multiplier */
	struct stall_key *keys; /* room to sort in, which is reserved so that a sort cannot fail */
	struct stall_loss loss; /* that the records flag */
};

/* NULL for an unknown layout. */
const struct stall_layout *stall_layout_get(unsigned int layout);

/* Returns 0 or -ENOMEM. */
int stall_table_init(struct stall_table *table, const struct stall_layout *layout);
void stall_table_free(struct stall_table *table);
void stall_table_clear(struct stall_table *table);
/* Spills all lanes, and sorts the rows by IP. */
void stall_table_sort(struct stall_table *table);
/* These return 0, -ENOMEM or -E2BIG, and the last two also -EOVERFLOW. They set no message. */
int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot);
int stall_table_add_rows(struct stall_table *table, const struct gputap_stall_row *rows,
			 size_t count);
int stall_table_merge(struct stall_table *table, const struct stall_table *from);
/* Sets the message for such an error. Returns @err, which may be 0. */
int stall_table_explain(int err);
void stall_table_spill(struct stall_table *table, struct stall_slot *slot);
/* Adds the lanes of @slot to @count, which is indexed by enum gputap_stall. */
void stall_add_lanes(const struct stall_layout *layout, const struct stall_slot *slot,
		     uint64_t *count);

/* The index where the search for @ip begins. A bucket is two slots that share a cache line. */
static inline size_t stall_table_bucket(const struct stall_table *table, uint64_t ip)
{
	return (ip * table->multiplier) >> (64 - table->slot_bits) & ~1UL;
}

/* Adds @records stall records to @table. Returns 0, -ENOMEM or -E2BIG. */
int stall_sum_records(struct stall_table *table, const void *data, size_t records);
/* Add the records to @count, whatever their IPs. */
void stall_total_records(const struct stall_layout *layout, const void *data, size_t records,
			 uint64_t *count);

/* A job to copy the IP and the counts of @records, which are a small part of each, but no flags. */
struct stall_packing {
	const unsigned char *from;
	unsigned char *to; /* has room for stall_packed_size() */
	size_t records;
	size_t packed_bytes; /* of their layout */
};

size_t stall_packed_size(const struct stall_layout *layout, size_t records);
void stall_pack_records(struct stall_packing packing);
/*
 * As stall_sum_records(), for such a copy. It also does all of @packing, which waits for memory
 * while the sums keep the CPU busy. Both together take little longer than either.
 */
int stall_sum_packed(struct stall_table *table, const void *packed, size_t records,
		     struct stall_packing packing);

/* Count the overflows that the records flag, for a layout that has flags_loss. */
void stall_count_loss(struct stall_loss *loss, const void *data, size_t records);

/* Writes @count @keys in the order of their IPs, to @keys or to @spare. Returns which. */
struct stall_key *stall_sort_keys(struct stall_key *keys, struct stall_key *spare, size_t count);

#endif /* GPUTAP_DECODE_STALL_H */
