// SPDX-License-Identifier: MIT
/* gputap_import(), and the import of stall records: bare, or in Level Zero's chunks by tile. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/encoder.h"
#include "capture/format.h"
#include "convert/igt.h"
#include "base/error.h"
#include "base/util.h"

/* Small enough to stay in the cache between the read and the sums. */
#define BLOCK_BYTES (256UL << 10)

struct tile {
	struct gputap_stream_info stream;
	struct gputap_sums *sums; /* NULL until the tile has records */
	uint64_t records;
};

struct import {
	struct gputap_import_opts opts;
	struct encoder encoder;
	struct tile tiles[GPUTAP_MAX_TILES];
	int fd;
	uint64_t offset; /* of the next byte to read */
	unsigned char block[BLOCK_BYTES];
};

/* Read @bytes into the block, or fewer at the end of the input. */
static ssize_t read_block(struct import *import, size_t bytes)
{
	size_t done = 0;

	while (done < bytes) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(import->fd, import->block + done, bytes - done));

		if (got < 0)
			return gputap_fail(-errno, "cannot read: %m");
		if (!got)
			break;
		done += got;
	}
	import->offset += done;
	return (ssize_t)done;
}

static int start_tile(struct import *import, struct tile *tile, uint32_t number)
{
	int err;

	tile->stream.tile = number;
	tile->stream.unit = GPUTAP_UNIT_STALL;
	tile->stream.layout = import->opts.layout;
	tile->stream.record_bytes = GPUTAP_STALL_RECORD_BYTES;
	random_bytes(tile->stream.uuid, sizeof(tile->stream.uuid));
	err = gputap_sums_create(import->opts.layout, &tile->sums);
	if (err)
		return err;
	return encode_stream(&import->encoder, "", &tile->stream, NULL);
}

/*
 * A tile keeps one set of sums for the whole input. So a run of records with the loss flag counts as
 * one overflow, even if it spans two blocks.
 */
static int import_block(struct import *import, uint32_t number, size_t bytes)
{
	struct tile *tile = &import->tiles[number == GPUTAP_TILE_UNKNOWN ? 0 : number];
	struct gputap_slice slice = {
		.position = tile->records,
		.records = bytes / GPUTAP_STALL_RECORD_BYTES,
	};
	bool raw = import->opts.flags & GPUTAP_WRITER_RAW;
	uint64_t before;
	int err;

	err = tile->sums ? 0 : start_tile(import, tile, number);
	if (err)
		return err;
	before = gputap_sums_overflows(tile->sums);
	/* A raw capture needs the sums only for the loss that Ponte Vecchio's records flag. */
	if (!raw || import->opts.layout == GPUTAP_LAYOUT_PVC)
		err = gputap_sums_add_records(tile->sums, import->block, bytes);
	tile->records += slice.records;
	if (err || !raw)
		return err;

	slice.overflow_total = gputap_sums_overflows(tile->sums);
	slice.overflows = slice.overflow_total - before;
	return encode_records(&import->encoder, &tile->stream, &slice, import->block);
}

static struct gputap_chunk_header block_as_header(const struct import *import)
{
	uint32_t words[4];

	memcpy(words, import->block, sizeof(words));
	return (struct gputap_chunk_header){ le32toh(words[0]), le32toh(words[1]),
					     le32toh(words[2]), le32toh(words[3]) };
}

static int import_bare_records(struct import *import)
{
	bool chunked = false;

	for (;;) {
		bool first = !import->offset;
		ssize_t got = read_block(import, BLOCK_BYTES);
		int err;

		if (got <= 0)
			return (int)got;
		if (first)
			chunked = block_as_header(import).magic == GPUTAP_CHUNK_MAGIC;
		if (got % GPUTAP_STALL_RECORD_BYTES)
			return gputap_fail(
				-EINVAL, "%" PRIu64 " bytes are not whole records of %d bytes; %s",
				import->offset, GPUTAP_STALL_RECORD_BYTES,
				chunked ?
					"it begins like data in tile chunks, so try the format level-zero" :
					"check that this is raw stall data, and that it was not cut");
		err = import_block(import, GPUTAP_TILE_UNKNOWN, got);
		if (err)
			return err;
	}
}

static int fail_truncated(uint64_t start)
{
	return gputap_fail(-EINVAL,
			   "the data ends inside the chunk at byte %" PRIu64 "; it was cut", start);
}

