// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "core/error.h"
#include "core/util.h"

/* The recorder compresses while the GPU goes on, so speed comes first. */
#define COMPRESSION_LEVEL 1

#define set_text(field, text) memcpy(field, text, strnlen(text, sizeof(field) - 1))

int encoder_status(const struct encoder *encoder)
{
	if (!encoder->error)
		return 0;
	return gputap_fail(encoder->error, "cannot write the capture: %s",
			   strerror(-encoder->error));
}

static int emit(struct encoder *encoder, const void *data, size_t bytes)
{
	if (!encoder->error)
		encoder->error = encoder->sink(encoder->context, data, bytes);
	return encoder_status(encoder);
}

static int emit_chunk(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		      size_t field_bytes, const void *plain, size_t plain_bytes)
{
	struct chunk_header header = {
		.kind = htole16(kind),
		.flags = htole16(CHUNK_ESSENTIAL),
		.id = encoder->id,
		.sequence = htole64(encoder->sequence),
		.field_bytes = htole32(field_bytes),
		.plain_bytes = htole32(plain_bytes),
	};
	size_t bound = ZSTD_compressBound(plain_bytes), stored = 0;
	char *body;
	int err;

	if (bound > CHUNK_MAX_BYTES)
		return gputap_fail(-E2BIG, "a slice passes %u bytes; use shorter slices",
				   CHUNK_MAX_BYTES);
	err = buffer_reserve(&encoder->chunk, sizeof(header) + field_bytes + bound);
	if (err)
		return err;

	body = (char *)encoder->chunk.data + sizeof(header);
	if (field_bytes)
		memcpy(body, fields, field_bytes);
	if (plain_bytes)
		stored = ZSTD_compressCCtx(encoder->zstd, body + field_bytes, bound, plain,
					   plain_bytes, COMPRESSION_LEVEL);
	if (ZSTD_isError(stored))
		return gputap_fail(-ENOMEM, "cannot compress: %s", ZSTD_getErrorName(stored));

	memcpy(header.sync, CHUNK_SYNC, sizeof(header.sync));
	header.stored_bytes = htole32(stored);
	header.body_checksum = capture_checksum(body, field_bytes + stored, header.id);
	header.checksum = header_checksum(&header);
	memcpy(encoder->chunk.data, &header, sizeof(header));
	encoder->sequence++;
	return emit(encoder, encoder->chunk.data, sizeof(header) + field_bytes + stored);
}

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

	*encoder = (struct encoder){ .sink = sink, .context = context };
	if (!sink)
		return gputap_fail(-EINVAL, "a capture needs a sink to write to");
	if (info->flags & ~GPUTAP_WRITER_RAW)
		return gputap_fail(-EINVAL, "unknown writer flags %#x", info->flags);
	encoder->zstd = ZSTD_createCCtx();
	if (!encoder->zstd)
		return gputap_fail_memory();
	arc4random_buf(&encoder->id, sizeof(encoder->id));

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	header.id = encoder->id;
	header.checksum = header_checksum(&header);
	return emit(encoder, &header, sizeof(header)) ?:
		       emit_chunk(encoder, CHUNK_INFO, &fields, sizeof(fields), NULL, 0);
}

void encoder_free(struct encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	buffer_free(&encoder->rows);
	buffer_free(&encoder->chunk);
}

int encode_stream(struct encoder *encoder, const char *host,
		  const struct gputap_stream_info *stream)
{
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

	memcpy(fields.uuid, stream->uuid, sizeof(fields.uuid));
	set_text(fields.device, stream->device.text);
	set_text(fields.host, host);
	return emit_chunk(encoder, CHUNK_STREAM, &fields, sizeof(fields), NULL, 0);
}

static int emit_slice(struct encoder *encoder, enum chunk_kind kind,
		      const struct gputap_stream_info *stream, const struct gputap_slice *slice,
		      const void *plain, size_t plain_bytes)
{
	struct slice_fields fields = {
		.layout = htole32(stream->layout),
		.columns = htole32(kind == CHUNK_STALL_SUMS ? GPUTAP_STALL_COUNTS : 0),
		.position = htole64(slice->position),
		.records = htole64(slice->records),
		.lost_records = htole64(slice->lost_records),
		.overflows = htole64(slice->overflows),
		.overflow_total = htole64(slice->overflow_total),
		.from_ns = htole64(slice->from_ns),
		.to_ns = htole64(slice->to_ns),
	};

	memcpy(fields.uuid, stream->uuid, sizeof(fields.uuid));
	return emit_chunk(encoder, kind, &fields, sizeof(fields), plain, plain_bytes);
}

static unsigned char *put_varint(unsigned char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

static int append_row(struct buffer *rows, const struct gputap_stall_row *row, uint64_t last_ip)
{
	unsigned char bytes[(1 + GPUTAP_STALL_COUNTS) * VARINT_MAX_BYTES];
	unsigned char *at = put_varint(bytes, row->ip - last_ip);
	unsigned int i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		at = put_varint(at, row->count[i]);
	return buffer_append(rows, bytes, at - bytes);
}

int encode_sums(struct encoder *encoder, const struct gputap_stream_info *stream,
		const struct gputap_slice *slice, struct gputap_sums *sums)
{
	size_t count, i;
	const struct gputap_stall_row *rows = gputap_sums_rows(sums, &count);

	encoder->rows.bytes = 0;
	for (i = 0; i < count; i++) {
		int err = append_row(&encoder->rows, &rows[i], i ? rows[i - 1].ip : 0);

		if (err)
			return err;
	}
	return emit_slice(encoder, CHUNK_STALL_SUMS, stream, slice, encoder->rows.data,
			  encoder->rows.bytes);
}

int encode_records(struct encoder *encoder, const struct gputap_stream_info *stream,
		   const struct gputap_slice *slice, const void *records)
{
	struct gputap_slice piece = *slice;
	uint64_t left = slice->records;

	for (;;) {
		size_t bytes;
		int err;

		piece.records = MIN(left, CHUNK_RAW_RECORDS);
		bytes = piece.records * GPUTAP_STALL_RECORD_BYTES;
		err = emit_slice(encoder, CHUNK_STALL_RECORDS, stream, &piece, records, bytes);
		left -= piece.records;
		if (err || !left)
			return err;

		records = (const char *)records + bytes;
		piece.position += piece.records;
		piece.lost_records = 0;
		piece.overflows = 0;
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
	return emit_chunk(encoder, CHUNK_GAP, &fields, sizeof(fields), NULL, 0);
}

int encode_end(struct encoder *encoder)
{
	return emit_chunk(encoder, CHUNK_END, NULL, 0, NULL, 0);
}
