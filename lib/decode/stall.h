/* SPDX-License-Identifier: MIT */
/* Stall records to sums by IP: pure functions on bytes. */
#ifndef GPUTAP_DECODE_STALL_H
#define GPUTAP_DECODE_STALL_H

#include <gputap.h>
#include <stdbool.h>
#include <string.h>

/* Every layout is an IP of @ip_bits, followed by 8-bit counts with nothing between them. */
struct stall_layout {
	const char *name;
	unsigned int ip_bits;
	unsigned int counts;
	uint8_t order[GPUTAP_STALL_COUNTS]; /* the enum gputap_stall of each count */
	unsigned int packed_bytes; /* a record's first bytes, which have the IP and all counts */
	bool flags_loss; /* the driver writes a core number and a loss flag into each record */
};

/* Every lane is below this, except while it is being spilled. So two lanes can be added. */
#define STALL_LANE_LIMIT 0x8000
/* Values of stall_slot.row: the slot is free, or it is in use and has not been spilled yet. */
#define STALL_FREE_SLOT UINT32_MAX
#define STALL_NO_ROW 0x80000000u
/* A bit beside STALL_NO_ROW: the IP is left from before a drain. Any addition clears it. */
#define STALL_IDLE 0x40000000u

/*
 * One entry of the hash table. To add a record touches only one cache line: its counts are summed
 * in 16-bit fields ("lanes") beside the IP. The lanes are added to the IP's row of 64-bit sums
 * ("spilled") when one of them reaches its limit, and before the rows are read. A free slot has
 * all bits set, which no record's IP has.
 */
struct stall_slot {
	union {
		struct {
			uint16_t lanes[GPUTAP_STALL_COUNTS]; /* by enum gputap_stall */
			uint32_t row; /* an index in stall_table.rows */
		};
		struct {
			uint64_t low, middle; /* the same lanes, to handle several at once */
			uint32_t high;
		} words;
	};
	uint64_t ip;
};

/* Counts overflows. It remembers the last record, so a run of flagged ones can span calls. */
struct stall_loss {
	uint64_t overflows;
	uint32_t last; /* the core number and loss flag of the latest record */
};

/* Sums by IP: a hash table with linear probing, and the rows that its slots spill into. */
struct stall_table {
	const struct stall_layout *layout;
	struct stall_slot *slots;
	unsigned int slot_bits; /* there are 2^slot_bits slots */
	unsigned int hash_shift; /* turns a hash into a bucket's number */
	uint64_t multiplier; /* of the hash */
	size_t displacement; /* how far all IPs together lie from their buckets, in slots */
	bool crowded; /* they lie too far, so the next IP brings another multiplier */
	uint64_t *ips; /* of all used slots, and then as much room, so that a sort cannot fail */
	size_t ip_count;
	size_t sorted_count; /* so many of the first IPs are in order */
	struct gputap_stall_row *rows;
	size_t row_count;
	bool near_overflow; /* a sum has reached 2^63, so each addition must be checked */
	bool has_subtracted; /* since the last drain, so an IP may have lost all its records */
	struct stall_loss loss; /* that the records flag */
};

/* NULL for an unknown layout. */
const struct stall_layout *stall_layout_get(unsigned int layout);

/*
 * stall-table.c: the hash table. Functions that return an int here and below give 0, -ENOMEM, or
 * -E2BIG if there are too many IPs. They set no message.
 */

/* @layout may be NULL if the table gets no records. */
int stall_table_init(struct stall_table *table, const struct stall_layout *layout);
/* Leaves @table all zeros, and accepts one that is. */
void stall_table_free(struct stall_table *table);
void stall_table_clear(struct stall_table *table);
/* Grows @table at once to hold @ip_count IPs. */
int stall_table_reserve(struct stall_table *table, size_t ip_count);
/* Finds the slot of @ip, or adds an empty one. That can move all other slots. */
int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot);
/* Sets the message for an error of a table. Returns @err, which may be 0. */
int stall_table_explain(int err);

