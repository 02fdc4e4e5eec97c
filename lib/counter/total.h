/* SPDX-License-Identifier: MIT */
/* libgputap exports this to libgputap-capture, in the version node GPUTAP_PRIVATE. */
#ifndef GPUTAP_COUNTER_TOTAL_H
#define GPUTAP_COUNTER_TOTAL_H

#include <gputap.h>

/* As gputap_counter_read(), but gives the kernel's running total, even if that has fallen. */
int gputap_counter_read_total(struct gputap_counter *counter, uint64_t *total);

#endif /* GPUTAP_COUNTER_TOTAL_H */
