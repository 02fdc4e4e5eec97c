// SPDX-License-Identifier: MIT
/* Adds sums to a table, and takes them out of it. */
#include <errno.h>

#include "base/util.h"
#include "decode/stall.h"

/* How many IPs ahead to prefetch a slot, to hide the cache miss. */
#define IPS_AHEAD 32
/* A drained table forgets its IPs if fewer than one in so many were in use. */
#define MAX_IDLE_FACTOR 4
/* It also forgets more than this many, which would count against the limit of its next use. */
#define MAX_KEPT_IPS (128UL << 10)

/* @sums may be the slot's own row. */
void stall_slot_sums(const struct stall_slot *slot, const struct gputap_stall_row *rows,
		     struct gputap_stall_row *sums)
{
	static const struct gputap_stall_row no_samples;
	const struct gputap_stall_row *row = slot->row == STALL_NO_ROW ? &no_samples :
									 &rows[slot->row];
	size_t i;

	sums->ip = slot->ip;
#pragma GCC unroll 16
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		sums->count[i] = row->count[i] + slot->lanes[i];
	for (; i < GPUTAP_STALL_SLOTS; i++)
		sums->count[i] = row->count[i];
}

void stall_table_spill(struct stall_table *table, struct stall_slot *slot)
{
	const size_t row = slot->row == STALL_NO_ROW ? table->row_count++ : slot->row;

	stall_slot_sums(slot, table->rows, &table->rows[row]);
	memset(slot->lanes, 0, sizeof(slot->lanes));
	slot->row = row;
}

static uint64_t row_bits(const struct gputap_stall_row *row)
{
	uint64_t bits = 0;
	size_t i;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		bits |= row->count[i];
	return bits;
}

void stall_table_borrow(struct stall_table *table, struct stall_slot *slot)
{
	uint64_t *count = table->rows[slot->row].count;
	size_t i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		count[i] += (int16_t)slot->lanes[i];
		slot->lanes[i] = MIN(count[i], STALL_LANE_LIMIT - 1);
		count[i] -= slot->lanes[i];
	}
}

/*
 * Adding
 */

/* Gives the *@slot that is about to get sums of @ip. */
static inline int get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot)
{
	*slot = stall_table_find(table, ip);
	if ((*slot)->row == STALL_FREE_SLOT)
		return stall_table_get_slot(table, ip, slot);
	(*slot)->row &= ~STALL_IDLE;
	return 0;
}

static int add_to_row(struct stall_table *table, const struct gputap_stall_row *row)
{
	struct gputap_stall_row *sum;
	struct stall_slot *slot;
	bool overflows = false;
	size_t i;
	int err;

	err = get_slot(table, row->ip, &slot);
	if (err)
		return err;
	stall_table_spill(table, slot);

	sum = &table->rows[slot->row];
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		overflows |= row->count[i] > UINT64_MAX - sum->count[i];
	if (overflows)
		return -EOVERFLOW;
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		sum->count[i] += row->count[i];
	table->near_overflow |= row_bits(sum) >> 63;
	return 0;
}

/* This is the faster way, as the lanes are in the cache line that the search reads. */
static inline int add_to_lanes(struct stall_table *table, const struct stall_slot *from)
{
	struct stall_slot *slot;
	int err;

	err = get_slot(table, from->ip, &slot);
	if (err)
		return err;
	slot->words.low += from->words.low;
	slot->words.middle += from->words.middle;
	slot->words.high += from->words.high;
	if (stall_lanes_reach(slot, STALL_LANE_LIMIT))
		stall_table_spill(table, slot);
	return 0;
}

static int add_row(struct stall_table *table, const struct gputap_stall_row *row)
{
	struct stall_slot small = { .ip = row->ip };
	size_t i;

	if (table->near_overflow || row_bits(row) >= STALL_LANE_LIMIT)
		return add_to_row(table, row);
	for (i = GPUTAP_STALL_COUNTS; i < GPUTAP_STALL_SLOTS; i++)
		if (row->count[i])
			return add_to_row(table, row);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		small.lanes[i] = row->count[i];
	return add_to_lanes(table, &small);
}

int stall_table_add_rows(struct stall_table *table, const struct gputap_stall_row *rows,
			 size_t count)
{
	int err = 0;
	size_t i;

	for (i = 0; i < count && !err; i++) {
		if (i + IPS_AHEAD < count)
			__builtin_prefetch(stall_table_bucket(table, rows[i + IPS_AHEAD].ip));
		err = add_row(table, &rows[i]);
	}
	return err;
}

