// SPDX-License-Identifier: MIT
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "capture/payload/varint.h"
#include "profile/stalls/packed-rows.h"

#define BLOCK_ROWS 128UL
#define MAX_ROW_BYTES (2 + VARINT_MAX_BYTES + 8 * GPUTAP_STALL_SLOTS)
/* A count is read and written as a whole word, so the data is followed by so many bytes. */
#define SPARE_BYTES sizeof(uint64_t)

_Static_assert(GPUTAP_STALL_SLOTS <= 12, "a row's header has four bits left for the width");

static unsigned char *put_row(unsigned char *at, const struct gputap_stall_row *row,
			      uint64_t last_ip)
{
	unsigned int present = 0, slot, width;
	uint64_t bits = 1;
	uint16_t header;

#pragma GCC unroll 16
	for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++) {
		present |= (unsigned int)!!row->count[slot] << slot;
		bits |= row->count[slot];
	}
	width = 8 - __builtin_clzll(bits) / 8;
	header = width << GPUTAP_STALL_SLOTS | present;
	memcpy(at, &header, sizeof(header));
	at = put_varint(at + sizeof(header), zigzag(row->ip - last_ip));
	for (; present; present &= present - 1, at += width)
		memcpy(at, &(uint64_t){ htole64(row->count[__builtin_ctz(present)]) },
		       sizeof(uint64_t));
	return at;
}

/* The memory has no room to spare, as a large job has very many of these, and most grow only once. */
static int append_block(struct packed_rows *packed, const struct gputap_stall_row *rows,
			size_t count)
{
	unsigned char block[BLOCK_ROWS * MAX_ROW_BYTES + SPARE_BYTES], *at = block, *grown;
	uint64_t last_ip = packed->last_ip;
	size_t i;

	for (i = 0; i < count; i++) {
		packed->needs_sum |= (i || packed->bytes) && rows[i].ip <= last_ip;
		at = put_row(at, &rows[i], last_ip);
		last_ip = rows[i].ip;
	}
	grown = realloc(packed->data, packed->bytes + (at - block) + SPARE_BYTES);
	if (!grown)
		return gputap_fail_memory();
	memcpy(grown + packed->bytes, block, at - block);
	memset(grown + packed->bytes + (at - block), 0, SPARE_BYTES);
	packed->data = grown;
	packed->bytes += at - block;
	packed->count += count;
	packed->last_ip = last_ip;
	if (!packed->needs_sum && packed->count > GPUTAP_MAX_IPS)
		return stall_table_explain(-E2BIG);
	return 0;
}

int packed_rows_append(struct packed_rows *packed, const struct gputap_stall_row *rows,
		       size_t count)
{
	size_t done;
	int err = 0;

	for (done = 0; done < count && !err; done += BLOCK_ROWS)
		err = append_block(packed, rows + done, MIN(count - done, BLOCK_ROWS));
	return err;
}

bool packed_rows_next(const struct packed_rows *packed, struct packed_position *position,
		      struct gputap_stall_row *row)
{
	/* To copy this is faster than the string instruction that GCC takes to clear a row. */
	static const struct gputap_stall_row no_samples;
	unsigned int present, width;
	const unsigned char *at;
	uint64_t step, word;
	uint16_t header;

	if (position->offset == packed->bytes)
		return false;
	at = packed->data + position->offset;
	memcpy(&header, at, sizeof(header));
	present = header & ((1U << GPUTAP_STALL_SLOTS) - 1);
	width = header >> GPUTAP_STALL_SLOTS;
	at = get_varint(at + sizeof(header), packed->data + packed->bytes, &step);
	position->ip += unzigzag(step);
	*row = no_samples;
	row->ip = position->ip;
	for (; present; present &= present - 1, at += width) {
		memcpy(&word, at, sizeof(word));
		row->count[__builtin_ctz(present)] = le64toh(word) & UINT64_MAX >> (64 - 8 * width);
	}
	position->offset = at - packed->data;
	return true;
}

/* Sums the rows from @position on into the rows of @table, until they end or it has too many IPs. */
static int sum_part(const struct packed_rows *packed, struct packed_position *position,
		    struct stall_table *table)
{
	struct gputap_stall_row block[BLOCK_ROWS];
	size_t count;
	int err;

	stall_table_clear(table);
	do {
		count = 0;
		while (count < BLOCK_ROWS && packed_rows_next(packed, position, &block[count]))
			count++;
		err = stall_table_add_rows(table, block, count);
	} while (!err && count == BLOCK_ROWS && table->ip_count + BLOCK_ROWS <= MAX_UNPACKED_IPS);
	if (!err)
		stall_table_sort(table);
	return stall_table_explain(err);
}

/* Appends to @merged the sums of @left and of @count @right rows, which are both in order. */
static int merge(struct packed_rows *merged, const struct packed_rows *left,
		 const struct gputap_stall_row *right, size_t count)
{
	const struct gputap_stall_row *const end = right + count;
	struct gputap_stall_row block[BLOCK_ROWS], *row = block;
	struct packed_position position = {};
	struct gputap_stall_row next;
	bool has_next = packed_rows_next(left, &position, &next);
	unsigned int i;
	int err = 0;

	while (has_next && !err) {
		if (right < end && right->ip < next.ip) {
			*row = *right++;
		} else {
			*row = next;
			has_next = packed_rows_next(left, &position, &next);
		}
		if (right < end && right->ip == row->ip) {
			for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
				row->count[i] += right->count[i];
			right++;
		}
		if (++row == block + BLOCK_ROWS || !has_next) {
			err = packed_rows_append(merged, block, row - block);
			row = block;
		}
	}
	return err ?: packed_rows_append(merged, right, end - right);
}

int packed_rows_sum(struct packed_rows *packed, struct stall_table *scratch)
{
	struct packed_position position = {};
	struct packed_rows sums = {};
	int err = 0;

	while (position.offset < packed->bytes && !err) {
		struct packed_rows earlier = sums;

		sums = (struct packed_rows){};
		err = sum_part(packed, &position, scratch);
		if (!err)
			err = merge(&sums, &earlier, scratch->rows, scratch->row_count);
		packed_rows_free(&earlier);
	}
	packed_rows_free(packed);
	*packed = sums;
	return err;
}

void packed_rows_free(struct packed_rows *packed)
{
	free(packed->data);
	*packed = (struct packed_rows){};
}
