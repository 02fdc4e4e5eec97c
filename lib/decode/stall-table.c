// SPDX-License-Identifier: MIT
/* The table of stall sums by IP. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/stall.h"

#define FIRST_SLOT_BITS 8
#define SPARSE_SLOT_BITS 17
/*
 * From this size on, a table has an odd number of bits, and so grows fourfold. Fewer slots are then
 * moved, and the last growth holds 1.25 GiB of old and new slots, not 1.5.
 */
#define LARGE_SLOT_BITS 19
/*
 * 2^64 over the golden ratio. It spreads neighbouring IPs, such as those of a kernel, more evenly
 * than a random hash does: hardly any lies outside its bucket.
 */
#define FIRST_MULTIPLIER 0x9e3779b97f4a7c15ULL
/* How many slots an IP may lie from its bucket. A random hash stays far below both limits. */
#define MAX_DISPLACEMENT 256
#define MAX_MEAN_DISPLACEMENT 4
#define CACHE_LINE_BYTES 64
#define HUGE_PAGE_BYTES (2UL << 20)
#define ROWS_AHEAD 16
#define MERGE_SLOTS 128
/* Values of stall_slot.row: the slot is free, or it is in use and has not been spilled yet. */
#define FREE_SLOT UINT32_MAX
#define NO_ROW (UINT32_MAX - 1)

static size_t slot_count(const struct stall_table *table)
{
	return (size_t)1 << table->slot_bits;
}

/*
 * How many IPs a table holds before it grows: half of its slots. A table that fits the CPU's caches
 * holds only a quarter, since probing beyond the first cache line then costs more than the memory.
 */
static size_t row_capacity(unsigned int slot_bits)
{
	return ((size_t)1 << slot_bits) / (slot_bits <= SPARSE_SLOT_BITS ? 4 : 2);
}

/* The slot that holds @ip, or the free one where it belongs. */
static struct stall_slot *find_slot(const struct stall_table *table, uint64_t ip)
{
	size_t i = stall_table_bucket(table, ip);

	while (table->slots[i].ip != ip && table->slots[i].row != FREE_SLOT)
		i = (i + 1) & (slot_count(table) - 1);
	return &table->slots[i];
}

void stall_add_lanes(const struct stall_layout *layout, const struct stall_slot *slot,
		     uint64_t *count)
{
	const uint8_t *order = layout->order;
	size_t i;

	for (i = 0; i < 4; i++) {
		count[order[2 * i]] += (uint16_t)(slot->even >> 16 * i);
		count[order[2 * i + 1]] += (uint16_t)(slot->odd >> 16 * i);
	}
	count[order[8]] += (uint16_t)slot->rest;
	count[order[9]] += slot->rest >> 16;
}

void stall_table_spill(struct stall_table *table, struct stall_slot *slot)
{
	if (slot->row == NO_ROW) {
		slot->row = table->row_count++;
		table->rows[slot->row] = (struct gputap_stall_row){ .ip = slot->ip };
	}
	if (slot->even | slot->odd | slot->rest)
		stall_add_lanes(table->layout, slot, table->rows[slot->row].count);
	*slot = (struct stall_slot){ .ip = slot->ip, .row = slot->row };
}

static void mark_all_slots_free(struct stall_table *table)
{
	memset(table->slots, 0xff, slot_count(table) * sizeof(*table->slots));
}

/* A large array asks for huge pages, which save page faults and TLB misses. */
static void *allocate(size_t bytes)
{
	const size_t alignment = bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
	void *array = aligned_alloc(alignment, roundup(bytes, alignment));

	if (array && bytes >= HUGE_PAGE_BYTES)
		madvise(array, bytes, MADV_HUGEPAGE);
	return array;
}

/* The room for rows and keys takes no memory until it is used. */
static int reserve_rows(struct stall_table *table, size_t count)
{
	struct gputap_stall_row *rows = allocate(count * sizeof(*rows));
	struct stall_key *keys = allocate(2 * count * sizeof(*keys));

	if (!rows || !keys) {
		free(rows);
		free(keys);
		return -ENOMEM;
	}
	if (table->row_count)
		memcpy(rows, table->rows, table->row_count * sizeof(*rows));
	free(table->rows);
	free(table->keys);
	table->rows = rows;
	table->keys = keys;
	return 0;
}

static void occupy(struct stall_table *table, struct stall_slot *slot, struct stall_slot content)
{
	const size_t distance = (slot - table->slots - stall_table_bucket(table, content.ip)) &
				(slot_count(table) - 1);

	*slot = content;
	table->displacement += distance;
	if (distance > MAX_DISPLACEMENT ||
	    table->displacement > MAX_MEAN_DISPLACEMENT * row_capacity(table->slot_bits))
		table->crowded = true;
}