static int add_slots(struct stall_table *table, const struct stall_slot *slots, size_t count,
		     const struct gputap_stall_row *rows)
{
	struct gputap_stall_row row;
	int err = 0;
	size_t i;

	for (i = 0; i < MIN(count, IPS_AHEAD); i++)
		__builtin_prefetch(stall_table_bucket(table, slots[i].ip));
	for (i = 0; i < count && !err; i++) {
		if (i + IPS_AHEAD < count)
			__builtin_prefetch(stall_table_bucket(table, slots[i + IPS_AHEAD].ip));
		if (slots[i].row == STALL_NO_ROW && !table->near_overflow) {
			err = add_to_lanes(table, &slots[i]);
		} else {
			stall_slot_sums(&slots[i], rows, &row);
			err = add_to_row(table, &row);
		}
	}
	return err;
}

int stall_table_take(void *table, const struct stall_slot *slots, size_t count,
		     const struct gputap_stall_row *rows)
{
	return stall_table_explain(add_slots(table, slots, count, rows));
}

/*
 * Reading
 */

/* The slot of IP number @index, for a caller that goes through all of them. */
static inline struct stall_slot *slot_at(const struct stall_table *table, size_t index)
{
	if (index + IPS_AHEAD < table->ip_count)
		__builtin_prefetch(stall_table_bucket(table, table->ips[index + IPS_AHEAD]));
	return stall_table_find(table, table->ips[index]);
}

int stall_table_merge(struct stall_table *table, const struct stall_table *from)
{
	struct stall_slot block[STALL_BLOCK_SLOTS];
	size_t next = 0, count;
	int err = 0;

	table->loss.overflows += from->loss.overflows;
	while (next < from->ip_count && !err) {
		for (count = 0; count < ARRAY_SIZE(block) && next < from->ip_count; count++)
			block[count] = *slot_at(from, next++);
		err = add_slots(table, block, count, from->rows);
	}
	return err;
}

/* Exchanges the row of @slot with the one at @index. */
static void move_row(struct stall_table *table, struct stall_slot *slot, size_t index)
{
	const struct gputap_stall_row other = table->rows[index];

	table->rows[index] = table->rows[slot->row];
	table->rows[slot->row] = other;
	stall_table_find(table, other.ip)->row = slot->row;
	slot->row = index;
}

/* Spills in the order of the IPs. So a new row is in its place at once, unless another is there. */
void stall_table_sort(struct stall_table *table)
{
	size_t i;

	stall_table_sort_ips(table);
	for (i = 0; i < table->ip_count; i++) {
		struct stall_slot *slot = slot_at(table, i);

		stall_table_spill(table, slot);
		if (slot->row != i)
			move_row(table, slot, i);
	}
}

/* Whether a drain hands @slot on. This also prefetches its row, which the taker will read. */
static inline bool is_taken(const struct stall_table *table, const struct stall_slot *slot)
{
	const struct gputap_stall_row *row = NULL;

	if (!(slot->row & STALL_NO_ROW)) {
		row = &table->rows[slot->row];
		__builtin_prefetch(&row->count[0]);
		__builtin_prefetch(&row->count[GPUTAP_STALL_SLOTS / 2]);
		__builtin_prefetch(&row->count[GPUTAP_STALL_SLOTS - 1]);
	}
	if (table->has_subtracted)
		return stall_lanes_reach(slot, 1) || (row && row_bits(row));
	return !(slot->row & STALL_IDLE);
}

int stall_table_drain(struct stall_table *table, stall_take_fn take, void *context)
{
	struct stall_slot block[STALL_BLOCK_SLOTS];
	size_t next = 0, taken = 0, count;
	struct stall_table copy; /* which the compiler can keep in registers */
	int err = 0;

	stall_table_sort_ips(table);
	copy = *table;
	while (next < copy.ip_count && !err) {
		for (count = 0; count < ARRAY_SIZE(block) && next < copy.ip_count; next++) {
			struct stall_slot *slot = slot_at(&copy, next);

			block[count] = *slot;
			count += is_taken(&copy, slot);
			memset(slot->lanes, 0, sizeof(slot->lanes));
			slot->row = STALL_NO_ROW | STALL_IDLE;
		}
		if (count)
			err = take(context, block, count, table->rows);
		taken += count;
	}
	table->row_count = 0;
	table->near_overflow = false;
	table->has_subtracted = false;
	if (taken < table->ip_count / MAX_IDLE_FACTOR || table->ip_count > MAX_KEPT_IPS)
		stall_table_clear(table);
	return err;
}
