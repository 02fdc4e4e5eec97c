// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

#define COUNT_BITS 8

/* Active, tdr, other, control, pipe, send, dist, sbid, sync and inst_fetch. */
const struct oracle oracle_pvc = {
	"pvc", GPUTAP_LAYOUT_PVC, 29, { 29, 0, 37, 45, 53, 61, 69, 77, 85, 93 }
};

const struct oracle oracle_xe2 = {
	"xe2", GPUTAP_LAYOUT_XE2, 29, { 101, 29, 37, 45, 53, 61, 69, 77, 85, 93 }
};

const struct oracle oracle_xe3p = {
	"xe3p", GPUTAP_LAYOUT_XE3P, 61, { 133, 61, 69, 77, 85, 93, 101, 109, 117, 125 }
};

static uint64_t get_bits(const unsigned char *record, unsigned int first, unsigned int width)
{
	uint64_t value = 0;
	unsigned int bit;

	for (bit = first + width; bit-- > first;)
		value = value << 1 | (record[bit / 8] >> bit % 8 & 1);
	return value;
}

void put_bits(unsigned char *record, unsigned int first, unsigned int width, uint64_t value)
{
	unsigned int bit;

	for (bit = first; bit < first + width; bit++, value >>= 1)
		record[bit / 8] = (record[bit / 8] & ~(1u << bit % 8)) | (value & 1) << bit % 8;
}

void oracle_encode(const struct oracle *oracle, const struct gputap_stall_row *row,
		   unsigned char *record)
{
	unsigned int i;

	put_bits(record, 0, oracle->ip_bits, row->ip);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		if (oracle->first_bit[i])
			put_bits(record, oracle->first_bit[i], COUNT_BITS, row->count[i]);
}

size_t oracle_sum(const struct oracle *oracle, const unsigned char *data, size_t records,
		  struct gputap_stall_row *rows)
{
	size_t count = 0, at, i;

	for (; records--; data += RECORD) {
		uint64_t ip = get_bits(data, 0, oracle->ip_bits);

		for (at = 0; at < count && rows[at].ip < ip;)
			at++;
		if (at == count || rows[at].ip != ip) {
			memmove(&rows[at + 1], &rows[at], (count++ - at) * sizeof(*rows));
			rows[at] = (struct gputap_stall_row){ .ip = ip };
		}
		for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
			if (oracle->first_bit[i])
				rows[at].count[i] += get_bits(data, oracle->first_bit[i],
							      COUNT_BITS);
	}
	return count;
}

size_t oracle_values(const struct oracle *oracle, const struct gputap_stall_row *rows, size_t count,
		     union gputap_value *values)
{
	static const enum gputap_stall order[GPUTAP_STALL_COUNTS] = {
		GPUTAP_STALL_ACTIVE, GPUTAP_STALL_TDR,	GPUTAP_STALL_CONTROL,
		GPUTAP_STALL_PIPE,   GPUTAP_STALL_SEND, GPUTAP_STALL_DIST,
		GPUTAP_STALL_SBID,   GPUTAP_STALL_SYNC, GPUTAP_STALL_INST_FETCH,
		GPUTAP_STALL_OTHER,
	};
	size_t total = 0, i;

	for (; count--; rows++) {
		values[total++].u64 = rows->ip;
		for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
			if (oracle->first_bit[order[i]])
				values[total++].u64 = rows->count[order[i]];
	}
	return total;
}

bool sums_equal(struct gputap_sums *sums, const struct gputap_stall_row *rows, size_t count)
{
	size_t found;
	const struct gputap_stall_row *own = gputap_sums_rows(sums, &found);

	return found == count && (!count || !memcmp(own, rows, count * sizeof(*rows)));
}

bool calculates(const struct oracle *oracle, const void *data, size_t records,
		const struct gputap_stall_row *rows, size_t count)
{
	/* With room for a row too many. */
	size_t room = (count + 1) * MAX_WIDTH, found = room, expected;
	union gputap_value *values = calloc(2 * room, sizeof(*values));
	struct gputap_group *group;
	bool equal;

	if (!values)
		abort();
	expected = oracle_values(oracle, rows, count, values + room);
	equal = !gputap_group_from_layout(oracle->layout, &group) &&
		!gputap_group_calculate(group, NULL, data, records * RECORD, &found, values) &&
		found == expected && !memcmp(values, values + room, room * sizeof(*values));
	free(values);
	return equal;
}