/* Moves all IPs to new slots. */
static int resize(struct stall_table *table, unsigned int slot_bits)
{
	const size_t old_count = table->slots ? slot_count(table) : 0;
	struct stall_slot *old = table->slots, *slots;
	size_t i;

	if (reserve_rows(table, row_capacity(slot_bits)))
		return -ENOMEM;
	slots = allocate(sizeof(*slots) << slot_bits);
	if (!slots)
		return -ENOMEM;
	table->slots = slots;
	table->slot_bits = slot_bits;
	table->displacement = 0;
	table->crowded = false;
	mark_all_slots_free(table);
	for (i = 0; i < old_count; i++)
		if (old[i].row != FREE_SLOT)
			occupy(table, find_slot(table, old[i].ip), old[i]);
	free(old);
	return 0;
}

/*
 * Takes a random multiplier, and moves the IPs within the slots, since a second set can take 1 GiB.
 * An IP that is yet to move gives way to one that has found its place.
 */
static int change_hash(struct stall_table *table)
{
	unsigned char *placed = calloc(slot_count(table) / 8, 1);
	struct stall_slot *slots = table->slots;
	size_t i;

	if (!placed)
		return -ENOMEM;
	random_bytes(&table->multiplier, sizeof(table->multiplier));
	table->multiplier |= 1;
	table->displacement = 0;
	table->crowded = false;
	for (i = 0; i < slot_count(table); i++) {
		while (slots[i].row != FREE_SLOT && !has_bit(placed, i)) {
			const struct stall_slot moved = slots[i];
			size_t place = stall_table_bucket(table, moved.ip);

			while (has_bit(placed, place))
				place = (place + 1) & (slot_count(table) - 1);
			slots[i] = slots[place];
			occupy(table, &slots[place], moved);
			placed[place / 8] |= 1u << place % 8;
		}
	}
	free(placed);
	return 0;
}

/*
 * Prepares for one more IP. Any fixed hash has IPs that collide, by chance or by design. If too
 * many do, the table takes a random one, which no input can be prepared for.
 */
static int make_room(struct stall_table *table)
{
	const unsigned int bits = table->slot_bits;

	if (table->ip_count == row_capacity(bits))
		return resize(table, bits < LARGE_SLOT_BITS ? bits + 1 : (bits + 1) | 1);
	return change_hash(table);
}

int stall_table_init(struct stall_table *table, const struct stall_layout *layout)
{
	*table = (struct stall_table){ .layout = layout, .multiplier = FIRST_MULTIPLIER };
	if (!resize(table, FIRST_SLOT_BITS))
		return 0;
	stall_table_free(table);
	*table = (struct stall_table){};
	return -ENOMEM;
}

void stall_table_free(struct stall_table *table)
{
	free(table->rows);
	free(table->keys);
	free(table->slots);
}

/* Shrink a table that was mostly empty, or one large use would slow every later clearing. */
void stall_table_clear(struct stall_table *table)
{
	if (table->slot_bits > FIRST_SLOT_BITS && table->ip_count < slot_count(table) / 16)
		table->slot_bits--;
	table->row_count = 0;
	table->ip_count = 0;
	table->multiplier = FIRST_MULTIPLIER;
	table->displacement = 0;
	table->crowded = false;
	table->near_overflow = false;
	table->loss = (struct stall_loss){};
	mark_all_slots_free(table);
}

/* Exchanges the row of @slot with the one at @index. */
static void move_row(struct stall_table *table, struct stall_slot *slot, size_t index)
{
	const struct gputap_stall_row other = table->rows[index];

	table->rows[index] = table->rows[slot->row];
	table->rows[slot->row] = other;
	find_slot(table, other.ip)->row = slot->row;
	slot->row = index;
}

/* Spills in the order of the IPs. So a new row is in its place at once, unless another is there. */
void stall_table_sort(struct stall_table *table)
{
	struct stall_key *keys = table->keys;
	size_t count = 0, i;

	/* This does not branch, since whether a slot is free cannot be predicted. */
	for (i = 0; count < table->ip_count; i++) {
		keys[count] = (struct stall_key){ table->slots[i].ip, i };
		count += table->slots[i].row != FREE_SLOT;
	}
	keys = stall_sort_keys(keys, keys + count, count);
	for (i = 0; i < count; i++) {
		struct stall_slot *slot = &table->slots[keys[i].slot];

		if (i + ROWS_AHEAD < count)
			__builtin_prefetch(&table->slots[keys[i + ROWS_AHEAD].slot]);
		stall_table_spill(table, slot);
		if (slot->row != i)
			move_row(table, slot, i);
	}
}

int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot)
{
	*slot = find_slot(table, ip);
	if ((*slot)->row != FREE_SLOT)
		return 0;
	if (table->ip_count == GPUTAP_MAX_IPS)
		return -E2BIG;
	if (table->ip_count == row_capacity(table->slot_bits) || table->crowded) {
		if (make_room(table))
			return -ENOMEM;
		*slot = find_slot(table, ip);
	}
	occupy(table, *slot, (struct stall_slot){ .ip = ip, .row = NO_ROW });
	table->ip_count++;
	return 0;
}

