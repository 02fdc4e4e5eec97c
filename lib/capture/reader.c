// SPDX-License-Identifier: MIT
/* Turns the chunks of one capture into items. */
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/scanner.h"
#include "capture/streams.h"
#include "core/error.h"
#include "core/util.h"

#define terminate(text) ((text)[sizeof(text) - 1] = '\0')

struct gputap_reader {
	struct scanner scanner;
	ZSTD_DCtx *zstd;
	void *streams;
	struct buffer plain;
	/* The current item, and what it points to. */
	struct chunk chunk;
	struct gputap_item item;
	struct gputap_capture_info info;
	struct gputap_slice slice;
	uint32_t columns;
	struct gputap_gap gap;
	struct gap_fields gap_fields;
};

int gputap_reader_open(const char *path, struct gputap_reader **reader)
{
	struct gputap_reader *made;
	int fd, err;

	if (!path || !reader)
		return gputap_fail_null();
	fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) :
				      fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return gputap_fail(-errno, "cannot open: %m");
	made = calloc(1, sizeof(*made));
	if (!made) {
		close(fd);
		return gputap_fail_memory();
	}

	err = scanner_start(&made->scanner, fd);
	made->zstd = ZSTD_createDCtx();
	if (!err && !made->zstd)
		err = gputap_fail_memory();
	if (err) {
		gputap_reader_close(made);
		return err;
	}
	*reader = made;
	return 0;
}

void gputap_reader_close(struct gputap_reader *reader)
{
	if (!reader)
		return;
	close(reader->scanner.fd);
	scanner_free(&reader->scanner);
	ZSTD_freeDCtx(reader->zstd);
	tdestroy(reader->streams, free);
	buffer_free(&reader->plain);
	free(reader);
}

const char *gputap_reader_damage(const struct gputap_reader *reader)
{
	return reader->scanner.problems ? reader->scanner.damage : NULL;
}

static int fail_malformed(const struct gputap_reader *reader, const char *why)
{
	return gputap_fail(
		-EBADMSG,
		"the chunk at byte %" PRIu64
		" has the right checksums, but %s; the program that wrote it is at fault",
		reader->chunk.offset, why);
}

static int fail_newer(const char *what, unsigned int number)
{
	return gputap_fail(-EPROTONOSUPPORT,
			   "it needs %s %u, which this gputap does not know; use a newer gputap",
			   what, number);
}

/* Fields only ever grow at their end: those that a writer lacked are zero, and newer ones pass. */
static void get_fields(const struct gputap_reader *reader, void *fields, size_t bytes)
{
	memset(fields, 0, bytes);
	memcpy(fields, reader->chunk.fields, MIN(bytes, reader->chunk.field_bytes));
}

static int read_info(struct gputap_reader *reader)
{
	struct info_fields fields;

	get_fields(reader, &fields, sizeof(fields));
	reader->info = (struct gputap_capture_info){
		.size = sizeof(reader->info),
		.slice_ns = le64toh(fields.slice_ns),
		.monotonic_ns = le64toh(fields.monotonic_ns),
		.realtime_ns = le64toh(fields.realtime_ns),
		.flags = le64toh(fields.flags),
	};
	reader->item.info = &reader->info;
	return GPUTAP_ITEM_INFO;
}

/* @host is NULL if @info is only what a slice tells of its stream. */
static int set_stream(struct gputap_reader *reader, const struct gputap_stream_info *info,
		      const char *host)
{
	struct gputap_capture_stream stream = {
		.size = sizeof(stream),
		.host = host ?: "",
		.info = info,
		.described = !!host,
	};
	struct known_stream *known;
	int result;

	if (!gputap_layout_name(info->layout))
		return fail_newer("stall layout", info->layout);
	result = streams_learn(&reader->streams, &stream, sizeof(*known), &known);
	if (result < 0)
		return result;
	reader->item.stream = &known->public;
	return 0;
}