/* Returns 1 for a chunk, 0 at the end of the input, or a negative errno. */
static int import_chunk(struct import *import)
{
	struct gputap_chunk_header header;
	uint64_t start = import->offset;
	ssize_t got = read_block(import, sizeof(header));
	size_t left;

	if (got <= 0)
		return (int)got;
	header = block_as_header(import);
	if (!start && header.magic != GPUTAP_CHUNK_MAGIC)
		return gputap_fail(
			-EINVAL,
			"it does not begin with a tile chunk; for the bare records that Level Zero gives for one tile, use the format stall-raw");
	if ((size_t)got < sizeof(header))
		return fail_truncated(start);
	if (gputap_chunk_check(&header, GPUTAP_MAX_TILES, GPUTAP_STALL_RECORD_BYTES))
		return gputap_fail(-EINVAL, "at byte %" PRIu64 ", %s; the data is damaged", start,
				   gputap_last_error());

	for (left = header.bytes; left; left -= got) {
		int err;

		got = read_block(import, MIN(left, BLOCK_BYTES));
		if (got < 0)
			return (int)got;
		if ((size_t)got < MIN(left, BLOCK_BYTES))
			return fail_truncated(start);
		err = import_block(import, header.tile, got);
		if (err)
			return err;
	}
	return 1;
}

static int write_sums(struct import *import, struct tile *tile)
{
	struct gputap_slice slice = { .records = tile->records };
	const struct gputap_stall_row *rows;
	size_t count;

	if (!tile->sums || (import->opts.flags & GPUTAP_WRITER_RAW))
		return 0;
	slice.overflows = gputap_sums_overflows(tile->sums);
	slice.overflow_total = slice.overflows;
	rows = gputap_sums_rows(tile->sums, &count);
	return encode_sums(&import->encoder, &tile->stream, &slice, rows, count);
}

/* Each binary is stored with a load by process 0, which a reader applies to the whole capture. */
static int write_binaries(struct import *import)
{
	struct gputap_event event = { .kind = GPUTAP_EVENT_LOAD };
	int err = 0;

	while (!err && event.number < import->opts.binary_count) {
		const struct gputap_binary *binary = import->opts.binaries[event.number++];
		size_t bytes;
		const void *data = gputap_binary_data(binary, &bytes);

		err = encode_binary(&import->encoder, data, bytes, event.binary);
		if (!err)
			err = encode_event(&import->encoder, &event);
	}
	return err;
}

static int import_all(struct import *import)
{
	const struct gputap_import_opts *opts = &import->opts;
	struct gputap_capture_info info = { .flags = opts->flags };
	unsigned int i;
	int err;

	if (opts->format != GPUTAP_IMPORT_STALL_RAW && opts->format != GPUTAP_IMPORT_LEVEL_ZERO)
		return gputap_fail(-EINVAL, "unknown import format %u", opts->format);
	if (!gputap_layout_name(opts->layout))
		return gputap_fail(-EINVAL, "unknown stall layout %u", opts->layout);
	err = encoder_start(&import->encoder, opts->sink, opts->context, &info);
	if (err)
		return err;
	err = write_binaries(import);
	if (err)
		return err;

	do {
		err = opts->format == GPUTAP_IMPORT_STALL_RAW ? import_bare_records(import) :
								import_chunk(import);
	} while (err > 0);

	for (i = 0; i < GPUTAP_MAX_TILES && !err; i++)
		err = write_sums(import, &import->tiles[i]);
	if (err)
		return err;
	return encode_end(&import->encoder, NULL, 0);
}

static int import_stalls(const struct gputap_import_opts *opts, int fd, uint64_t *records)
{
	struct import *import = calloc(1, sizeof(*import));
	unsigned int i;
	int err;

	if (!import)
		return gputap_fail_memory();
	import->fd = fd;
	import->opts = *opts;
	err = import_all(import);

	for (i = 0; i < GPUTAP_MAX_TILES; i++) {
		*records += import->tiles[i].records;
		gputap_sums_destroy(import->tiles[i].sums);
	}
	encoder_free(&import->encoder);
	free(import);
	return err;
}

int gputap_import(const struct gputap_import_opts *opts, int fd, uint64_t *records)
{
	struct gputap_import_opts own;
	uint64_t total = 0;
	int err;

	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_import_opts");
	if (err)
		return err;
	if (own.reserved)
		return gputap_fail(-EINVAL, "gputap_import_opts sets its reserved field");
	if (own.format == GPUTAP_IMPORT_XE_PERF || own.format == GPUTAP_IMPORT_I915_PERF)
		err = igt_import(&own, fd, &total);
	else
		err = import_stalls(&own, fd, &total);
	if (records)
		*records = total;
	return err;
}
