// SPDX-License-Identifier: MIT
/* Reads a streamer, by copying or in place, and counts the records that were lost. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "stream/aio-notifier.h"
#include "stream/streamer.h"

/* Of several tiles that have ended, the first counts. */
static void update_end(struct gputap_streamer *s)
{
	uint32_t tile;

	for (tile = 0; tile < s->info.stream_count; tile++) {
		const uint64_t end_ns = s->backends[tile]->end_ns;

		if (end_ns && (!s->info.end_ns || end_ns < s->info.end_ns))
			s->info.end_ns = end_ns;
	}
}

/* Keep the first error of any tile, to report it after the records that are waiting now. */
static void defer_error(struct gputap_streamer *s, int err)
{
	uint32_t tile;

	update_end(s);
	if (s->error)
		return;

	s->error = err;
	snprintf(s->error_message, sizeof(s->error_message), "%s", gputap_last_error());
	for (tile = 0; tile < s->info.stream_count; tile++)
		s->tiles[tile].head_at_error = s->backends[tile]->ops->head(s->backends[tile]);
}

/*
 * The error is due once each tile has delivered what it held when the error came. Waiting for the
 * tiles to be empty could take for ever, since a healthy one keeps sampling.
 */
static bool error_is_due(const struct gputap_streamer *s)
{
	uint32_t tile;

	if (!s->error || s->error_reported)
		return false;
	for (tile = 0; tile < s->info.stream_count; tile++)
		if (s->tiles[tile].counted.position < s->tiles[tile].head_at_error)
			return false;
	return true;
}

/* End a read that found no records: report a deferred error, or else re-arm the eventfd. */
static int finish_empty_read(struct gputap_streamer *s)
{
	if (!s->error)
		return aio_notifier_rearm(s->notifier);

	s->error_reported = true;
	return gputap_fail(s->error, "%s", s->error_message);
}

/* Put the tile's next records in s->batch, with what was lost since the last delivery. */
static bool peek(struct gputap_streamer *s, uint32_t tile)
{
	const struct stream_position *delivered = &s->tiles[tile].delivered;
	struct gputap_batch *batch = &s->batch;
	struct stream_backend *backend = s->backends[tile];
	int ret = backend->ops->peek(backend, batch);

	if (ret < 0)
		defer_error(s, ret);
	if (ret <= 0)
		return false;

	batch->size = sizeof(*batch);
	batch->stream = &backend->info;
	batch->lost_records = batch->position - delivered->position;
	batch->overflows = batch->overflow_total - delivered->overflow_total;
	batch->lost_buffers = batch->lost_buffer_total - delivered->lost_buffer_total;
	return true;
}

/*
 * Whether OA reports are missing before @batch. Counters may have wrapped any number of times in
 * such a gap, so no delta can be taken across it.
 */
static bool follows_gap(const struct gputap_batch *batch)
{
	return batch->stream->unit == GPUTAP_UNIT_OA &&
	       (batch->lost_records || batch->lost_buffers);
}

/* Add the loss that precedes s->batch to the streamer's totals. */
static void count_loss(struct gputap_streamer *s, uint32_t tile)
{
	struct tile_state *state = &s->tiles[tile];
	const struct gputap_batch *batch = &s->batch;

	s->info.lost_records += batch->position - state->counted.position;
	s->info.hardware_overflows += batch->overflow_total - state->counted.overflow_total;
	s->info.lost_buffers += batch->lost_buffer_total - state->counted.lost_buffer_total;
	state->counted = (struct stream_position){ batch->position, batch->overflow_total,
						   batch->lost_buffer_total };
	if (follows_gap(batch))
		state->has_previous = false;
}

/*
 * Advance past the first @records of s->batch. False if they were overwritten meanwhile; the next
 * batch then reports them as lost.
 */
static bool consume(struct gputap_streamer *s, uint32_t tile, uint64_t records)
{
	struct tile_state *state = &s->tiles[tile];
	const size_t bytes = s->streams[tile]->record_bytes;

	if (records && s->streams[tile]->unit == GPUTAP_UNIT_OA) {
		memcpy(state->previous, (const char *)s->batch.data + (records - 1) * bytes, bytes);
		state->has_previous = true;
	}
	if (!s->backends[tile]->ops->consume(s->backends[tile], records))
		return false;

	s->info.records += records;
	state->counted.position += records;
	state->delivered = state->counted;
	return true;
}

static void hand_out_batch(struct gputap_streamer *s, uint32_t tile)
{
	struct tile_state *state = &s->tiles[tile];
	struct gputap_batch *batch = &s->batch;

	count_loss(s, tile);
	batch->previous = state->has_previous ? state->previous : NULL;
	batch->last_report_ns = 0;
	if (batch->records && batch->stream->unit == GPUTAP_UNIT_OA)
		batch->last_report_ns = oa_clock_last_report_ns(&state->clock, batch);

	s->next_tile = tile + 1;
	s->acquired_tile = tile;
	s->acquired = true;
}

