// SPDX-License-Identifier: MIT
/* Reading a streamer, with a copy or without, and the account of what was lost. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "stream/relay.h"
#include "stream/streamer.h"

static void note_error(struct gputap_streamer *s, int err)
{
	uint32_t tile;

	if (s->error)
		return;

	s->error = err;
	snprintf(s->error_message, sizeof(s->error_message), "%s", gputap_last_error());
	for (tile = 0; tile < s->info.stream_count; tile++)
		s->accounts[tile].barrier = s->feeds[tile]->ops->head(s->feeds[tile]);
}

/* A healthy tile may never run dry, so the error does not wait for that. */
static bool error_is_due(const struct gputap_streamer *s)
{
	uint32_t tile;

	if (!s->error || s->error_told)
		return false;
	for (tile = 0; tile < s->info.stream_count; tile++)
		if (s->accounts[tile].counted.position < s->accounts[tile].barrier)
			return false;
	return true;
}

/* The result of a call that delivers nothing. */
static int deliver_nothing(struct gputap_streamer *s)
{
	if (!s->error)
		return relay_rearm(s->relay);

	s->error_told = true;
	return gputap_fail(s->error, "%s", s->error_message);
}

/* Put the tile's next records in s->batch, with what was lost since the last delivery. */
static bool peek(struct gputap_streamer *s, uint32_t tile)
{
	const struct mark *delivered = &s->accounts[tile].delivered;
	struct gputap_batch *batch = &s->batch;
	struct feed *feed = s->feeds[tile];
	int ret = feed->ops->peek(feed, batch);

	if (ret < 0)
		note_error(s, ret);
	if (ret <= 0)
		return false;

	batch->size = sizeof(*batch);
	batch->stream = &feed->info;
	batch->lost_records = batch->position - delivered->position;
	batch->overflows = batch->overflow_total - delivered->overflow_total;
	batch->lost_buffers = batch->lost_buffer_total - delivered->lost_buffer_total;
	return true;
}

/* Counters can have wrapped any number of times in what is missing before such a batch. */
static bool follows_break(const struct gputap_batch *batch)
{
	return batch->stream->unit == GPUTAP_UNIT_OA &&
	       (batch->lost_records || batch->lost_buffers);
}

/* Add what was lost on the way to s->batch to the totals. */
static void count_loss(struct gputap_streamer *s, uint32_t tile)
{
	struct tile_account *account = &s->accounts[tile];
	const struct gputap_batch *batch = &s->batch;

	s->info.lost_records += batch->position - account->counted.position;
	s->info.hardware_overflows += batch->overflow_total - account->counted.overflow_total;
	s->info.lost_buffers += batch->lost_buffer_total - account->counted.lost_buffer_total;
	account->counted = (struct mark){ batch->position, batch->overflow_total,
					  batch->lost_buffer_total };
	if (follows_break(batch))
		account->has_previous = false;
}

/* Pass the first @records of s->batch. False if they were overwritten: the next batch shows it. */
static bool consume(struct gputap_streamer *s, uint32_t tile, uint64_t records)
{
	struct tile_account *account = &s->accounts[tile];
	const size_t bytes = s->streams[tile]->record_bytes;

	if (records && s->streams[tile]->unit == GPUTAP_UNIT_OA) {
		memcpy(account->previous, (const char *)s->batch.data + (records - 1) * bytes,
		       bytes);
		account->has_previous = true;
	}
	if (!s->feeds[tile]->ops->consume(s->feeds[tile], records))
		return false;

	s->info.records += records;
	account->counted.position += records;
	account->delivered = account->counted;
	return true;
}

static void lend(struct gputap_streamer *s, uint32_t tile)
{
	struct tile_account *account = &s->accounts[tile];
	struct gputap_batch *batch = &s->batch;

	count_loss(s, tile);
	batch->previous = account->has_previous ? account->previous : NULL;
	batch->last_report_ns = 0;
	if (batch->records && batch->stream->unit == GPUTAP_UNIT_OA)
		batch->last_report_ns = oa_clock_last_report_ns(&account->clock, batch);

	s->turn = tile + 1;
	s->lent_tile = tile;
	s->lent = true;
}

static int check_not_lent(const struct gputap_streamer *s)
{
	if (s->lent)
		return gputap_fail(-EBUSY, "a batch is still held; call gputap_streamer_release()");
	return 0;
}

int gputap_streamer_acquire(struct gputap_streamer *s, const struct gputap_batch **batch)
{
	uint32_t i;

	if (!s || !batch)
		return gputap_fail_null();
	if (check_not_lent(s))
		return -EBUSY;

	for (i = 0; i < s->info.stream_count && !error_is_due(s); i++) {
		uint32_t tile = (s->turn + i) % s->info.stream_count;

		if (peek(s, tile)) {
			lend(s, tile);
			*batch = &s->batch;
			return 1;
		}
	}
	return deliver_nothing(s);
}

