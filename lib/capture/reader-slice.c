// SPDX-License-Identifier: MIT
/* Decodes the payload of a reader's current slice: raw records, stall sums or OA deltas. */
#include <endian.h>
#include <string.h>

#include "capture/reader.h"
#include "capture/reports.h"
#include "capture/varint.h"
#include "base/error.h"
#include "base/util.h"

/* Fails unless the slice comes from the hardware unit @unit; 0 accepts any. */
static int check_slice(const struct gputap_reader *reader, uint32_t unit)
{
	if (!reader->item.slice)
		return gputap_fail(-EINVAL, "the current item is not a slice");
	if (unit && unit != reader->item.stream->info->unit)
		return gputap_fail(-EINVAL, "the current slice holds %s",
				   unit == GPUTAP_UNIT_OA ? "stall records" : "OA reports");
	return 0;
}

static int load_slice(struct gputap_reader *reader, uint32_t unit)
{
	const int err = check_slice(reader, unit);

	return err ?: reader_load_payload(reader);
}

int gputap_reader_records(struct gputap_reader *reader, const void **data, size_t *bytes)
{
	int err;

	if (!reader || !data || !bytes)
		return gputap_fail_null();
	if (reader->item.slice && !reader->slice.raw)
		return gputap_fail(-ENODATA, "it holds sums, not records");
	err = load_slice(reader, 0);
	if (err)
		return err;
	*bytes = reader->slice.records * reader->item.stream->info->record_bytes;
	*data = (const char *)vector_items(&reader->plain) +
		(vector_count(&reader->plain) - *bytes);
	return 0;
}

/* What get_short_row() looks at: two bytes for each number, in whole words. */
#define SHORT_ROW_BYTES 24
_Static_assert(2 * (1 + GPUTAP_STALL_COUNTS) <= SHORT_ROW_BYTES, "a short row fits");

/* A bit for each byte of a word at @at, which is set if a varint goes on after that byte. */
static uint32_t continuation_bits(const unsigned char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return (le64toh(word) & 0x8080808080808080) * 0x0002040810204081 >> 56;
}

/*
 * As get_row(), if each number takes one byte or two, as most do; else it returns NULL. It finds the
 * ends of all numbers at once, since a branch on each length could not be predicted.
 */
static const unsigned char *get_short_row(const unsigned char *at, struct gputap_stall_row *row)
{
	const uint32_t goes_on = continuation_bits(at) | continuation_bits(at + 8) << 8 |
				 continuation_bits(at + 16) << 16;
	uint32_t ends = ~goes_on, first = 0, i;

	if (goes_on & goes_on >> 1)
		return NULL;
#pragma GCC unroll 16
	for (i = 0; i < 1 + GPUTAP_STALL_COUNTS; i++) {
		const uint32_t last = __builtin_ctz(ends);

		*(i ? &row->count[i - 1] : &row->ip) = (at[first] & 0x7f) |
						       (at[last] << 7 & (first - last));
		first = last + 1;
		ends &= ends - 1;
	}
	return at + first;
}

/* Reads @columns counts, and as the IP its step from the row before. Returns the byte after them, or NULL. */
static const unsigned char *get_row(const unsigned char *at, const unsigned char *end,
				    unsigned int columns, struct gputap_stall_row *row)
{
	const unsigned char *next = NULL;
	unsigned int i;

	if (columns == GPUTAP_STALL_COUNTS && end - at >= SHORT_ROW_BYTES)
		next = get_short_row(at, row);
	if (next)
		return next;
	at = get_varint(at, end, &row->ip);
	for (i = 0; at && i < columns; i++)
		at = get_varint(at, end, &row->count[i]);
	return at;
}

static int add_rows(const struct stored_slice *slice, const struct vector *plain,
		    struct gputap_sums *sums)
{
	const unsigned char *at = vector_items(plain), *end = at + vector_count(plain);
	/* Rows are added in groups, so that the hash table can prefetch their slots. */
	struct gputap_stall_row rows[128] = {};
	uint64_t ip = 0;
	size_t count = 0;
	int err = 0;

	while (at < end && !err) {
		struct gputap_stall_row *row = &rows[count++];

		at = get_row(at, end, slice->columns, row);
		if (!at)
			return chunk_fail_malformed(&slice->chunk,
						    "a row is cut short or out of range");
		row->ip += ip;
		ip = row->ip;
		if (count == ARRAY_SIZE(rows) || at == end) {
			err = gputap_sums_add_rows(sums, rows, count);
			count = 0;
		}
	}
	return err;
}

struct stored_slice reader_stored_slice(const struct gputap_reader *reader)
{
	return (struct stored_slice){ reader->chunk, reader->columns, reader->slice.raw };
}

int stored_slice_sum(const struct stored_slice *slice, ZSTD_DCtx *zstd, struct vector *plain,
		     struct gputap_sums *sums)
{
	const int err = chunk_decompress(&slice->chunk, zstd, plain);

	if (err)
		return err;
	if (slice->raw)
		return gputap_sums_add_records(sums, vector_items(plain), vector_count(plain));
	return add_rows(slice, plain, sums);
}

int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums)
{
	struct stored_slice slice;
	int err;

	if (!reader || !sums)
		return gputap_fail_null();
	err = check_slice(reader, GPUTAP_UNIT_STALL);
	if (err)
		return err;
	slice = reader_stored_slice(reader);
	return stored_slice_sum(&slice, reader->zstd, &reader->plain, sums);
}

int gputap_reader_accumulate(struct gputap_reader *reader, struct gputap_oa_deltas *deltas)
{
	struct gputap_oa_deltas stored = {};
	const unsigned char *at, *end;
	unsigned int i;
	int err;

	if (!reader || !deltas)
		return gputap_fail_null();
	err = load_slice(reader, GPUTAP_UNIT_OA);
	if (err || !reader->slice.records)
		return err;
	if (reader->slice.raw)
		return gputap_oa_accumulate(reader->item.stream->info->layout, NULL,
					    vector_items(&reader->plain),
					    vector_count(&reader->plain), deltas);

	at = vector_items(&reader->plain);
	end = at + vector_count(&reader->plain);
	for (i = 0; at && i < reader->columns; i++)
		at = get_varint(at, end, &stored.delta[i]);
	if (at != end)
		return reader_fail_malformed(reader,
					     "its deltas are too few, too many or out of range");
	stored.pairs = reader->slice.pairs;
	deltas_add(deltas, &stored);
	return 0;
}