static int check_not_acquired(const struct gputap_streamer *s)
{
	if (s->acquired)
		return gputap_fail(-EBUSY, "a batch is still held; call gputap_streamer_release()");
	return 0;
}

int gputap_streamer_acquire(struct gputap_streamer *s, const struct gputap_batch **batch)
{
	uint32_t i;

	if (!s || !batch)
		return gputap_fail_null();
	if (check_not_acquired(s))
		return -EBUSY;

	for (i = 0; i < s->info.stream_count && !error_is_due(s); i++) {
		uint32_t tile = (s->next_tile + i) % s->info.stream_count;

		if (peek(s, tile)) {
			hand_out_batch(s, tile);
			*batch = &s->batch;
			return 1;
		}
	}
	return finish_empty_read(s);
}

int gputap_streamer_release(struct gputap_streamer *s)
{
	if (!s)
		return gputap_fail_null();
	if (!s->acquired)
		return gputap_fail(-EINVAL, "no batch is held, so there is none to release");

	s->acquired = false;
	if (consume(s, s->acquired_tile, s->batch.records))
		return 0;

	s->tiles[s->acquired_tile].counted.position += s->batch.records;
	s->info.lost_records += s->batch.records;
	return gputap_fail(
		-ESTALE,
		"the batch was overwritten while it was held; read sooner, or use a larger ring");
}

/*
 * Copy up to @limit records of one tile, and return how many. They go through a bounce buffer: a
 * copy is known to be intact only afterwards, and a bad one must not reach the caller's memory.
 */
static size_t copy_tile(struct gputap_streamer *s, uint32_t tile, size_t limit, unsigned char *out,
			size_t capacity)
{
	const size_t record_bytes = s->streams[tile]->record_bytes;
	size_t copied = 0;

	limit = MIN(limit, capacity / record_bytes);
	while (copied < limit && peek(s, tile)) {
		size_t records = MIN(MIN(limit - copied, s->batch.records),
				     BOUNCE_BYTES / record_bytes);

		/*
		 * Stop at a gap, so that the rise of the totals in the next read shows where it is.
		 */
		if (copied && follows_gap(&s->batch))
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

/* With several tiles, each tile's records follow a chunk header. */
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

/* Copy up to @limit records of all tiles. Returns how many, and stores their bytes in @size. */
static size_t copy_tiles(struct gputap_streamer *s, size_t limit, unsigned char *data,
			 size_t capacity, size_t *size)
{
	const size_t record_bytes = s->streams[0]->record_bytes, header = header_bytes(s);
	const uint32_t first = s->next_tile;
	size_t total = 0, used = 0;
	uint32_t i;

	for (i = 0; i < s->info.stream_count && capacity - used >= header + record_bytes; i++) {
		uint32_t tile = (first + i) % s->info.stream_count;
		struct gputap_chunk_header chunk = { GPUTAP_CHUNK_MAGIC, 0, s->streams[tile]->tile,
						     0 };
		size_t fit = MIN(capacity - used - header, header ? UINT32_MAX : SIZE_MAX);
		size_t records = copy_tile(s, tile, limit - total, data + used + header, fit);

		if (!records)
			continue;
		chunk.bytes = records * record_bytes;
		memcpy(data + used, &chunk, header);
		used += header + records * record_bytes;
		total += records;
	}
	s->next_tile = first + 1 < s->info.stream_count ? first + 1 : 0;
	*size = used;
	return total;
}

int gputap_streamer_read_data(struct gputap_streamer *s, uint32_t max_reports, size_t *size,
			      void *data)
{
	size_t capacity, min_bytes, records = 0;

	if (!size)
		return gputap_fail_null();
	capacity = *size;
	*size = 0;
	if (!s)
		return gputap_fail_null();

	if (!capacity && !data) {
		*size = size_needed(s, max_reports);
		return 0;
	}
	if (!capacity || !data)
		return gputap_fail(
			-EINVAL,
			"a read needs both a buffer and its size; set *size again before each read");
	min_bytes = header_bytes(s) + s->streams[0]->record_bytes;
	if (capacity < min_bytes)
		return gputap_fail(-ENOSPC,
				   "a buffer of %zu bytes is too small: one record takes %zu",
				   capacity, min_bytes);
	if (check_not_acquired(s))
		return -EBUSY;
	if (!max_reports)
		return 0;

	if (!error_is_due(s))
		records = copy_tiles(s, MIN(max_reports, INT_MAX), data, capacity, size);
	return records ? (int)records : finish_empty_read(s);
}

int gputap_streamer_flush(struct gputap_streamer *s, uint64_t *positions)
{
	uint64_t ignored[GPUTAP_MAX_TILES];
	int err;

	if (!s)
		return gputap_fail_null();
	err = s->backends[0]->ops->flush(s->backends, s->info.stream_count, positions ?: ignored);
	update_end(s);
	return err;
}