int stall_table_explain(int err)
{
	switch (err) {
	case 0:
		return 0;
	case -E2BIG:
		return gputap_fail(
			err,
			"more than %u distinct IPs, which no real program has; check that these are stall records, and their layout",
			GPUTAP_MAX_IPS);
	case -EOVERFLOW:
		return gputap_fail(err, "a sum of stall counts passes 64 bits");
	default:
		return gputap_fail_memory();
	}
}

/* Returns false if the counts of @row are too large for lanes, or the layout lacks one of them. */
static bool add_to_lanes(const struct stall_layout *layout, struct stall_slot *slot,
			 const struct gputap_stall_row *row)
{
	const uint64_t *count = row->count;
	const uint8_t *order = layout->order;
	uint64_t bits = 0, even = 0, odd = 0;
	unsigned int i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		bits |= count[i];
	for (; i < GPUTAP_STALL_SLOTS; i++)
		bits |= count[i] ? UINT64_MAX : 0;
	if (bits >> 15 || (layout->counts < GPUTAP_STALL_COUNTS && count[GPUTAP_STALL_TDR]))
		return false;

#pragma GCC unroll 4
	for (i = 0; i < 4; i++) {
		even |= count[order[2UL * i]] << 16 * i;
		odd |= count[order[2UL * i + 1]] << 16 * i;
	}
	slot->even += even;
	slot->odd += odd;
	slot->rest += count[order[8]] | (layout->counts > 9 ? count[order[9]] << 16 : 0);
	return true;
}

static int add_row(struct stall_table *table, const struct gputap_stall_row *row)
{
	struct gputap_stall_row *sum;
	struct stall_slot *slot;
	bool overflows = false;
	uint64_t top = 0;
	unsigned int i;
	int err;

	err = stall_table_get_slot(table, row->ip, &slot);
	if (err)
		return err;
	/* The lanes are in the cache line that the search has just read, and the row is not. */
	if (!table->near_overflow && add_to_lanes(table->layout, slot, row)) {
		if ((slot->even | slot->odd | slot->rest) & STALL_LANE_TOP_BITS)
			stall_table_spill(table, slot);
		return 0;
	}
	stall_table_spill(table, slot);

	sum = &table->rows[slot->row];
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		overflows |= row->count[i] > UINT64_MAX - sum->count[i];
	if (overflows)
		return -EOVERFLOW;
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++) {
		sum->count[i] += row->count[i];
		top |= sum->count[i];
	}
	table->near_overflow |= top >> 63;
	return 0;
}

int stall_table_add_rows(struct stall_table *table, const struct gputap_stall_row *rows,
			 size_t count)
{
	int err = 0;
	size_t i;

	for (i = 0; i < count && !err; i++) {
		/* GCC would drop the call of a function that did nothing but this. */
		if (i + ROWS_AHEAD < count)
			__builtin_prefetch(
				&table->slots[stall_table_bucket(table, rows[i + ROWS_AHEAD].ip)]);
		err = add_row(table, &rows[i]);
	}
	return err;
}

static int merge_slot(struct stall_table *table, const struct stall_table *from,
		      const struct stall_slot *slot)
{
	struct stall_slot *sum;
	int err;

	if (slot->row != NO_ROW || table->near_overflow || table->layout != from->layout) {
		struct gputap_stall_row row = { .ip = slot->ip };

		if (slot->row != NO_ROW)
			row = from->rows[slot->row];
		stall_add_lanes(from->layout, slot, row.count);
		return add_row(table, &row);
	}

	err = stall_table_get_slot(table, slot->ip, &sum);
	if (err)
		return err;
	sum->even += slot->even;
	sum->odd += slot->odd;
	sum->rest += slot->rest;
	if ((sum->even | sum->odd | sum->rest) & STALL_LANE_TOP_BITS)
		stall_table_spill(table, sum);
	return 0;
}

/* Lists the used slots of a block without branching, and prefetches for all before it adds any. */
int stall_table_merge(struct stall_table *table, const struct stall_table *from)
{
	const struct stall_slot *used[MERGE_SLOTS];
	size_t first, count, i;
	int err = 0;

	table->loss.overflows += from->loss.overflows;
	for (first = 0; first < slot_count(from) && !err; first += MERGE_SLOTS) {
		for (count = 0, i = first; i < first + MERGE_SLOTS; i++) {
			used[count] = &from->slots[i];
			count += from->slots[i].row != FREE_SLOT;
		}
		for (i = 0; i < count; i++)
			__builtin_prefetch(&table->slots[stall_table_bucket(table, used[i]->ip)]);
		for (i = 0; i < count && !err; i++)
			err = merge_slot(table, from, used[i]);
	}
	return err;
}