/* The two slots where the search for @ip begins. They share a cache line. */
static inline struct stall_slot *stall_table_bucket(const struct stall_table *table, uint64_t ip)
{
	return &table->slots[2 * (ip * table->multiplier >> table->hash_shift)];
}

/* The slot that holds @ip, or the free one where it belongs. */
static inline struct stall_slot *stall_table_find(const struct stall_table *table, uint64_t ip)
{
	struct stall_slot *slot = stall_table_bucket(table, ip);

	/* This does not branch, since which of the two has the IP cannot be predicted. */
	slot += (slot->ip != ip) & (slot->row != STALL_FREE_SLOT);
	while (slot->ip != ip && slot->row != STALL_FREE_SLOT)
		if (++slot == table->slots + ((size_t)1 << table->slot_bits))
			slot = table->slots;
	return slot;
}

/*
 * stall-rows.c: sums that go into a table, and come out of it. An addition also fails with
 * -EOVERFLOW if a sum would pass 64 bits.
 */

/* Whether any lane of @slot has at least @value, which is a power of two. */
static inline bool stall_lanes_reach(const struct stall_slot *slot, uint16_t value)
{
	const uint64_t high_bits = (uint16_t)-value * 0x0001000100010001ULL;

	return (slot->words.low | slot->words.middle | slot->words.high) & high_bits;
}

/* Sets @sums to all that @slot has. @rows are those of its table, and are read only if it has a row. */
void stall_slot_sums(const struct stall_slot *slot, const struct gputap_stall_row *rows,
		     struct gputap_stall_row *sums);
void stall_table_spill(struct stall_table *table, struct stall_slot *slot);
/* After a subtraction has made lanes negative, refills them from the slot's row. */
void stall_table_borrow(struct stall_table *table, struct stall_slot *slot);

int stall_table_add_rows(struct stall_table *table, const struct gputap_stall_row *rows,
			 size_t count);
int stall_table_merge(struct stall_table *table, const struct stall_table *from);
/* Gives each IP a row with its whole sums, and sorts the rows by IP. */
void stall_table_sort(struct stall_table *table);

/* Takes 1 to STALL_BLOCK_SLOTS @slots. @rows is as for stall_slot_sums(). Returns 0 to go on. */
typedef int (*stall_take_fn)(void *context, const struct stall_slot *slots, size_t count,
			     const struct gputap_stall_row *rows);
#define STALL_BLOCK_SLOTS 128
/* A stall_take_fn that adds the slots, which are not its own, to @table. It does set a message. */
int stall_table_take(void *table, const struct stall_slot *slots, size_t count,
		     const struct gputap_stall_row *rows);

/*
 * Hands all sums to @take, in the order of their IPs, and empties the table. After a subtraction it
 * leaves out those that are 0. The table keeps its IPs as idle ones while many of them recur, so
 * they need not be entered and sorted again. From then on it can be read only by further drains.
 * Returns the error of @take, after which the table can only be freed.
 */
int stall_table_drain(struct stall_table *table, stall_take_fn take, void *context);

/* stall-sort.c. Puts all of stall_table.ips in order. */
void stall_table_sort_ips(struct stall_table *table);

/*
 * stall-sum.c: records. To pack a record is to copy its first stall_layout.packed_bytes, which
 * leaves out the loss flag.
 */

/*
 * Adds @records stall records to @table. Unless @packed is NULL, it also packs them there, exactly
 * as they were added, even if @data is overwritten meanwhile.
 */
int stall_sum_records(struct stall_table *table, const void *data, size_t records, void *packed);
int stall_sum_packed(struct stall_table *table, const void *packed, size_t records);
/* The records must have been added to @table. */
void stall_subtract_packed(struct stall_table *table, const void *packed, size_t records);
/* Adds the records to @count, whatever their IPs. */
void stall_total_records(const struct stall_layout *layout, const void *data, size_t records,
			 uint64_t *count);
/* Counts the overflows that the records flag, for a layout that has flags_loss. */
void stall_count_loss(struct stall_loss *loss, const void *data, size_t records);

#endif /* GPUTAP_DECODE_STALL_H */
