// SPDX-License-Identifier: MIT
/*
 * Most rows are short: each of their numbers is a short varint. Runs of such rows go between the
 * payload and the lanes of slots in bulk. Any other row is handled one number at a time.
 */
#include "base/util.h"
#include "capture/payload/stall-payload.h"
#include "capture/payload/varint.h"

#define ROW_NUMBERS (1UL + GPUTAP_STALL_COUNTS)

/*
 * Writing
 */

struct payload_writer {
	struct vector *payload;
	uint64_t ip; /* of the row before */
};

/* Makes room for @count more rows, which begin at *@at. */
static int begin_rows(struct vector *payload, size_t count, unsigned char **at)
{
	const size_t used = vector_count(payload);
	const int err = vector_resize(payload, used + count * ROW_NUMBERS * VARINT_MAX_BYTES, 1);

	*at = vector_at(payload, used);
	return err;
}

static void end_rows(struct vector *payload, const unsigned char *at)
{
	vector_truncate(payload, at - (const unsigned char *)vector_items(payload));
}

static inline unsigned char *put_row(unsigned char *at, const struct gputap_stall_row *row,
				     uint64_t last_ip)
{
	unsigned int i;

	at = put_varint(at, row->ip - last_ip);
#pragma GCC unroll 16
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		at = put_varint(at, row->count[i]);
	return at;
}

int stall_payload_from_rows(struct vector *payload, const struct gputap_stall_row *rows,
			    size_t count)
{
	unsigned char *at;
	size_t i;

	vector_truncate(payload, 0);
	for (i = 0; i < count; i++) {
		const int err = begin_rows(payload, 1, &at);

		if (err)
			return err;
		end_rows(payload, put_row(at, &rows[i], i ? rows[i - 1].ip : 0));
	}
	return 0;
}

static bool is_short(const struct stall_slot *slot, uint64_t last_ip)
{
	return slot->row == STALL_NO_ROW && slot->ip - last_ip < SHORT_VARINT_LIMIT &&
	       !stall_lanes_reach(slot, SHORT_VARINT_LIMIT);
}

static int append_slots(void *context, const struct stall_slot *slots, size_t count,
			const struct gputap_stall_row *rows)
{
	const struct stall_slot *slot = slots, *const end = slots + count;
	uint16_t numbers[STALL_BLOCK_SLOTS * ROW_NUMBERS], *number;
	struct payload_writer *writer = context;
	struct gputap_stall_row row;
	uint64_t ip = writer->ip;
	unsigned char *at;
	int err;

	err = begin_rows(writer->payload, count, &at);
	if (err)
		return err;
	while (slot < end) {
		for (number = numbers; slot < end && is_short(slot, ip); number += ROW_NUMBERS) {
			number[0] = slot->ip - ip;
			memcpy(&number[1], slot->lanes, sizeof(slot->lanes));
			ip = slot++->ip;
		}
		at = put_short_varints(at, numbers, number - numbers);
		for (; slot < end && !is_short(slot, ip); ip = slot++->ip) {
			stall_slot_sums(slot, rows, &row);
			at = put_row(at, &row, ip);
		}
	}
	end_rows(writer->payload, at);
	writer->ip = ip;
	return 0;
}

int stall_payload_from_table(struct vector *payload, struct stall_table *table)
{
	struct payload_writer writer = { .payload = payload };

	vector_truncate(payload, 0);
	return stall_table_drain(table, append_slots, &writer);
}

/*
 * Reading
 */

/* Adds to @block for as long as the rows are short. */
static void get_short_rows(struct stall_payload_cursor *cursor, struct stall_block *block)
{
	uint16_t numbers[STALL_BLOCK_SLOTS * ROW_NUMBERS];
	const unsigned char *const begin = cursor->at;
	struct stall_slot *slot = &block->slots[block->count];
	uint64_t ip = cursor->ip;
	size_t count, i;

	count = get_short_varints(&cursor->at, cursor->end, numbers,
				  (STALL_BLOCK_SLOTS - block->count) * ROW_NUMBERS);
	for (; count % ROW_NUMBERS; count--)
		cursor->at = previous_varint(begin, cursor->at);
	for (i = 0; i < count; i += ROW_NUMBERS, slot++) {
		ip += numbers[i];
		memcpy(slot->lanes, &numbers[i + 1], sizeof(slot->lanes));
		slot->row = STALL_NO_ROW;
		slot->ip = ip;
	}
	block->count += count / ROW_NUMBERS;
	cursor->ip = ip;
}

/* Adds one row of any size to @block. Returns false if it is malformed. */
static bool get_row(struct stall_payload_cursor *cursor, struct stall_block *block)
{
	struct gputap_stall_row *row = &block->rows[block->count];
	const unsigned char *at;
	uint64_t step;
	unsigned int i;

	at = get_varint(cursor->at, cursor->end, &step);
	for (i = 0; at && i < cursor->columns; i++)
		at = get_varint(at, cursor->end, &row->count[i]);
	if (!at)
		return false;
	for (; i < GPUTAP_STALL_SLOTS; i++)
		row->count[i] = 0;
	cursor->at = at;
	cursor->ip += step;
	row->ip = cursor->ip;
	block->slots[block->count] = (struct stall_slot){ .row = block->count, .ip = row->ip };
	block->count++;
	return true;
}

static bool can_add_row(const struct stall_payload_cursor *cursor, const struct stall_block *block)
{
	return cursor->at < cursor->end && block->count < STALL_BLOCK_SLOTS;
}

bool stall_payload_read(struct stall_payload_cursor *cursor, struct stall_block *block)
{
	block->count = 0;
	while (can_add_row(cursor, block)) {
		if (cursor->columns == GPUTAP_STALL_COUNTS)
			get_short_rows(cursor, block);
		if (can_add_row(cursor, block) && !get_row(cursor, block))
			return false;
	}
	return true;
}
