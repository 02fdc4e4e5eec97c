// SPDX-License-Identifier: MIT
/* Lays out the fields and the payload of each kind of chunk. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "capture/reports.h"
#include "capture/payload/stall-payload.h"
#include "capture/payload/varint.h"
#include "base/error.h"
#include "base/util.h"

#define READINGS_BUFFER_BYTES (128UL << 10)

int encoder_start(struct encoder *encoder, gputap_sink_fn sink, void *context,
		  const struct gputap_capture_info *info)
{
	struct file_header header = { .version = htole32(CAPTURE_VERSION) };
	struct info_fields fields = {
		.flags = htole64(info->flags),
		.slice_ns = htole64(info->slice_ns),
		.monotonic_ns = htole64(info->monotonic_ns),
		.realtime_ns = htole64(info->realtime_ns),
	};
	int err;

	*encoder = (struct encoder){ .sink = sink, .context = context };
	if (!sink)
		return gputap_fail(-EINVAL, "a capture needs a sink to write to");
	if (info->flags & ~(GPUTAP_WRITER_RAW | GPUTAP_WRITER_RAW_OA))
		return gputap_fail(-EINVAL, "unknown writer flags %#x", info->flags);
	encoder->chunk.zstd = ZSTD_createCCtx();
	if (!encoder->chunk.zstd)
		return gputap_fail_memory();
	random_bytes(&encoder->id, sizeof(encoder->id));

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	header.id = encoder->id;
	header.checksum = header_checksum(&header);
	err = encoder_write(encoder, &header, sizeof(header));
	if (err)
		return err;

	memcpy(fields.boot_id, info->boot_id, sizeof(fields.boot_id));
	set_text(fields.release, gputap_version());
	if (info->host)
		set_text(fields.host, info->host);
	return encode_chunk(encoder, CHUNK_INFO, &fields, sizeof(fields), info->command_line,
			    info->command_line ?
				    strnlen(info->command_line, COMMAND_LINE_MAX_BYTES) :
				    0);
}

void encoder_free(struct encoder *encoder)
{
	map_free(&encoder->binaries, NULL);
	open_chunk_free(&encoder->chunk);
	vector_free(&encoder->rows);
	vector_free(&encoder->readings);
	vector_free(&encoder->events);
	vector_free(&encoder->launches);
}

int encode_stream(struct encoder *encoder, const char *host,
		  const struct gputap_stream_info *stream, const char *definitions)
{
	size_t bytes = definitions ? strlen(definitions) : 0;
	struct stream_fields fields = {
		.pci_id = htole32(stream->pci_id),
		.tile = htole32(stream->tile),
		.unit = htole32(stream->unit),
		.layout = htole32(stream->layout),
		.record_bytes = htole32(stream->record_bytes),
		.mode = htole32(stream->mode),
		.period_cycles = htole64(stream->period_cycles),
		.clock_hz = htole64(stream->clock_hz),
	};

	if (bytes > DEFINITIONS_MAX_BYTES)
		return gputap_fail(-E2BIG, "the definitions of a group pass %u bytes",
				   DEFINITIONS_MAX_BYTES);
	memcpy(fields.uuid, stream->uuid, sizeof(fields.uuid));
	memcpy(fields.metric_set, stream->metric_set, sizeof(fields.metric_set));
	set_text(fields.device, stream->device.text);
	set_text(fields.host, host);
	return encode_chunk(encoder, CHUNK_STREAM, &fields, sizeof(fields), definitions, bytes);
}

/* Only OA slices have all of struct slice_fields. */
#define STALL_SLICE_FIELD_BYTES offsetof(struct slice_fields, lost_buffers)

static struct slice_fields fields_of(const struct gputap_stream_info *stream,
				     const struct gputap_slice *slice, uint32_t columns)
{
	struct slice_fields fields = {
		.layout = htole32(stream->layout),
		.columns = htole32(columns),
		.position = htole64(slice->position),
		.records = htole64(slice->records),
		.lost_records = htole64(slice->lost_records),
		.overflows = htole64(slice->overflows),
		.overflow_total = htole64(slice->overflow_total),
		.from_ns = htole64(slice->from_ns),
		.to_ns = htole64(slice->to_ns),
		.lost_buffers = htole64(slice->lost_buffers),
		.lost_buffer_total = htole64(slice->lost_buffer_total),
		.pairs = htole64(slice->pairs),
		.first_report_ns = htole64(slice->first_report_ns),
		.last_report_ns = htole64(slice->last_report_ns),
	};

	memcpy(fields.uuid, stream->uuid, sizeof(fields.uuid));
	return fields;
}

static int encode_slice(struct encoder *encoder, enum chunk_kind kind, uint32_t columns,
			const struct gputap_stream_info *stream, const struct gputap_slice *slice,
			const void *plain, size_t plain_bytes)
{
	const struct slice_fields fields = fields_of(stream, slice, columns);
	const size_t field_bytes = stream->unit == GPUTAP_UNIT_OA ? sizeof(fields) :
								    STALL_SLICE_FIELD_BYTES;

	return encode_chunk(encoder, kind, &fields, field_bytes, plain, plain_bytes);
}

int encode_sums(struct encoder *encoder, const struct gputap_stream_info *stream,
		const struct gputap_slice *slice, const struct gputap_stall_row *rows, size_t count)
{
	const int err = stall_payload_from_rows(&encoder->rows, rows, count);

	if (err)
		return err;
	return encode_slice(encoder, CHUNK_STALL_SUMS, GPUTAP_STALL_COUNTS, stream, slice,
			    vector_items(&encoder->rows), vector_count(&encoder->rows));
}