static int read_stream(struct gputap_reader *reader)
{
	struct gputap_stream_info info = { .size = sizeof(info) };
	struct stream_fields fields;

	get_fields(reader, &fields, sizeof(fields));
	terminate(fields.device);
	terminate(fields.host);
	memcpy(info.uuid, fields.uuid, sizeof(info.uuid));
	memcpy(info.device.text, fields.device, sizeof(info.device.text));
	info.pci_id = le32toh(fields.pci_id);
	info.tile = le32toh(fields.tile);
	info.unit = le32toh(fields.unit);
	info.layout = le32toh(fields.layout);
	info.record_bytes = le32toh(fields.record_bytes);
	info.mode = le32toh(fields.mode);
	info.period_cycles = le64toh(fields.period_cycles);
	info.clock_hz = le64toh(fields.clock_hz);

	if (info.unit != GPUTAP_UNIT_STALL)
		return reader->chunk.flags & CHUNK_ESSENTIAL ? fail_newer("unit", info.unit) : 0;
	if (info.record_bytes != GPUTAP_STALL_RECORD_BYTES)
		return fail_malformed(reader, "its records have the wrong size");
	return set_stream(reader, &info, fields.host) ?: GPUTAP_ITEM_STREAM;
}

static bool slice_is_sound(const struct gputap_slice *slice, size_t plain_bytes)
{
	if ((slice->position | slice->records | (slice->position + slice->records) |
	     slice->overflow_total | slice->to_ns) > INT64_MAX)
		return false;
	if (slice->lost_records > slice->position || slice->overflows > slice->overflow_total ||
	    slice->from_ns > slice->to_ns)
		return false;
	if (!slice->raw)
		return !slice->records == !plain_bytes;
	return slice->records == plain_bytes / GPUTAP_STALL_RECORD_BYTES &&
	       !(plain_bytes % GPUTAP_STALL_RECORD_BYTES);
}

static int read_slice(struct gputap_reader *reader)
{
	struct gputap_stream_info info = {
		.size = sizeof(info),
		.tile = GPUTAP_TILE_UNKNOWN,
		.unit = GPUTAP_UNIT_STALL,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
	};
	struct slice_fields fields;
	int err;

	get_fields(reader, &fields, sizeof(fields));
	reader->columns = le32toh(fields.columns);
	reader->slice = (struct gputap_slice){
		.size = sizeof(reader->slice),
		.position = le64toh(fields.position),
		.records = le64toh(fields.records),
		.lost_records = le64toh(fields.lost_records),
		.overflows = le64toh(fields.overflows),
		.overflow_total = le64toh(fields.overflow_total),
		.from_ns = le64toh(fields.from_ns),
		.to_ns = le64toh(fields.to_ns),
		.raw = reader->chunk.kind == CHUNK_STALL_RECORDS,
	};
	if (!slice_is_sound(&reader->slice, reader->chunk.plain_bytes))
		return fail_malformed(reader, "its ranges make no sense");
	if (reader->columns > GPUTAP_STALL_COUNTS)
		return fail_newer("stall count", reader->columns);

	memcpy(info.uuid, fields.uuid, sizeof(info.uuid));
	info.layout = le32toh(fields.layout);
	err = set_stream(reader, &info, NULL);
	if (err)
		return err;
	reader->item.slice = &reader->slice;
	return GPUTAP_ITEM_SLICE;
}

static int read_gap(struct gputap_reader *reader)
{
	struct gap_fields *fields = &reader->gap_fields;

	get_fields(reader, fields, sizeof(*fields));
	terminate(fields->device);
	terminate(fields->host);
	terminate(fields->cause);
	reader->gap = (struct gputap_gap){
		.size = sizeof(reader->gap),
		.host = fields->host,
		.from_ns = le64toh(fields->from_ns),
		.to_ns = le64toh(fields->to_ns),
		.cause = fields->cause,
	};
	memcpy(reader->gap.device.text, fields->device, sizeof(fields->device));
	if (reader->gap.from_ns > reader->gap.to_ns || reader->gap.to_ns > INT64_MAX)
		return fail_malformed(reader, "its times make no sense");
	reader->item.gap = &reader->gap;
	return GPUTAP_ITEM_GAP;
}

