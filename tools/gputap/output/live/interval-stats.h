/* SPDX-License-Identifier: MIT */
/* For stat, top and serve: sums what a recorder delivers over each interval, and evaluates it. */
#ifndef GPUTAP_INTERVAL_STATS_H
#define GPUTAP_INTERVAL_STATS_H

#include <gputap-capture.h>

#include "base/vector.h"
#include "output/totals.h"
#include "util/live/ip-reservoir.h"

struct stream_sums {
	uint64_t records;
	uint64_t early_records; /* OA reports from before the start, which @records leaves out */
	uint64_t from_ns, to_ns; /* the drains around those records */
	uint64_t covered_ns; /* when the GPU took the latest OA report that has come */
	uint64_t stalls[GPUTAP_STALL_SLOTS];
	uint64_t stall_cycles[GPUTAP_STALL_SLOTS]; /* each sample times the period that it had */
	struct gputap_oa_deltas deltas;
	bool lost; /* the sums leave out some time */
};

/* Of one tile of a stream, or of one GPU's counters. It keeps copies, which outlast a gap. */
struct interval_stats {
	const struct gputap_recorder_source *source;
	struct totals_place place;
	char *family; /* of the GPU, and its driver; NULL for a PMU of no GPU */
	char *driver;
	struct gputap_stream_info stream; /* of stalls */
	struct gputap_group *group;
	size_t counter_count;
	struct gputap_counter_info *counters;

	/* The interval under way. */
	struct stream_sums sums;
	struct stream_sums later; /* OA reports that came early, and are of the next interval */
	struct ip_reservoir reservoir;
	struct gputap_reading *readings;

	/* The latest interval that has ended. */
	struct stream_sums ended;
	struct total_list list;
	struct gputap_breakdown *hot_code; /* by line; NULL without a namer or stall records */

	/* All intervals that have ended. */
	uint64_t early_records;
	uint64_t stall_totals[GPUTAP_STALL_SLOTS];
	double stall_cycle_totals[GPUTAP_STALL_SLOTS];
	double *value_totals; /* for each value of the list; NAN until it is measured */
};

struct stats_table {
	struct gputap_recorder_consumer consumer; /* give this to the recorder */
	struct vector rows; /* of struct interval_stats */
	struct gputap_namer *namer; /* NULL unless it finds the hottest code */
	/* If set, OA reports count by the time that the GPU took them, against these times. */
	const struct gputap_recorder_info *times;
	struct interval_stats *staged_row;
	/* What that row's sums become if the batch is committed. */
	struct stream_sums staged_sums, staged_later;
};

/* The table must not move afterwards. */
void stats_table_init(struct stats_table *table, bool finds_hot_code);
void stats_table_free(struct stats_table *table);
/* Adds the rows of an open source, unless it has them. Fails with the library's message. */
int stats_table_add_source(struct stats_table *table, const struct gputap_recorder_source *source);
/* Lets the namer drop what only intervals that ended by @ns need. Errors are as for the next. */
int stats_table_forget(struct stats_table *table, uint64_t ns);
/* Evaluates the interval, and begins the next. A negative errno has printed its cause. */
int stats_table_end_interval(struct stats_table *table);
/* After the last interval: the OA reports from before the start and after the end. */
uint64_t stats_table_unused_reports(const struct stats_table *table);
/* The first row that has the family and driver of the GPU at @address, or NULL. */
const struct interval_stats *stats_table_find_gpu(const struct stats_table *table,
						  const char *address);

#endif /* GPUTAP_INTERVAL_STATS_H */
