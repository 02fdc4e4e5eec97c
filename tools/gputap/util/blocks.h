/* SPDX-License-Identifier: MIT */
/* The consumer of stat, top and serve: it sums what the taps deliver over an interval. */
#ifndef GPUTAP_BLOCKS_H
#define GPUTAP_BLOCKS_H

#include "output/totals.h"
#include "util/excerpt.h"
#include "util/tap.h"

/* What is summed of a stream. */
struct block_sums {
	uint64_t records;
	uint64_t stalls[GPUTAP_STALL_SLOTS];
	struct gputap_oa_deltas deltas;
	bool lost;
};

/* One tile of a stream, or the counters of one GPU. It has copies of what a tap loses in a gap. */
struct block {
	const struct tap *tap;
	struct totals_place place;
	char *family; /* of the GPU, and its driver; NULL for a PMU of no GPU */
	char *driver;
	enum gputap_layout layout;
	struct gputap_group *group;
	size_t counter_count;
	struct gputap_counter_info *counters;

	/* The interval under way. */
	struct block_sums sums;
	struct excerpt excerpt;
	struct gputap_reading *readings;

	/* The latest that has ended. */
	struct block_sums ended;
	struct total_list list;

	/* All that have ended. */
	uint64_t stall_totals[GPUTAP_STALL_SLOTS];
	double *value_totals; /* for each of the list; NAN until it is measured */
};

/* The state of a run must begin with this. Zero it. */
struct blocks {
	struct block *items;
	size_t count;
	bool excerpts; /* keep one of each stall stream */
	struct block *staged_block;
	struct block_sums staged;
};

#define blocks_for_each(block, blocks) \
	for ((block) = (blocks)->items; (block) < (blocks)->items + (blocks)->count; (block)++)

/* The calls of struct consumer. A tap has its blocks from the first. */
int blocks_begin(struct tap *tap);
int blocks_stage(struct tap *tap, const struct gputap_batch *batch);
int blocks_commit(struct tap *tap);
int blocks_add_readings(struct tap *tap, uint64_t from_ns, uint64_t to_ns);

#define BLOCKS_CONSUMER                                                                       \
	.quiet = true, .begin = blocks_begin, .stage = blocks_stage, .commit = blocks_commit, \
	.add_readings = blocks_add_readings

/* Evaluate the interval, and begin the next. A negative errno has printed its cause. */
int blocks_end_interval(struct blocks *blocks);
void blocks_free(struct blocks *blocks);

#endif /* GPUTAP_BLOCKS_H */
