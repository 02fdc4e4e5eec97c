// SPDX-License-Identifier: MIT
/* The table of stall sums by IP. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "decode/stall.h"

#define FIRST_SLOT_BITS 8
#define SPARSE_SLOT_BITS 14
#define CACHE_LINE_BYTES 64
#define HUGE_PAGE_BYTES (2UL << 20)
#define ROWS_AHEAD 8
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

static void prefetch_slot(const struct stall_table *table, const struct gputap_stall_row *rows,
			  size_t index, size_t count)
{
	if (index + ROWS_AHEAD < count)
		__builtin_prefetch(
			&table->slots[stall_table_bucket(table, rows[index + ROWS_AHEAD].ip)]);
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

/* Slots are accessed at random, so a large table asks for huge pages to avoid TLB misses. */
static struct stall_slot *allocate_slots(unsigned int slot_bits)
{
	const size_t bytes = sizeof(struct stall_slot) << slot_bits;
	void *slots = aligned_alloc(bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES,
				    bytes);

	if (slots && bytes >= HUGE_PAGE_BYTES)
		madvise(slots, bytes, MADV_HUGEPAGE);
	return slots;
}

static int resize(struct stall_table *table, unsigned int slot_bits)
{
	const size_t old_count = table->slots ? slot_count(table) : 0;
	struct stall_slot *old = table->slots, *slots;
	struct gputap_stall_row *rows;
	size_t i;

	rows = reallocarray(table->rows, row_capacity(slot_bits), sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	table->rows = rows;

	slots = allocate_slots(slot_bits);
	if (!slots)
		return -ENOMEM;
	table->slots = slots;
	table->slot_bits = slot_bits;
	mark_all_slots_free(table);
	for (i = 0; i < old_count; i++)
		if (old[i].row != FREE_SLOT)
			*find_slot(table, old[i].ip) = old[i];
	free(old);
	return 0;
}

int stall_table_init(struct stall_table *table, const struct stall_layout *layout, uint64_t seed)
{
	*table = (struct stall_table){ .layout = layout, .seed = seed };
	return resize(table, FIRST_SLOT_BITS);
}

void stall_table_free(struct stall_table *table)
{
	free(table->rows);
	free(table->slots);
}

/* Shrink a table that was mostly empty, or one large use would slow every later clearing. */
void stall_table_clear(struct stall_table *table)
{
	if (table->slot_bits > FIRST_SLOT_BITS && table->ip_count < slot_count(table) / 16)
		table->slot_bits--;
	table->row_count = 0;
	table->ip_count = 0;
	table->near_overflow = false;
	mark_all_slots_free(table);
}

static int compare_ips(const void *left, const void *right)
{
	const struct gputap_stall_row *a = left, *b = right;

	return (a->ip > b->ip) - (a->ip < b->ip);
}

void stall_table_sort(struct stall_table *table)
{
	size_t i;

	for (i = 0; i < slot_count(table); i++)
		if (table->slots[i].row != FREE_SLOT)
			stall_table_spill(table, &table->slots[i]);
	qsort(table->rows, table->row_count, sizeof(*table->rows), compare_ips);
	for (i = 0; i < table->row_count; i++) {
		prefetch_slot(table, table->rows, i, table->row_count);
		find_slot(table, table->rows[i].ip)->row = i;
	}
}

int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot)
{
	*slot = find_slot(table, ip);
	if ((*slot)->row != FREE_SLOT)
		return 0;
	if (table->ip_count == GPUTAP_MAX_IPS)
		return -E2BIG;
	if (table->ip_count == row_capacity(table->slot_bits)) {
		if (resize(table, table->slot_bits + 1))
			return -ENOMEM;
		*slot = find_slot(table, ip);
	}
	**slot = (struct stall_slot){ .ip = ip, .row = NO_ROW };
	table->ip_count++;
	return 0;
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
		prefetch_slot(table, rows, i, count);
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
