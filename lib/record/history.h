/* SPDX-License-Identifier: MIT */
/*
 * A stream that is joined with its history begins at the oldest batch in its rings. This skips the
 * batches before the requested time. Records that were overwritten before the first batch that is
 * kept do not count as lost: they make the history shorter.
 */
#ifndef GPUTAP_RECORD_HISTORY_H
#define GPUTAP_RECORD_HISTORY_H

#include <gputap.h>
#include <stdbool.h>

/* As in gputap_streamer_info. */
struct stream_counts {
	uint64_t records;
	uint64_t lost_records;
	uint64_t overflows;
	uint64_t lost_buffers;
};

/* All zeros keeps every batch. */
struct history {
	uint64_t since_ns; /* the requested time */
	uint32_t seeking_tiles; /* a bit for each tile of which no batch was kept yet */
	uint32_t skipped_tiles; /* and for each of which a batch was skipped */
	struct stream_counts skipped;
	uint64_t from_ns; /* since when all tiles have their records */
	bool overwritten; /* from_ns is late because a ring had wrapped */
};

void history_begin(struct history *history, const struct gputap_streamer_info *streamer,
		   uint64_t since_ns);
/*
 * Whether @batch is to be delivered. Clears `lost_records` in the first batch that is kept: that
 * loss predates the requested time.
 */
bool history_keeps(const struct history *history, struct gputap_batch *batch);
/* Accounts for @batch, as the streamer gave it, once it is known to have been intact. */
void history_account(struct history *history, const struct gputap_batch *batch);
/* The streamer is closed. Every batch of a later one is kept. */
void history_end(struct history *history);

#endif /* GPUTAP_RECORD_HISTORY_H */
