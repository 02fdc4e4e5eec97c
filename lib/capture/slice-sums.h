/* SPDX-License-Identifier: MIT */
/*
 * Sums the stall records of slices, batch by batch.
 *
 * The ring may overwrite a batch while it is read, and that shows only afterwards. It is rare, so
 * staging adds the records straight to the open slice, and packs them: it copies the quarter of each
 * that matters. If the batch is not committed, that copy is subtracted again.
 *
 * A large batch is shared among threads, each with a table of its own. The threads have ended when
 * a call returns. They divide a batch among them and not the tiles, so they help with any number of
 * tiles, however unevenly those are loaded.
 */
#ifndef GPUTAP_CAPTURE_SLICE_SUMS_H
#define GPUTAP_CAPTURE_SLICE_SUMS_H

#include "decode/stall.h"

/* As many as the largest batch of any GPU, of 32 MiB, can keep busy. */
#define MAX_SUM_THREADS 4

/* The sums of one stream's slice. All zeros is empty. */
struct slice_sums {
	struct stall_table tables[MAX_SUM_THREADS];
	size_t table_count;
};

/* The latest stall batch that a writer has staged, of any stream. All zeros is none. */
struct staged_stalls {
	unsigned char *packed;
	size_t capacity_bytes;
	size_t records;
	struct slice_sums *tentative; /* the sums that have the batch though it is not committed */
};

/*
 * The functions that return an int give 0, or a negative errno with a message. After a failure, the
 * sums can only be freed.
 */
/*
 * For a new stream whose batches can have @max_records. If those are large, it takes the memory for
 * them now: a ring holds only a few, and would overwrite them during the page faults.
 */
int slice_sums_prepare(struct slice_sums *sums, struct staged_stalls *staged,
		       const struct stall_layout *layout, uint64_t max_records);
/* Replaces the @staged batch with one for @sums, and keeps no pointer to @data. */
int slice_sums_stage(struct slice_sums *sums, struct staged_stalls *staged,
		     const struct stall_layout *layout, const void *data, size_t records);
/* Makes the batch that was staged for @sums a part of them. Call it at most once for each batch. */
int slice_sums_commit(struct slice_sums *sums, struct staged_stalls *staged);
/* Ends the slice: gives the *@table that has all its committed batches, which the caller drains. */
int slice_sums_collect(struct slice_sums *sums, struct staged_stalls *staged,
		       struct stall_table **table);
/* Leaves @sums empty. */
void slice_sums_free(struct slice_sums *sums);
void staged_stalls_free(struct staged_stalls *staged);

#endif /* GPUTAP_CAPTURE_SLICE_SUMS_H */
