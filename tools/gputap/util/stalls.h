/* SPDX-License-Identifier: MIT */
/* Stall reasons and shares, as the views put them to the user. */
#ifndef GPUTAP_UTIL_STALLS_H
#define GPUTAP_UTIL_STALLS_H

#include <gputap.h>

#include "util/quantity.h"

/* What a stall reason means, and what usually helps. */
const char *stall_advice(enum gputap_stall stall);
/* Prints stall_advice() on standard output, for each reason whose bit is set in @stalls. */
void print_advice(uint32_t stalls);
/* The reason with the largest of @counts. A stall wins over `active` if they are equal. */
enum gputap_stall leading_stall(const uint64_t *counts);
/* 0 if @whole is 0. */
double percent(uint64_t part, uint64_t whole);
/* The same as text. A small share is "under 0.1%", so that it is not taken for zero. */
struct quantity format_share(uint64_t part, uint64_t whole);

#endif /* GPUTAP_UTIL_STALLS_H */
