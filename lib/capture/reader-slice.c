// SPDX-License-Identifier: MIT
/* Decodes the payload of a reader's current slice: raw records, stall sums or OA deltas. */
#include "capture/reader.h"
#include "capture/reports.h"
#include "capture/varint.h"
#include "base/error.h"
#include "base/util.h"

/* Fails unless the slice comes from the hardware unit @unit; 0 accepts any. */
static int load_slice(struct gputap_reader *reader, uint32_t unit)
{
	if (!reader->item.slice)
		return gputap_fail(-EINVAL, "the current item is not a slice");
	if (unit && unit != reader->item.stream->info->unit)
		return gputap_fail(-EINVAL, "the current slice holds %s",
				   unit == GPUTAP_UNIT_OA ? "stall records" : "OA reports");
	return reader_load_payload(reader);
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

static int add_rows(struct gputap_reader *reader, struct gputap_sums *sums)
{
	const unsigned char *at = vector_items(&reader->plain),
			    *end = at + vector_count(&reader->plain);
	/* Rows are added in groups, so that the hash table can prefetch their slots. */
	struct gputap_stall_row rows[128], row = {};
	size_t count = 0;
	int err = 0;

	while (at < end && !err) {
		uint64_t ip_delta;
		unsigned int i;

		at = get_varint(at, end, &ip_delta);
		for (i = 0; at && i < reader->columns; i++)
			at = get_varint(at, end, &row.count[i]);
		if (!at)
			return reader_fail_malformed(reader, "a row is cut short or out of range");
		row.ip += ip_delta;
		rows[count++] = row;
		if (count == ARRAY_SIZE(rows) || at == end) {
			err = gputap_sums_add_rows(sums, rows, count);
			count = 0;
		}
	}
	return err;
}

int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums)
{
	int err;

	if (!reader || !sums)
		return gputap_fail_null();
	err = load_slice(reader, GPUTAP_UNIT_STALL);
	if (err)
		return err;
	if (reader->slice.raw)
		return gputap_sums_add_records(sums, vector_items(&reader->plain),
					       vector_count(&reader->plain));
	return add_rows(reader, sums);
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
