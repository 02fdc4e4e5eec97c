/* SPDX-License-Identifier: MIT */
/* Matches the source lines of two builds through an edit. */
#ifndef GPUTAP_PROFILE_COMPARE_LINES_H
#define GPUTAP_PROFILE_COMPARE_LINES_H

#include "profile/profile.h"

/*
 * @before and @after are vectors of struct gputap_breakdown_row, of the two profiles. Sets
 * line_before in each row, and gives a row of @before the file and line that its code has now.
 * Returns 0 or -ENOMEM.
 */
int match_lines(const struct gputap_profile *profile_before, struct vector *before,
		const struct gputap_profile *profile_after, struct vector *after);

#endif /* GPUTAP_PROFILE_COMPARE_LINES_H */
