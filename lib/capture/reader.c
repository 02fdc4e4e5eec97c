// SPDX-License-Identifier: MIT
/* Turns the chunks of one capture into items. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/reader.h"
#include "capture/reports.h"
#include "capture/streams.h"
#include "base/error.h"
#include "base/util.h"

struct reader_stream {
	struct known_stream known;
	char *definitions;
};

int reader_open_path(const char *path)
{
	int fd;

	if (!strcmp(path, "-"))
		fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return fd < 0 ? gputap_fail(-errno, "cannot open: %m") : fd;
}

int reader_open_fd(int fd, uint64_t limit, struct gputap_reader **reader)
{
	struct gputap_reader *created = calloc(1, sizeof(*created));
	int err;

	if (!created) {
		close(fd);
		return gputap_fail_memory();
	}

	err = scanner_start(&created->scanner, fd, limit);
	created->zstd = ZSTD_createDCtx();
	if (!err && !created->zstd)
		err = gputap_fail_memory();
	if (err) {
		gputap_reader_close(created);
		return err;
	}
	*reader = created;
	return 0;
}

int gputap_reader_open(const char *path, struct gputap_reader **reader)
{
	int fd;

	if (!path || !reader)
		return gputap_fail_null();
	fd = reader_open_path(path);
	return fd < 0 ? fd : reader_open_fd(fd, UINT64_MAX, reader);
}

static void free_stream(void *node)
{
	struct reader_stream *stream = node;

	free(stream->definitions);
}

void gputap_reader_close(struct gputap_reader *reader)
{
	if (!reader)
		return;
	close(reader->scanner.input.fd);
	scanner_free(&reader->scanner);
	ZSTD_freeDCtx(reader->zstd);
	map_free(&reader->streams, free_stream);
	vector_free(&reader->plain);
	vector_free(&reader->launches);
	free(reader);
}

uint64_t reader_stop_ns(const struct gputap_reader *reader)
{
	const uint64_t stop_ns = le64toh(reader->end.stop_ns);

	/* A writer can be given UINT64_MAX as a time, to make it write all its slices. */
	return stop_ns > INT64_MAX ? 0 : stop_ns;
}

const char *gputap_reader_damage(const struct gputap_reader *reader)
{
	if (reader->scanner.problems)
		return reader->scanner.damage;
	return *reader->end.damage ? reader->end.damage : NULL;
}

int chunk_fail_malformed(const struct chunk *chunk, const char *why)
{
	return gputap_fail(
		-EBADMSG,
		"the chunk at byte %" PRIu64
		" has the right checksums, but %s; the program that wrote it is at fault",
		chunk->offset, why);
}

int reader_fail_malformed(const struct gputap_reader *reader, const char *why)
{
	return chunk_fail_malformed(&reader->chunk, why);
}

int reader_fail_too_new(const char *what, unsigned int number)
{
	return gputap_fail(-EPROTONOSUPPORT,
			   "it needs %s %u, which this gputap does not know; use a newer gputap",
			   what, number);
}

void reader_get_fields(const struct gputap_reader *reader, void *fields, size_t bytes)
{
	memset(fields, 0, bytes);
	memcpy(fields, reader->chunk.fields, MIN(bytes, reader->chunk.field_bytes));
}

int chunk_decompress(const struct chunk *chunk, ZSTD_DCtx *zstd, struct vector *plain)
{
	int err = vector_resize(plain, chunk->plain_bytes + 1, 1);

	if (err)
		return err;
	if (ZSTD_decompressDCtx(zstd, vector_items(plain), chunk->plain_bytes, chunk->stored,
				chunk->stored_bytes) != chunk->plain_bytes)
		return chunk_fail_malformed(chunk, "it does not decompress to its stated length");
	((char *)vector_items(plain))[chunk->plain_bytes] = '\0';
	vector_truncate(plain, chunk->plain_bytes);
	return 0;
}

int reader_load_payload(struct gputap_reader *reader)
{
	return chunk_decompress(&reader->chunk, reader->zstd, &reader->plain);
}

static int read_info(struct gputap_reader *reader)
{
	struct info_fields *fields = &reader->info_fields;
	int err = 0;

	reader_get_fields(reader, fields, sizeof(*fields));
	terminate_text(fields->release);
	terminate_text(fields->host);
	reader->info = (struct gputap_capture_info){
		.size = sizeof(reader->info),
		.slice_ns = le64toh(fields->slice_ns),
		.monotonic_ns = le64toh(fields->monotonic_ns),
		.realtime_ns = le64toh(fields->realtime_ns),
		.flags = le64toh(fields->flags),
		.command_line = "",
		.release = fields->release,
		.host = fields->host,
	};
	memcpy(reader->info.boot_id, fields->boot_id, sizeof(fields->boot_id));
	if (reader->chunk.plain_bytes > COMMAND_LINE_MAX_BYTES)
		return reader_fail_malformed(reader, "its command line is too long");
	if (reader->chunk.plain_bytes) {
		err = reader_load_payload(reader);
		reader->info.command_line = vector_items(&reader->plain);
	}
	reader->item.info = &reader->info;
	return err ? err : GPUTAP_ITEM_INFO;
}

