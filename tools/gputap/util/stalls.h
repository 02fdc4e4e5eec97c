/* SPDX-License-Identifier: MIT */
/* Stall reasons and shares, as the views put them to the user. */
#ifndef GPUTAP_UTIL_STALLS_H
#define GPUTAP_UTIL_STALLS_H

#include <gputap-capture.h>

#include "util/quantity.h"

#define SPILL_ADVICE "keep fewer values live, or use a smaller sub-group or more registers"

/* What a stall reason means, and what usually helps. */
const char *stall_advice(enum gputap_stall stall);
/* The same for what a scoreboard stall waits for. If that is unknown, it is the advice for sbid. */
const char *cause_advice(enum gputap_cause cause);

/* What a view has shown, and so must explain. It starts as zeros. */
struct advice {
	uint32_t stalls; /* a bit for each reason */
	uint32_t causes; /* a bit for each cause */
};

/* Notes that @stall leads somewhere. For a scoreboard stall, a known @cause takes its place. */
void advice_add(struct advice *advice, enum gputap_stall stall, enum gputap_cause cause);
/* Prints a line for each on standard output. */
void advice_print(const struct advice *advice);
/* The reason with the largest of @counts. A stall wins over `active` if they are equal. */
enum gputap_stall leading_stall(const uint64_t *counts);
/* 0 if @whole is 0. */
double percent(uint64_t part, uint64_t whole);
/* The same as text. A small share is "under 0.1%", so that it is not taken for zero. */
struct quantity format_share(uint64_t part, uint64_t whole);

#endif /* GPUTAP_UTIL_STALLS_H */
