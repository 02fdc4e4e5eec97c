/* SPDX-License-Identifier: MIT */
/* The output formats of a report. Each prints to standard output, which main() checks. */
#ifndef GPUTAP_FORMAT_H
#define GPUTAP_FORMAT_H

#include <gputap-capture.h>

#include "output/totals.h"
#include "util/rows.h"

struct timeline;

struct report {
	struct gputap_profile *profile;
	struct profile_request *request;
	const struct gputap_profile_info *info;
	enum row_key key;
	struct rows all;
	size_t rows; /* how many to print, from the first on */
	struct timeline *timeline; /* for the page */
	bool totals_follow;
};

/* Of a kernel's row; 0 if they are unknown, or the row is of another kind. */
static inline uint64_t report_launches(const struct report *report, const struct row *row)
{
	return report->key == BY_KERNEL && row->symbol ?
		       gputap_profile_launches(report->profile, row->symbol) :
		       0;
}

/* The stalls. If totals follow, each ends with what joins them on. */
void format_table(const struct report *report);
void format_csv(const struct report *report);
void format_json(const struct report *report);
/* These have no rows, and no totals after them. */
void format_folded(const struct report *report);
void format_html(const struct report *report);

/* @nested totals end the JSON object of the stalls. A negative errno has printed its cause. */
int format_totals(const struct report *report, enum totals_format format, bool nested);

#endif /* GPUTAP_FORMAT_H */
