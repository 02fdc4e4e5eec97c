// SPDX-License-Identifier: MIT
/* Sums of stall records by IP. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "decode/stall.h"

#define FIRST_SLOT_BITS 8
/* Far enough ahead to hide a miss to memory. */
#define PREFETCH_BYTES (16UL * GPUTAP_STALL_RECORD_BYTES)

static size_t slot_count(const struct stall_table *table)
{
	return (size_t)1 << table->slot_bits;
}

/* At most half of the slots are taken, which keeps probes short. */
static size_t row_room(unsigned int slot_bits)
{
	return (size_t)1 << (slot_bits - 1);
}

/* The slot that holds @ip, or the free one where it belongs. */
static inline struct stall_slot *find_slot(const struct stall_table *table, uint64_t ip)
{
	uint64_t hash = (ip ^ table->seed) * 0x9e3779b97f4a7c15ULL;
	size_t i = ((hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL) >> (64 - table->slot_bits);

	while (table->slots[i].ip != ip && table->slots[i].row)
		i = (i + 1) & (slot_count(table) - 1);
	return &table->slots[i];
}

static void index_rows(struct stall_table *table)
{
	size_t i;

	memset(table->slots, 0, slot_count(table) * sizeof(*table->slots));
	for (i = 0; i < table->row_count; i++)
		*find_slot(table, table->rows[i].ip) = (struct stall_slot){ table->rows[i].ip,
									    i + 1 };
}

static int resize(struct stall_table *table, unsigned int slot_bits)
{
	struct gputap_stall_row *rows;
	struct stall_slot *slots;

	rows = reallocarray(table->rows, row_room(slot_bits), sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	table->rows = rows;

	slots = reallocarray(table->slots, (size_t)1 << slot_bits, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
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
	*find_slot(table, ip) = (struct stall_slot){ ip, table->row_count };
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

/* The bytes may change under us, since they can lie in the ring: no field is read twice. */
int stall_table_add_records(struct stall_table *table, const struct stall_layout *layout,
			    const void *data, size_t records)
{
	const struct stall_layout local = *layout;
	const uint64_t ip_mask = (1ULL << local.ip_bits) - 1;
	const unsigned int skip = local.ip_bits / 8, shift = local.ip_bits % 8;
	const unsigned char *record = data;

	for (; records; records--, record += GPUTAP_STALL_RECORD_BYTES) {
		/* Five counts fit in a word, whatever the shift. */
		uint64_t low = load_le64(record + skip) >> shift;
		uint64_t high = load_le64(record + skip + 5) >> shift;
		struct gputap_stall_row *row;
		unsigned int i;
		int err;

		__builtin_prefetch(record + PREFETCH_BYTES);
		err = get_row(table, load_le64(record) & ip_mask, &row);
		if (err)
			return err;

		/* Counts that the layout lacks become zeros, so that the loop has a fixed length. */
		high &= (1ULL << 8 * (local.counts - 5)) - 1;
#pragma GCC unroll 5
		for (i = 0; i < 5; i++) {
			row->count[local.order[i]] += (uint8_t)(low >> 8 * i);
			row->count[local.order[i + 5]] += (uint8_t)(high >> 8 * i);
		}
	}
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
