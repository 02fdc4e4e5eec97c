/* SPDX-License-Identifier: MIT */
/* The views of gputap report. Each prints to standard output, which main() checks for errors. */
#ifndef GPUTAP_OUTPUT_REPORT_REPORT_H
#define GPUTAP_OUTPUT_REPORT_REPORT_H

#include <gputap-capture.h>

#include "base/vector.h"
#include "output/writer.h"

struct profile_request;

struct report {
	struct gputap_profile *profile;
	const struct gputap_profile_info *info;
	const char *source_dir; /* NULL if the source is where the debug data says */
	/* These two are for the page. */
	const struct profile_request *request;
	const struct vector *messages; /* char *: all that was said of the profile */
	/* The rest is for a table and for a writer. */
	bool filters_time; /* it covers only a part of the recorded time */
	bool has_intervals;
	enum gputap_key key;
	const struct gputap_breakdown *breakdown;
	size_t row_count; /* how many of its rows a table has, from the first on */
	size_t row_limit; /* how many rows a list, or an interval of it, may have */
};

/* Adds the samples of @row, and those of each stall reason. */
void describe_samples(struct fields *fields, const struct gputap_breakdown_row *row);

void report_print_stalls(const struct report *report);
/* The part of that for a profile with timed launches, by kernel. */
void report_print_times(const struct report *report);
/* Leaves its object open, so that the totals can go into it. */
void report_write_stalls(const struct report *report, struct writer *writer);
/* With a @writer of NULL, prints a table. A negative errno has printed its cause. */
int report_totals(const struct report *report, struct writer *writer);

/* This shows the whole profile, and has no rows. It needs stacks. */
void report_print_folded(const struct report *report);

#endif /* GPUTAP_OUTPUT_REPORT_REPORT_H */
