/* SPDX-License-Identifier: MIT */
/*
 * Sums the stall records of slices, batch by batch.
 *
 * The ring may overwrite a batch while it is read, so its records cannot go straight into the sums.
 * Staging packs them: it copies the quarter of each record that matters. A batch that is committed
 * is summed from that copy while the next one is packed, or when a slice ends.
 *
 * A large batch is cut into parts, each with a thread and sums of its own. The threads have ended
 * when a call returns. They divide a batch among them and not the tiles, so they help with any
 * number of tiles, however unevenly those are loaded.
 */
#ifndef GPUTAP_CAPTURE_SLICE_SUMS_H
#define GPUTAP_CAPTURE_SLICE_SUMS_H

#include "base/vector.h"
#include "decode/stall.h"

/* As many as the largest batch of any GPU, of 32 MiB, can keep busy. */
#define MAX_BATCH_PARTS 4

/* The sums of one stream's slice. All zeros is empty. */
struct slice_sums {
	struct stall_table tables[MAX_BATCH_PARTS]; /* for each part of the batches */
	size_t table_count;
};

struct packed_batch {
	const struct stall_layout *layout;
	struct vector bytes[MAX_BATCH_PARTS];
	size_t records[MAX_BATCH_PARTS];
	size_t part_count;
};

/* The batches of all streams on their way to the sums. All zeros is empty. */
struct stall_pipeline {
	struct packed_batch staged, committed;
	struct slice_sums *destination; /* of the committed batch */
};

/*
 * The functions that return an int give 0, or a negative errno with a message. After a failure,
 * some sums may lack a part of a committed batch.
 */
/* Replaces the staged batch, and keeps no pointer to @data. */
int stall_pipeline_stage(struct stall_pipeline *pipeline, const struct stall_layout *layout,
			 const void *data, size_t records);
/* Makes the staged batch a part of @sums. Call it at most once after each staging. */
int stall_pipeline_commit(struct stall_pipeline *pipeline, struct slice_sums *sums);
/* Gives @count @rows of @sums in the order of their IPs. They are valid until @sums changes. */
int stall_pipeline_get_rows(struct stall_pipeline *pipeline, struct slice_sums *sums,
			    const struct gputap_stall_row **rows, size_t *count);
void stall_pipeline_free(struct stall_pipeline *pipeline);

/* Call it after stall_pipeline_get_rows(), to begin the next slice. */
void slice_sums_clear(struct slice_sums *sums);
void slice_sums_free(struct slice_sums *sums);

#endif /* GPUTAP_CAPTURE_SLICE_SUMS_H */
