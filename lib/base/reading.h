/* SPDX-License-Identifier: MIT */
/* Sums of a counter's readings. */
#ifndef GPUTAP_BASE_READING_H
#define GPUTAP_BASE_READING_H

#include <gputap.h>

static inline void reading_add(struct gputap_reading *sum, const struct gputap_reading *reading)
{
	sum->value += reading->value;
	sum->base += reading->base;
	sum->enabled_ns += reading->enabled_ns;
	sum->running_ns += reading->running_ns;
}

#endif /* GPUTAP_BASE_READING_H */
