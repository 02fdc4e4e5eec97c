/* SPDX-License-Identifier: MIT */
/* The output formats of a report. Each prints to standard output, which main() checks. */
#ifndef GPUTAP_FORMAT_H
#define GPUTAP_FORMAT_H

#include <gputap-capture.h>

struct report {
	const struct gputap_profile *profile;
	const struct gputap_profile_info *info;
	size_t rows; /* how many to print, from the first on */
};

void format_table(const struct report *report);
void format_csv(const struct report *report);
void format_json(const struct report *report);

#endif /* GPUTAP_FORMAT_H */