/* 0 for a layout or format that is unknown. */
static uint32_t record_bytes(const struct gputap_stream_info *info)
{
	if (info->unit == GPUTAP_UNIT_OA)
		return gputap_oa_report_bytes(info->layout);
	return gputap_layout_name(info->layout) ? GPUTAP_STALL_RECORD_BYTES : 0;
}

static int read_definitions(struct gputap_reader *reader, struct reader_stream *stream)
{
	int err;

	if (stream->definitions)
		return 0;
	if (!reader->chunk.plain_bytes || reader->chunk.plain_bytes > DEFINITIONS_MAX_BYTES)
		return reader_fail_malformed(reader, "its definitions are missing or too long");
	err = reader_load_payload(reader);
	if (err)
		return err;
	stream->definitions = strdup(vector_items(&reader->plain));
	stream->known.public.definitions = stream->definitions;
	return stream->definitions ? 0 : gputap_fail_memory();
}

/* @host is NULL if @info comes from a slice, which holds only the UUID, unit and layout. */
static int set_current_stream(struct gputap_reader *reader, const struct gputap_stream_info *info,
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

	if (!record_bytes(info))
		return reader_fail_too_new(info->unit == GPUTAP_UNIT_OA ? "OA format" :
									  "stall layout",
					   info->layout);
	if (info->record_bytes != record_bytes(info))
		return reader_fail_malformed(reader, "its records have the wrong size");
	result = streams_learn(&reader->streams, &stream, sizeof(struct reader_stream), &known);
	if (result < 0)
		return result;
	reader->item.stream = &known->public;
	if (host && info->unit == GPUTAP_UNIT_OA)
		return read_definitions(reader, container_of(known, struct reader_stream, known));
	return 0;
}

static int read_stream(struct gputap_reader *reader)
{
	struct gputap_stream_info info = { .size = sizeof(info) };
	struct stream_fields fields;
	int err;

	reader_get_fields(reader, &fields, sizeof(fields));
	terminate_text(fields.device);
	terminate_text(fields.host);
	memcpy(info.uuid, fields.uuid, sizeof(info.uuid));
	memcpy(info.device.text, fields.device, sizeof(info.device.text));
	memcpy(info.metric_set, fields.metric_set, sizeof(info.metric_set));
	info.pci_id = le32toh(fields.pci_id);
	info.tile = le32toh(fields.tile);
	info.unit = le32toh(fields.unit);
	info.layout = le32toh(fields.layout);
	info.record_bytes = le32toh(fields.record_bytes);
	info.mode = le32toh(fields.mode);
	info.period_cycles = le64toh(fields.period_cycles);
	info.clock_hz = le64toh(fields.clock_hz);

	if (info.unit != GPUTAP_UNIT_STALL && info.unit != GPUTAP_UNIT_OA) {
		if (reader->chunk.flags & CHUNK_ESSENTIAL)
			return reader_fail_too_new("unit", info.unit);
		return 0;
	}
	err = set_current_stream(reader, &info, fields.host);
	return err ? err : GPUTAP_ITEM_STREAM;
}

static bool slice_is_consistent(const struct gputap_slice *slice,
				const struct gputap_stream_info *info, size_t plain_bytes)
{
	if ((slice->position | slice->records | (slice->position + slice->records) |
	     slice->overflow_total | slice->to_ns | slice->last_report_ns) > INT64_MAX)
		return false;
	if (slice->lost_records > slice->position || slice->overflows > slice->overflow_total ||
	    slice->from_ns > slice->to_ns)
		return false;
	if (slice->lost_buffers > MIN(slice->overflows, slice->lost_buffer_total) ||
	    slice->lost_buffer_total > slice->overflow_total || slice->pairs > slice->records ||
	    slice->first_report_ns > slice->last_report_ns)
		return false;
	if (!slice->raw)
		return !slice->records == !plain_bytes;
	if (info->unit == GPUTAP_UNIT_OA ? slice->pairs + 1 < slice->records : slice->pairs)
		return false;
	return info->record_bytes &&
	       slice->records + leading_reports(slice) == plain_bytes / info->record_bytes &&
	       !(plain_bytes % info->record_bytes);
}

