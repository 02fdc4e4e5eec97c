/* SPDX-License-Identifier: MIT */
/*
 * Totals of metrics as a table, CSV or JSON, for report and stat: begin, then a block of values for
 * each place and interval, then end. Each block is flushed. Warnings go to standard error.
 */
#ifndef GPUTAP_TOTALS_H
#define GPUTAP_TOTALS_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>

enum totals_format {
	TOTALS_TABLE,
	TOTALS_CSV,
	TOTALS_JSON,
};

/* The columns that CSV has after metric, value and unit. JSON always has all but the time. */
#define TOTALS_HOST (1u << 0)
#define TOTALS_DEVICE (1u << 1)
#define TOTALS_TILE (1u << 2)
#define TOTALS_SET (1u << 3)
#define TOTALS_TIME (1u << 4) /* the blocks are intervals */
#define TOTALS_RUNNING (1u << 5) /* a counter shared its hardware */

/* Zero it, and set the first three. */
struct totals {
	FILE *file;
	enum totals_format format;
	unsigned int columns; /* TOTALS_* */
	bool nested; /* the JSON object is the last member of another, and ends that too */
	size_t blocks;
	size_t rows;
	unsigned int warned; /* a bit for each enum total_state */
	bool warned_shared;
};

/* Where and when a block was measured. What is unknown is NULL, "" or GPUTAP_TILE_UNKNOWN. */
struct totals_place {
	const char *host;
	const char *device;
	uint32_t tile;
	const char *set;
	uint64_t time_ns; /* with TOTALS_TIME: the end of the interval, from the start of the run */
};

/* Only a measured value is printed as a number. */
enum total_state {
	TOTAL_MEASURED,
	TOTAL_NOT_MEASURED, /* too few reports, or a value that is not finite */
	TOTAL_NOT_COUNTED, /* a counter that did not run */
	TOTAL_IDLE, /* reports came, and the GPU's clock stood still */
	TOTAL_LOST, /* loss left no pair of reports */
};

struct total {
	const char *name;
	const char *unit;
	enum total_state state;
	enum gputap_value_type type;
	union gputap_value value;
	double running; /* if it shared its hardware, the percent of the time that it ran; else 0 */
};

/* The values of one block, to free(). */
struct total_list {
	struct total *values;
	size_t count;
	enum total_state state; /* of an OA set as a whole */
};

/* Of the whole run and all places. The counts are those of gputap_streamer_info. */
struct totals_summary {
	uint64_t records;
	uint64_t lost_records;
	uint64_t unmerged_records; /* those of the lost of which the caller warns */
	uint64_t hardware_overflows; /* lost reports and lost buffers */
	uint64_t lost_buffers;
	uint64_t duration_ns; /* 0 if unknown */
	bool counters_only; /* there was no OA stream, so a table counts no reports */
	bool truncated; /* the caller warns of this and of the gaps, as it knows the cause */
	size_t gap_count;
	const struct gputap_gap *const *gaps;
};

/* Its state, which for a value that is not finite is not measured. */
enum total_state total_state(const struct total *total);
double total_real(const struct total *total);
/* Its value or its state as a table has it, to free(). */
char *total_text(const struct total *total);

/* "table", "csv" or "json", in any letter case. Returns 0 or EXIT_USAGE. */
int totals_parse_format(const char *text, enum totals_format *format);
/* The columns that tell two places apart. Join those of each place with the first. */
unsigned int totals_columns(const struct totals_place *a, const struct totals_place *b);

void totals_begin(struct totals *totals);
void totals_print(struct totals *totals, const struct totals_place *place,
		  const struct total *values, size_t count);
/*
 * totals-oa.c. Evaluate each metric of @groups once, which are all of one set. @lost says that
 * reports were lost in this time. A negative errno has printed its cause; free the list even then.
 */
int totals_of_oa(struct gputap_group *const *groups, size_t group_count,
		 const struct gputap_oa_deltas *deltas, bool lost, struct total_list *list);
/* Print a block, and warn of an idle GPU and of too few reports, once each. */
void totals_print_list(struct totals *totals, const struct totals_place *place,
		       const struct total_list *list);
/* totals-counter.c. A value for totals_print(), with the texts of @counter. */
struct total totals_of_counter(const struct gputap_counter_info *counter,
			       const struct gputap_reading *reading);
/* Print the summary, and warn of loss. The caller checks the file for errors. */
void totals_end(struct totals *totals, const struct totals_summary *summary);

/* The warnings of totals_end() alone. */
void totals_warn_loss(const struct totals_summary *summary);

#endif /* GPUTAP_TOTALS_H */
