// SPDX-License-Identifier: MIT
/* Finds where the history in a stream's rings reaches the requested time. */
#include "base/util.h"
#include "record/history.h"

void history_begin(struct history *history, const struct gputap_streamer_info *streamer,
		   uint64_t since_ns)
{
	uint32_t i;

	*history = (struct history){ .since_ns = since_ns, .from_ns = since_ns };
	for (i = 0; i < streamer->stream_count; i++) {
		history->seeking_tiles |= 1u << streamer->streams[i]->tile;
		history->from_ns = MAX(history->from_ns, streamer->streams[i]->start_ns);
	}
}

bool history_keeps(const struct history *history, struct gputap_batch *batch)
{
	if (!(history->seeking_tiles & 1u << batch->stream->tile))
		return true;
	batch->lost_records = 0;
	return batch->time_ns > history->since_ns;
}

void history_account(struct history *history, const struct gputap_batch *batch)
{
	const uint32_t tile = 1u << batch->stream->tile;

	if (!(history->seeking_tiles & tile))
		return;
	history->skipped.lost_records += batch->lost_records;
	if (batch->time_ns <= history->since_ns) {
		history->skipped.records += batch->records;
		history->skipped.overflows += batch->overflows;
		history->skipped.lost_buffers += batch->lost_buffers;
		history->skipped_tiles |= tile;
		return;
	}
	history->seeking_tiles &= ~tile;
	/* The stream had records just before this batch, and the ring no longer has them. */
	if (batch->lost_records || (batch->position && !(history->skipped_tiles & tile))) {
		history->from_ns = MAX(history->from_ns, batch->prev_time_ns);
		history->overwritten = true;
	}
}

void history_end(struct history *history)
{
	history->skipped = (struct stream_counts){};
	history->seeking_tiles = 0;
}