/* Returns the kind of the item, or 0 for a chunk that gives none. */
static int read_chunk(struct gputap_reader *reader)
{
	switch (reader->chunk.kind) {
	case CHUNK_END:
		return 0;
	case CHUNK_INFO:
		return read_info(reader);
	case CHUNK_STREAM:
		return read_stream(reader);
	case CHUNK_STALL_SUMS:
	case CHUNK_STALL_RECORDS:
		return read_slice(reader);
	case CHUNK_GAP:
		return read_gap(reader);
	default:
		if (reader->chunk.flags & CHUNK_ESSENTIAL)
			return fail_newer("chunk kind", reader->chunk.kind);
		return 0;
	}
}

int gputap_reader_next(struct gputap_reader *reader, const struct gputap_item **item)
{
	int result;

	if (!reader || !item)
		return gputap_fail_null();

	reader->item = (struct gputap_item){ .size = sizeof(reader->item) };
	do {
		result = scanner_next(&reader->scanner, &reader->chunk);
		if (result <= 0)
			return result;
		result = read_chunk(reader);
	} while (!result);
	if (result < 0)
		return result;

	reader->item.kind = result;
	reader->item.capture_id = le64toh(reader->scanner.id);
	*item = &reader->item;
	return 1;
}

static int load_payload(struct gputap_reader *reader)
{
	const struct chunk *chunk = &reader->chunk;
	int err;

	if (!reader->item.slice)
		return gputap_fail(-EINVAL, "the current item is not a slice");
	err = buffer_reserve(&reader->plain, MAX(chunk->plain_bytes, 1));
	if (err)
		return err;
	if (ZSTD_decompressDCtx(reader->zstd, reader->plain.data, chunk->plain_bytes, chunk->stored,
				chunk->stored_bytes) != chunk->plain_bytes)
		return fail_malformed(reader, "it does not decompress to its stated length");
	reader->plain.bytes = chunk->plain_bytes;
	return 0;
}

int gputap_reader_records(struct gputap_reader *reader, const void **data, size_t *bytes)
{
	int err;

	if (!reader || !data || !bytes)
		return gputap_fail_null();
	if (reader->item.slice && !reader->slice.raw)
		return gputap_fail(-ENODATA, "it holds sums by IP, not records");
	err = load_payload(reader);
	if (err)
		return err;
	*data = reader->plain.data;
	*bytes = reader->plain.bytes;
	return 0;
}

/* Returns the byte after the number, or NULL if there is none or it passes 64 bits. */
static const unsigned char *get_varint(const unsigned char *at, const unsigned char *end,
				       uint64_t *value)
{
	unsigned int shift;

	*value = 0;
	for (shift = 0; at < end && (shift < 63 || *at <= 1); shift += 7) {
		*value |= (uint64_t)(*at & 0x7f) << shift;
		if (!(*at++ & 0x80))
			return at;
	}
	return NULL;
}

static int add_rows(struct gputap_reader *reader, struct gputap_sums *sums)
{
	const unsigned char *at = reader->plain.data, *end = at + reader->plain.bytes;
	struct gputap_stall_row row = {};
	int err = 0;

	while (at < end && !err) {
		uint64_t step;
		unsigned int i;

		at = get_varint(at, end, &step);
		for (i = 0; at && i < reader->columns; i++)
			at = get_varint(at, end, &row.count[i]);
		if (!at)
			return fail_malformed(reader, "a row is cut short or out of range");
		row.ip += step;
		err = gputap_sums_add_rows(sums, &row, 1);
	}
	return err;
}

int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums)
{
	int err;

	if (!reader || !sums)
		return gputap_fail_null();
	err = load_payload(reader);
	if (err)
		return err;
	if (reader->slice.raw)
		return gputap_sums_add_records(sums, reader->plain.data, reader->plain.bytes);
	return add_rows(reader, sums);
}
