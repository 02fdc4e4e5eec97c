/* SPDX-License-Identifier: MIT */
/* The web page of gputap report. */
#ifndef GPUTAP_OUTPUT_PAGE_HTML_H
#define GPUTAP_OUTPUT_PAGE_HTML_H

#include "output/report/report.h"

/* What the page needs of its profile. It can zoom in on an hour and still show each slice of 100 ms. */
#define PAGE_FLAGS (GPUTAP_PROFILE_CAUSES | GPUTAP_PROFILE_CALLERS | GPUTAP_PROFILE_SCOPES)
#define PAGE_BINS 65536

void report_print_html(const struct report *report);

#endif /* GPUTAP_OUTPUT_PAGE_HTML_H */
