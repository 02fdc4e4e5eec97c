// SPDX-License-Identifier: MIT
/* The hash table that finds the sums of an IP. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/large-array.h"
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

/* Uses the first 2^@slot_bits slots from now on, and marks them all as free. */
static void reset_slots(struct stall_table *table, unsigned int slot_bits)
{
	table->slot_bits = slot_bits;
	table->hash_shift = 64 - (slot_bits - 1);
	table->displacement = 0;
	table->crowded = false;
	memset(table->slots, 0xff, slot_count(table) * sizeof(*table->slots));
}

/* The room for rows and IPs takes no memory until it is used. */
static int reserve_rows(struct stall_table *table, size_t count)
{
	struct gputap_stall_row *rows = allocate_large_array(count * sizeof(*rows));
	uint64_t *ips = allocate_large_array(2 * count * sizeof(*ips));

	if (!rows || !ips) {
		free(rows);
		free(ips);
		return -ENOMEM;
	}
	if (table->ip_count) {
		memcpy(rows, table->rows, table->row_count * sizeof(*rows));
		memcpy(ips, table->ips, table->ip_count * sizeof(*ips));
	}
	free(table->rows);
	free(table->ips);
	table->rows = rows;
	table->ips = ips;
	return 0;
}

static void occupy(struct stall_table *table, struct stall_slot *slot, struct stall_slot content)
{
	const size_t distance = (slot - stall_table_bucket(table, content.ip)) &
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
	slots = allocate_large_array(sizeof(*slots) << slot_bits);
	if (!slots)
		return -ENOMEM;
	table->slots = slots;
	reset_slots(table, slot_bits);
	for (i = 0; i < old_count; i++)
		if (old[i].row != STALL_FREE_SLOT)
			occupy(table, stall_table_find(table, old[i].ip), old[i]);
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
		while (slots[i].row != STALL_FREE_SLOT && !has_bit(placed, i)) {
			const struct stall_slot moved = slots[i];
			size_t place = stall_table_bucket(table, moved.ip) - slots;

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
	return -ENOMEM;
}

void stall_table_free(struct stall_table *table)
{
	free(table->rows);
	free(table->ips);
	free(table->slots);
	*table = (struct stall_table){};
}

/* Shrink a table that was mostly empty, or one large use would slow every later clearing. */
void stall_table_clear(struct stall_table *table)
{
	const bool shrinks = table->slot_bits > FIRST_SLOT_BITS &&
			     table->ip_count < slot_count(table) / 16;

	reset_slots(table, table->slot_bits - shrinks);
	table->row_count = 0;
	table->ip_count = 0;
	table->sorted_count = 0;
	table->multiplier = FIRST_MULTIPLIER;
	table->near_overflow = false;
	table->has_subtracted = false;
	table->loss = (struct stall_loss){};
}

int stall_table_reserve(struct stall_table *table, size_t ip_count)
{
	unsigned int bits = table->slot_bits;

	while (row_capacity(bits) < ip_count)
		bits++;
	return bits > table->slot_bits ? resize(table, bits) : 0;
}

int stall_table_get_slot(struct stall_table *table, uint64_t ip, struct stall_slot **slot)
{
	*slot = stall_table_find(table, ip);
	if ((*slot)->row != STALL_FREE_SLOT)
		return 0;
	if (table->ip_count == GPUTAP_MAX_IPS)
		return -E2BIG;
	if (table->ip_count == row_capacity(table->slot_bits) || table->crowded) {
		if (make_room(table))
			return -ENOMEM;
		*slot = stall_table_find(table, ip);
	}
	occupy(table, *slot, (struct stall_slot){ .ip = ip, .row = STALL_NO_ROW });
	table->ips[table->ip_count++] = ip;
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
