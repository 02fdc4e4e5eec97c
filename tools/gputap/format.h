/* SPDX-License-Identifier: MIT */
/* The output formats of a report. Each prints to standard output, which main() checks. */
#ifndef GPUTAP_FORMAT_H
#define GPUTAP_FORMAT_H

#include <gputap-capture.h>

#include "totals.h"

struct report {
	const struct gputap_profile *profile;
	const struct gputap_profile_info *info;
	size_t rows; /* how many to print, from the first on */
	bool totals_follow;
};

/* The stalls. If totals follow, each ends with what joins them on. */
void format_table(const struct report *report);
void format_csv(const struct report *report);
void format_json(const struct report *report);

/* @nested totals end the JSON object of the stalls. A negative errno has printed its cause. */
int format_totals(const struct report *report, enum totals_format format, bool nested);

#endif /* GPUTAP_FORMAT_H */
