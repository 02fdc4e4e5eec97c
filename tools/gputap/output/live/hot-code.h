/* SPDX-License-Identifier: MIT */
/* The table of the hottest code in gputap top. */
#ifndef GPUTAP_OUTPUT_LIVE_HOT_CODE_H
#define GPUTAP_OUTPUT_LIVE_HOT_CODE_H

#include <gputap-capture.h>
#include <stdbool.h>

/* Whether any of the first @rows of @breakdown has more to show than an IP. */
bool hot_code_has_names(const struct gputap_breakdown *breakdown, size_t rows);
/* The headings and those rows as escaped lines, to free(). Names are shortened to fit @columns. */
char *hot_code_table(const struct gputap_breakdown *breakdown, size_t rows, int columns);
/* What the user must know to trust those rows, or NULL. */
const char *hot_code_caveat(const struct gputap_breakdown *breakdown, size_t rows);

#endif /* GPUTAP_OUTPUT_LIVE_HOT_CODE_H */
