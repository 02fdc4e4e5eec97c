/* SPDX-License-Identifier: MIT */
/*
 * The totals of OA metrics and counters, for report and stat: begin, then a block of values for each
 * place and interval, then end. Each block is flushed. Warnings go to standard error.
 */
#ifndef GPUTAP_OUTPUT_TOTALS_H
#define GPUTAP_OUTPUT_TOTALS_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>

#include "output/recording.h"
#include "output/writer.h"

/* The columns that CSV has after metric, value and unit. JSON always has the first four. */
#define TOTALS_HOST (1u << 0)
#define TOTALS_DEVICE (1u << 1)
#define TOTALS_TILE (1u << 2)
#define TOTALS_SET (1u << 3)
#define TOTALS_TIME (1u << 4) /* the blocks are intervals */
#define TOTALS_RUNNING (1u << 5) /* a counter shared its hardware */
#define TOTALS_KERNEL (1u << 6) /* some blocks are of one kernel */

struct totals {
	/* The caller sets these. */
	FILE *file;
	const struct writer_format *format; /* NULL for a table */
	unsigned int columns; /* TOTALS_* */
	struct writer *writer; /* of the document that the totals go into; NULL if they are alone */
	bool filters_time; /* a filter, and not the recorder, may be why reports are too few */
	/* These start as zero. */
	struct writer own_writer;
	size_t blocks; /* how many have been printed */
	unsigned int warned_states; /* a bit for each enum gputap_total_state */
	bool warned_shared;
};

/* Where and when a block was measured. What is unknown is NULL, "" or GPUTAP_TILE_UNKNOWN. */
struct totals_place {
	const char *host;
	const char *device;
	uint32_t tile;
	const char *set;
	uint64_t time_ns; /* with TOTALS_TIME: the end of the interval, from the start of the run */
	const struct gputap_profile_totals *of_kernel; /* NULL for the whole GPU */
};

/* The values of one block. */
struct total_list {
	struct gputap_total *values; /* to free() */
	size_t count;
	enum gputap_total_state state; /* of an OA set as a whole; for counters, measured */
	bool is_media; /* the set ran on a media unit */
};

/* The whole run, in all places. */
struct totals_summary {
	struct gputap_profile_counts counts; /* of OA reports */
	struct recording recording; /* 0 if unknown */
	bool counters_only; /* there was no OA stream, so a table counts no reports */
	bool truncated; /* the caller warns of this and of the gaps, as it knows the cause */
	size_t gap_count;
	const struct gputap_gap *const *gaps;
};

/* As gputap_total_from_oa(). A negative errno has printed its cause; free the list even then. */
int totals_of_oa(struct gputap_group *const *groups, size_t group_count,
		 const struct gputap_oa_deltas *deltas, bool lost, struct total_list *list);
/* The same with gputap_total_from_set(). */
int totals_of_set(const struct gputap_profile_totals *set, struct total_list *list);

const char *total_state_name(enum gputap_total_state state);
double total_real(const struct gputap_total *total);
/* Its value as a table shows it, or its state, such as "<idle>". To free(). */
char *total_text(const struct gputap_total *total);
/* The TOTALS_* columns in which two places differ. */
unsigned int totals_columns(const struct totals_place *a, const struct totals_place *b);

void totals_begin(struct totals *totals);
/* Prints a block. Warns, once each, of an idle GPU, of too few reports and of shared counters. */
void totals_print_list(struct totals *totals, const struct totals_place *place,
		       const struct total_list *list);
/* Prints the summary, and warns of loss. The caller checks the file for errors. */
void totals_end(struct totals *totals, const struct totals_summary *summary);

#endif /* GPUTAP_OUTPUT_TOTALS_H */