int gputap_streamer_release(struct gputap_streamer *s)
{
	if (!s)
		return gputap_fail_null();
	if (!s->lent)
		return gputap_fail(-EINVAL, "no batch is held, so there is none to release");

	s->lent = false;
	if (consume(s, s->lent_tile, s->batch.records))
		return 0;

	s->accounts[s->lent_tile].counted.position += s->batch.records;
	s->info.lost_records += s->batch.records;
	return gputap_fail(
		-ESTALE,
		"the batch was overwritten while it was held; read sooner, or use a larger ring");
}

/*
 * Returns the records copied. They pass through a buffer of ours, because only after a copy can we
 * know that it is good, and the caller's bytes beyond the result must not change.
 */
static size_t copy_tile(struct gputap_streamer *s, uint32_t tile, size_t limit, unsigned char *out,
			size_t room)
{
	const size_t record_bytes = s->streams[tile]->record_bytes;
	size_t copied = 0;

	limit = MIN(limit, room / record_bytes);
	while (copied < limit && peek(s, tile)) {
		size_t records = MIN(MIN(limit - copied, s->batch.records),
				     BOUNCE_BYTES / record_bytes);

		/* The totals rise with the read that follows the break, and so say where it is. */
		if (copied && follows_break(&s->batch))
			break;
		count_loss(s, tile);
		memcpy(s->bounce, s->batch.data, records * record_bytes);
		if (!consume(s, tile, records))
			continue;
		memcpy(out + copied * record_bytes, s->bounce, records * record_bytes);
		copied += records;
	}
	return copied;
}

static size_t header_bytes(const struct gputap_streamer *s)
{
	return s->info.stream_count > 1 ? sizeof(struct gputap_chunk_header) : 0;
}

static size_t size_needed(const struct gputap_streamer *s, uint32_t max_reports)
{
	const size_t record_bytes = s->streams[0]->record_bytes;
	const size_t headers = header_bytes(s) * s->info.stream_count;
	uint64_t records = 0;
	uint32_t tile;

	for (tile = 0; tile < s->info.stream_count; tile++)
		records += s->streams[tile]->capacity;
	records = MIN(MIN(records, max_reports), (SIZE_MAX - headers) / record_bytes);
	return records * record_bytes + headers;
}

/* Returns the records copied, at most @limit, and stores the bytes that they took of @room. */
static size_t copy_tiles(struct gputap_streamer *s, size_t limit, unsigned char *data, size_t room,
			 size_t *size)
{
	const size_t record_bytes = s->streams[0]->record_bytes, header = header_bytes(s);
	const uint32_t first = s->turn;
	size_t total = 0, used = 0;
	uint32_t i;

	for (i = 0; i < s->info.stream_count && room - used >= header + record_bytes; i++) {
		uint32_t tile = (first + i) % s->info.stream_count;
		struct gputap_chunk_header chunk = { GPUTAP_CHUNK_MAGIC, 0, s->streams[tile]->tile,
						     0 };
		size_t fit = MIN(room - used - header, header ? UINT32_MAX : SIZE_MAX);
		size_t records = copy_tile(s, tile, limit - total, data + used + header, fit);

		if (!records)
			continue;
		chunk.bytes = records * record_bytes;
		memcpy(data + used, &chunk, header);
		used += header + records * record_bytes;
		total += records;
	}
	s->turn = first + 1 < s->info.stream_count ? first + 1 : 0;
	*size = used;
	return total;
}

int gputap_streamer_read_data(struct gputap_streamer *s, uint32_t max_reports, size_t *size,
			      void *data)
{
	size_t room, least, records = 0;

	if (!size)
		return gputap_fail_null();
	room = *size;
	*size = 0;
	if (!s)
		return gputap_fail_null();

	if (!room && !data) {
		*size = size_needed(s, max_reports);
		return 0;
	}
	if (!room || !data)
		return gputap_fail(
			-EINVAL,
			"a read needs both a buffer and its size; set *size again before each read");
	least = header_bytes(s) + s->streams[0]->record_bytes;
	if (room < least)
		return gputap_fail(-ENOSPC,
				   "a buffer of %zu bytes is too small: one record takes %zu", room,
				   least);
	if (check_not_lent(s))
		return -EBUSY;
	if (!max_reports)
		return 0;

	if (!error_is_due(s))
		records = copy_tiles(s, MIN(max_reports, INT_MAX), data, room, size);
	return records ? (int)records : deliver_nothing(s);
}

int gputap_streamer_flush(struct gputap_streamer *s, uint64_t *positions)
{
	uint64_t unwanted[GPUTAP_MAX_TILES];

	if (!s)
		return gputap_fail_null();
	return s->feeds[0]->ops->flush(s->feeds, s->info.stream_count, positions ?: unwanted);
}
