// SPDX-License-Identifier: MIT
/* Decodes the payload of a reader's current slice: raw records, stall sums or OA deltas. */
#include "capture/reader.h"
#include "capture/reports.h"
#include "capture/payload/stall-payload.h"
#include "capture/payload/varint.h"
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

/* Hands the rows of a slice of sums to @take. */
static int read_rows(const struct stored_slice *slice, const struct vector *plain,
		     stall_take_fn take, void *context)
{
	struct stall_payload_cursor cursor = { .at = vector_items(plain),
					       .columns = slice->columns };
	struct stall_block block;
	int err = 0;

	if (!vector_count(plain))
		return 0;
	cursor.end = cursor.at + vector_count(plain);
	while (cursor.at < cursor.end && !err) {
		if (!stall_payload_read(&cursor, &block))
			return chunk_fail_malformed(&slice->chunk,
						    "a row is cut short or out of range");
		err = take(context, block.slots, block.count, block.rows);
	}
	return err;
}

/* The table inside a struct gputap_sums is private to libgputap, which takes only whole rows. */
static int add_to_sums(void *sums, const struct stall_slot *slots, size_t count,
		       const struct gputap_stall_row *rows)
{
	struct gputap_stall_row whole[STALL_BLOCK_SLOTS];
	size_t i;

	for (i = 0; i < count; i++)
		stall_slot_sums(&slots[i], rows, &whole[i]);
	return gputap_sums_add_rows(sums, whole, count);
}

struct stored_slice reader_stored_slice(const struct gputap_reader *reader)
{
	return (struct stored_slice){ reader->chunk, reader->columns, reader->slice.raw };
}

int stored_slice_read(const struct stored_slice *slice, ZSTD_DCtx *zstd, struct vector *plain,
		      stall_take_fn take, void *context)
{
	const int err = chunk_decompress(&slice->chunk, zstd, plain);

	return err ?: read_rows(slice, plain, take, context);
}

int stored_slice_sum(const struct stored_slice *slice, ZSTD_DCtx *zstd, struct vector *plain,
		     struct stall_table *table)
{
	int err;

	if (!slice->raw)
		return stored_slice_read(slice, zstd, plain, stall_table_take, table);
	err = chunk_decompress(&slice->chunk, zstd, plain);
	if (err)
		return err;
	return stall_table_explain(
		stall_sum_records(table, vector_items(plain),
				  vector_count(plain) / GPUTAP_STALL_RECORD_BYTES, NULL));
}

int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums)
{
	struct stored_slice slice;
	int err;

	if (!reader || !sums)
		return gputap_fail_null();
	err = load_slice(reader, GPUTAP_UNIT_STALL);
	if (err)
		return err;
	if (reader->slice.raw)
		return gputap_sums_add_records(sums, vector_items(&reader->plain),
					       vector_count(&reader->plain));
	slice = reader_stored_slice(reader);
	return read_rows(&slice, &reader->plain, add_to_sums, sums);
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