int encode_table(struct encoder *encoder, const struct gputap_stream_info *stream,
		 const struct gputap_slice *slice, struct stall_table *table)
{
	const struct slice_fields fields = fields_of(stream, slice, GPUTAP_STALL_COUNTS);
	const int err = stall_payload_from_table(&encoder->rows, table);

	if (err)
		return err;
	return encode_chunk_later(encoder, CHUNK_STALL_SUMS, &fields, STALL_SLICE_FIELD_BYTES,
				  &encoder->rows);
}

int encode_deltas(struct encoder *encoder, const struct gputap_stream_info *stream,
		  const struct gputap_slice *slice, const struct gputap_oa_deltas *deltas)
{
	unsigned char bytes[GPUTAP_OA_DELTAS * VARINT_MAX_BYTES], *at = bytes;
	unsigned int i;

	for (i = 0; i < GPUTAP_OA_DELTAS && slice->records; i++)
		at = put_varint(at, deltas->delta[i]);
	return encode_slice(encoder, CHUNK_OA_DELTAS, GPUTAP_OA_DELTAS, stream, slice, bytes,
			    at - bytes);
}

int encode_records(struct encoder *encoder, const struct gputap_stream_info *stream,
		   const struct gputap_slice *slice, const void *records)
{
	uint64_t left = slice->records, leading = leading_reports(slice);
	bool oa = stream->unit == GPUTAP_UNIT_OA;
	struct gputap_slice piece = *slice;

	for (;;) {
		uint64_t stored;
		int err;

		piece.records = MIN(left, CHUNK_RAW_BYTES / stream->record_bytes);
		left -= piece.records;
		stored = leading + piece.records;
		piece.pairs = oa && stored ? stored - 1 : 0;
		piece.last_report_ns = slice->last_report_ns;
		if (oa && left)
			piece.last_report_ns =
				MIN(slice->last_report_ns,
				    piece.first_report_ns +
					    reports_span_ns(stream, records, stored));
		err = encode_slice(encoder, oa ? CHUNK_OA_REPORTS : CHUNK_STALL_RECORDS, 0, stream,
				   &piece, records, stored * stream->record_bytes);
		if (err || !left)
			return err;

		/* Repeat the last OA report in the next chunk, so that its first delta is known. */
		leading = oa;
		records = (const char *)records + (stored - leading) * stream->record_bytes;
		piece.position += piece.records;
		piece.lost_records = 0;
		piece.overflows = 0;
		piece.lost_buffers = 0;
		piece.first_report_ns = piece.last_report_ns;
	}
}

int encode_gap(struct encoder *encoder, const struct gputap_gap *gap)
{
	struct gap_fields fields = {
		.from_ns = htole64(gap->from_ns),
		.to_ns = htole64(gap->to_ns),
	};

	set_text(fields.device, gap->device.text);
	set_text(fields.host, gap->host);
	set_text(fields.cause, gap->cause);
	return encode_chunk(encoder, CHUNK_GAP, &fields, sizeof(fields), NULL, 0);
}

int encode_reading(struct encoder *encoder, const struct gputap_capture_reading *reading)
{
	const struct gputap_counter_info *counter = reading->counter;
	struct reading_entry entry = {
		.from_ns = htole64(reading->from_ns),
		.to_ns = htole64(reading->to_ns),
		.value = htole64(reading->reading.value),
		.base = htole64(reading->reading.base),
		.enabled_ns = htole64(reading->reading.enabled_ns),
		.running_ns = htole64(reading->reading.running_ns),
		.scale = htole64((union gputap_value){ .f64 = counter->scale }.u64),
		.conversion = htole32(counter->conversion),
	};
	int err;

	set_text(entry.device, counter->device.text);
	set_text(entry.unit, counter->unit);
	set_text(entry.name, counter->name);
	err = vector_push(&encoder->readings, &entry);
	if (err || vector_count(&encoder->readings) * sizeof(entry) < READINGS_BUFFER_BYTES)
		return err;
	return encoder_flush_readings(encoder, reading->host);
}

int encoder_flush_readings(struct encoder *encoder, const char *host)
{
	struct readings_fields fields = { .entry_bytes = htole32(sizeof(struct reading_entry)) };
	int err;

	if (!vector_count(&encoder->readings))
		return 0;
	set_text(fields.host, host);
	err = encode_chunk(encoder, CHUNK_READINGS, &fields, sizeof(fields),
			   vector_items(&encoder->readings),
			   vector_count(&encoder->readings) * sizeof(struct reading_entry));
	if (!err)
		vector_truncate(&encoder->readings, 0);
	return err;
}

int encode_binary(struct encoder *encoder, const void *data, size_t bytes, uint8_t id[16])
{
	void *entry;
	int added;

	if (!data || !bytes || bytes > GPUTAP_MAX_BINARY_BYTES)
		return gputap_fail(-E2BIG, "a GPU binary has 1 byte to %d MiB",
				   GPUTAP_MAX_BINARY_BYTES >> 20);
	hash_binary(data, bytes, id);

	added = map_add(&encoder->binaries, id, BINARY_ID_BYTES, 0, &entry);
	if (added <= 0)
		return added;
	return encode_chunk(encoder, CHUNK_BINARY, id, BINARY_ID_BYTES, data, bytes);
}

int encode_end(struct encoder *encoder, const char *damage, uint64_t stop_ns)
{
	struct end_fields fields = { .stop_ns = htole64(stop_ns) };
	const size_t field_bytes = damage || stop_ns ? sizeof(fields) : 0;

	if (damage)
		set_text(fields.damage, damage);
	return encode_chunk(encoder, CHUNK_END, &fields, field_bytes, NULL, 0);
}
