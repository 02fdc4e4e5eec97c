/* SPDX-License-Identifier: MIT */
/* Messages that say what a profile lacks, and why. */
#ifndef GPUTAP_UTIL_PROFILE_HINTS_H
#define GPUTAP_UTIL_PROFILE_HINTS_H

#include "util/profile/request.h"

/* It follows the result of request_filter_of_stalls(). */
#define HAS_NO_TOTALS "cannot apply to OA metrics and counters, which cover the whole GPU"
#define HINT_OF_KERNEL_TOTALS \
	"; after 'record --timing', 'report --by kernel' has OA metrics for each kernel"

/* How much a view shows of the code. It explains only what the user would miss in it. */
enum shown_code {
	SHOWS_NO_CODE,
	SHOWS_IPS,
	SHOWS_KERNELS,
	SHOWS_LINES,
	SHOWS_INSTRUCTIONS, /* and their lines */
};

/* Tells of samples that are in doubt, lost or lacking. Each message begins with @name, unless NULL. */
void profile_warn_stalls(const struct gputap_profile *profile,
			 const struct profile_request *request, const char *name);
/*
 * For a view that has OA metrics and counters: says what is left out of them. Returns false, after
 * an error, if a filter has left the view nothing to show.
 */
bool profile_check_totals(const struct gputap_profile *profile,
			  const struct profile_request *request);
/* Says why samples have no kernel or no line. Call it last, since looking up lines finds damage. */
void profile_explain_unknown(struct gputap_profile *profile, const struct profile_request *request,
			     enum shown_code shown);
/* Ends the sentence "The samples are ...", for an enum gputap_no_lines; 0 is for a gap in the lines. */
const char *why_no_line(uint32_t why_no_lines);

#endif /* GPUTAP_UTIL_PROFILE_HINTS_H */
