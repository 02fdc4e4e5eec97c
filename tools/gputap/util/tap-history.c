// SPDX-License-Identifier: MIT
/*
 * Finds where a ring's history reaches the time that was asked for. What was overwritten before the
 * first batch that is taken is no loss of the reader's: it shortens the history.
 */
#include <sys/param.h>

#include "base/util.h"
#include "util/tap.h"

void history_begin(struct tap *tap)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(tap->probe.streamer);
	struct tap_history *history = &tap->history;
	uint32_t i;

	history->from_ns = tap->run->since_ns;
	for (i = 0; i < info->stream_count; i++) {
		history->seeking |= 1u << info->streams[i]->tile;
		history->from_ns = MAX(history->from_ns, info->streams[i]->start_ns);
	}
}

static bool is_seeking(const struct tap *tap, const struct gputap_batch *batch)
{
	return tap->history.seeking & 1u << batch->stream->tile;
}

bool history_wants(const struct tap *tap, struct gputap_batch *batch)
{
	if (!is_seeking(tap, batch))
		return true;
	batch->lost_records = 0;
	return batch->time_ns > tap->run->since_ns;
}

void history_note(struct tap *tap, const struct gputap_batch *batch)
{
	const uint32_t tile = 1u << batch->stream->tile;
	struct tap_history *history = &tap->history;

	if (!is_seeking(tap, batch))
		return;
	history->skipped.lost_records += batch->lost_records;
	if (batch->time_ns <= tap->run->since_ns) {
		history->skipped.records += batch->records;
		history->skipped.overflows += batch->overflows;
		history->skipped.lost_buffers += batch->lost_buffers;
		history->passed |= tile;
		return;
	}
	history->seeking &= ~tile;
	if (batch->lost_records || (batch->position && !(history->passed & tile))) {
		history->from_ns = MAX(history->from_ns, batch->prev_time_ns);
		history->overwritten = true;
	}
}
