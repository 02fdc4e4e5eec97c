// SPDX-License-Identifier: MIT
/* Sums of stall records by IP. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "decode/stall.h"

#define FIRST_SLOT_BITS 8
#define SPARSE_SLOT_BITS 14
/* Far enough ahead to hide a miss to memory. */
#define PREFETCH_BYTES (32UL * GPUTAP_STALL_RECORD_BYTES)
#define SLOTS_AHEAD 8UL
#define LANE_LOW_BYTES 0x00ff00ff00ff00ffULL
#define LANE_TOP_BITS 0x8000800080008000ULL

static size_t slot_count(const struct stall_table *table)
{
	return (size_t)1 << table->slot_bits;
}

/* Half of the slots stay free, and more while the caches hold them: a second probe is slow. */
static size_t row_room(unsigned int slot_bits)
{
	return ((size_t)1 << slot_bits) / (slot_bits <= SPARSE_SLOT_BITS ? 4 : 2);
}

static inline size_t home_slot(const struct stall_table *table, uint64_t ip)
{
	uint64_t hash = (ip ^ table->seed) * 0x9e3779b97f4a7c15ULL;

	return ((hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL) >> (64 - table->slot_bits);
}

/* The slot that holds @ip, or the free one where it belongs. */
static inline struct stall_slot *find_slot(const struct stall_table *table, uint64_t ip)
{
	size_t i = home_slot(table, ip);

	while (table->slots[i].ip != ip && table->slots[i].row)
		i = (i + 1) & (slot_count(table) - 1);
	return &table->slots[i];
}

static void index_rows(struct stall_table *table)
{
	size_t i;

	memset(table->slots, 0, slot_count(table) * sizeof(*table->slots));
	for (i = 0; i < table->row_count; i++)
		*find_slot(table, table->rows[i].ip) = (struct stall_slot){ .ip = table->rows[i].ip,
									    .row = i + 1 };
}

static int resize(struct stall_table *table, unsigned int slot_bits)
{
	struct gputap_stall_row *rows;
	struct stall_slot *slots;
	uint32_t *pending;

	rows = reallocarray(table->rows, row_room(slot_bits), sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	table->rows = rows;

	pending = reallocarray(table->pending, row_room(slot_bits) + 1, sizeof(*pending));
	if (!pending)
		return -ENOMEM;
	table->pending = pending;

	slots = aligned_alloc(sizeof(*slots), sizeof(*slots) << slot_bits);
	if (!slots)
		return -ENOMEM;
	free(table->slots);
	table->slots = slots;
	table->slot_bits = slot_bits;
	index_rows(table);
	return 0;
}

int stall_table_init(struct stall_table *table, uint64_t seed)
{
	*table = (struct stall_table){ .seed = seed };
	return resize(table, FIRST_SLOT_BITS);
}

void stall_table_free(struct stall_table *table)
{
	free(table->rows);
	free(table->slots);
	free(table->pending);
}

/* Shrink a table that was mostly empty, or one large use would slow every later clearing. */
void stall_table_clear(struct stall_table *table)
{
	if (table->slot_bits > FIRST_SLOT_BITS && table->row_count < slot_count(table) / 16)
		table->slot_bits--;
	table->row_count = 0;
	index_rows(table);
}

static int compare_ips(const void *left, const void *right)
{
	const struct gputap_stall_row *a = left, *b = right;

	return (a->ip > b->ip) - (a->ip < b->ip);
}

void stall_table_sort(struct stall_table *table)
{
	qsort(table->rows, table->row_count, sizeof(*table->rows), compare_ips);
	index_rows(table);
}

static int append_row(struct stall_table *table, uint64_t ip)
{
	if (table->row_count == GPUTAP_MAX_IPS)
		return -E2BIG;
	if (table->row_count == row_room(table->slot_bits) && resize(table, table->slot_bits + 1))
		return -ENOMEM;

	table->rows[table->row_count++] = (struct gputap_stall_row){ .ip = ip };
	*find_slot(table, ip) = (struct stall_slot){ .ip = ip, .row = table->row_count };
	return 0;
}

static inline int get_row(struct stall_table *table, uint64_t ip, struct gputap_stall_row **row)
{
	uint64_t number = find_slot(table, ip)->row;

	if (!number) {
		int err = append_row(table, ip);

		if (err)
			return err;
		number = table->row_count;
	}
	*row = &table->rows[number - 1];
	return 0;
}

static inline uint64_t load_le64(const unsigned char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

static void empty_lanes(struct stall_table *table, const struct stall_layout *layout,
			size_t pending)
{
	while (pending--) {
		struct stall_slot *slot = &table->slots[table->pending[pending]];
		uint64_t *count = table->rows[slot->row - 1].count;
		size_t i;

		for (i = 0; i < 4; i++) {
			count[layout->order[2 * i]] += (uint16_t)(slot->even >> 16 * i);
			count[layout->order[2 * i + 1]] += (uint16_t)(slot->odd >> 16 * i);
		}
		count[layout->order[8]] += (uint16_t)slot->rest;
		count[layout->order[9]] += slot->rest >> 16;
		*slot = (struct stall_slot){ .ip = slot->ip, .row = slot->row };
	}
}

/* The bytes may change under us, since they can lie in the ring: a field is used once. */
int stall_table_add_records(struct stall_table *table, const struct stall_layout *layout,
			    const void *data, size_t records)
{
	const uint64_t ip_mask = (1ULL << layout->ip_bits) - 1;
	/* Counts that the layout lacks become zeros. */
	const uint64_t high_mask = (1ULL << 8 * (layout->counts - 4)) - 1;
	const unsigned int skip = layout->ip_bits / 8, shift = layout->ip_bits % 8;
	const unsigned char *record = data;
	size_t pending = 0;

	for (; records; records--, record += GPUTAP_STALL_RECORD_BYTES) {
		const uint64_t ip = load_le64(record) & ip_mask;
		/* Up to seven counts fit in a word, whatever the shift. */
		const uint64_t high = (load_le64(record + skip + 4) >> shift) & high_mask;
		const uint64_t low = (uint32_t)(load_le64(record + skip) >> shift) | high << 32;
		struct stall_slot *slot = find_slot(table, ip);

		__builtin_prefetch(record + PREFETCH_BYTES);
		if (records > SLOTS_AHEAD) {
			const uint64_t next =
				load_le64(record + SLOTS_AHEAD * GPUTAP_STALL_RECORD_BYTES);

			__builtin_prefetch(&table->slots[home_slot(table, next & ip_mask)]);
		}
		if (!slot->row) {
			int err;

			/* A new row can move the slots. */
			empty_lanes(table, layout, pending);
			pending = 0;
			err = append_row(table, ip);
			if (err)
				return err;
			slot = find_slot(table, ip);
		}

		table->pending[pending] = slot - table->slots;
		pending += ((slot->even | slot->odd | slot->rest) == 0) & ((low | high) != 0);
		slot->even += low & LANE_LOW_BYTES;
		slot->odd += (low >> 8) & LANE_LOW_BYTES;
		slot->rest += (uint8_t)(high >> 32) | (uint32_t)(high >> 40) << 16;
		if ((slot->even | slot->odd | slot->rest) & LANE_TOP_BITS) {
			empty_lanes(table, layout, pending);
			pending = 0;
		}
	}
	empty_lanes(table, layout, pending);
	return 0;
}

int stall_table_add_row(struct stall_table *table, const struct gputap_stall_row *row)
{
	struct gputap_stall_row *sum;
	unsigned int i;
	int err;

	err = get_row(table, row->ip, &sum);
	if (err)
		return err;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		if (row->count[i] > UINT64_MAX - sum->count[i])
			return -EOVERFLOW;
	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		sum->count[i] += row->count[i];
	return 0;
}