static int read_slice(struct gputap_reader *reader, enum gputap_unit unit, bool raw)
{
	struct gputap_stream_info info = {
		.size = sizeof(info),
		.tile = GPUTAP_TILE_UNKNOWN,
		.unit = unit,
	};
	struct slice_fields fields;
	int err;

	reader_get_fields(reader, &fields, sizeof(fields));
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
		.raw = raw,
		.lost_buffers = le64toh(fields.lost_buffers),
		.lost_buffer_total = le64toh(fields.lost_buffer_total),
		.pairs = le64toh(fields.pairs),
		.first_report_ns = le64toh(fields.first_report_ns),
		.last_report_ns = le64toh(fields.last_report_ns),
	};
	memcpy(info.uuid, fields.uuid, sizeof(info.uuid));
	info.layout = le32toh(fields.layout);
	info.record_bytes = record_bytes(&info);
	err = set_current_stream(reader, &info, NULL);
	if (err)
		return err;

	if (!slice_is_consistent(&reader->slice, &info, reader->chunk.plain_bytes))
		return reader_fail_malformed(reader, "its ranges make no sense");
	if (reader->columns > (unit == GPUTAP_UNIT_OA ? GPUTAP_OA_DELTAS : GPUTAP_STALL_COUNTS))
		return reader_fail_too_new(unit == GPUTAP_UNIT_OA ? "OA delta" : "stall count",
					   reader->columns);
	reader->item.slice = &reader->slice;
	return GPUTAP_ITEM_SLICE;
}

static int read_gap(struct gputap_reader *reader)
{
	struct gap_fields *fields = &reader->gap_fields;

	reader_get_fields(reader, fields, sizeof(*fields));
	terminate_text(fields->device);
	terminate_text(fields->host);
	terminate_text(fields->cause);
	reader->gap = (struct gputap_gap){
		.size = sizeof(reader->gap),
		.host = fields->host,
		.from_ns = le64toh(fields->from_ns),
		.to_ns = le64toh(fields->to_ns),
		.cause = fields->cause,
	};
	memcpy(reader->gap.device.text, fields->device, sizeof(fields->device));
	if (reader->gap.from_ns > reader->gap.to_ns || reader->gap.to_ns > INT64_MAX)
		return reader_fail_malformed(reader, "its times make no sense");
	reader->item.gap = &reader->gap;
	return GPUTAP_ITEM_GAP;
}

/* Returns the kind of the item, or 0 for a chunk that gives none. */
static int read_chunk(struct gputap_reader *reader)
{
	switch (reader->chunk.kind) {
	case CHUNK_END:
		reader_get_fields(reader, &reader->end, sizeof(reader->end));
		terminate_text(reader->end.damage);
		return 0;
	case CHUNK_INFO:
		return read_info(reader);
	case CHUNK_STREAM:
		return read_stream(reader);
	case CHUNK_STALL_SUMS:
	case CHUNK_STALL_RECORDS:
		return read_slice(reader, GPUTAP_UNIT_STALL,
				  reader->chunk.kind == CHUNK_STALL_RECORDS);
	case CHUNK_OA_DELTAS:
	case CHUNK_OA_REPORTS:
		return read_slice(reader, GPUTAP_UNIT_OA, reader->chunk.kind == CHUNK_OA_REPORTS);
	case CHUNK_GAP:
		return read_gap(reader);
	case CHUNK_READINGS:
		return reader_first_reading(reader);
	case CHUNK_BINARY:
		return reader_read_binary(reader);
	case CHUNK_EVENT:
		return reader_read_event(reader);
	case CHUNK_EVENTS:
		return reader_first_event(reader);
	case CHUNK_LAUNCHES:
		return reader_read_launches(reader);
	default:
		if (reader->chunk.flags & CHUNK_ESSENTIAL)
			return reader_fail_too_new("chunk kind", reader->chunk.kind);
		return 0;
	}
}

int gputap_reader_next(struct gputap_reader *reader, const struct gputap_item **item)
{
	int result = 0;

	if (!reader || !item)
		return gputap_fail_null();

	reader->item = (struct gputap_item){ .size = sizeof(reader->item) };
	if (reader->readings.left)
		result = reader_next_reading(reader);
	else if (reader->events_left)
		result = reader_next_event(reader);
	while (!result) {
		result = scanner_next(&reader->scanner, &reader->chunk);
		if (result <= 0)
			return result;
		result = read_chunk(reader);
	}
	if (result < 0)
		return result;

	reader->item.kind = result;
	reader->item.capture_id = le64toh(reader->scanner.id);
	*item = &reader->item;
	return 1;
}
