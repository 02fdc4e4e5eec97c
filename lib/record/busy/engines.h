/* SPDX-License-Identifier: MIT */
/* The busy time of a GPU's render and compute engines together, in the ticks of its clients. */
#ifndef GPUTAP_RECORD_BUSY_ENGINES_H
#define GPUTAP_RECORD_BUSY_ENGINES_H

#include <gputap.h>
#include <stdbool.h>

#include "base/vector.h"

/* All zeros is closed. While it is open, xe keeps the GPU awake, as it does for a stall stream. */
struct engines {
	struct vector counters; /* pointers to struct gputap_counter */
};

/* They stay closed if the driver lacks the counters, or this process the right to them. */
void engines_open(struct engines *engines, struct gputap_device *device);
void engines_close(struct engines *engines);
/* False if they are closed. A failure closes them. */
bool engines_read(struct engines *engines, uint64_t *ticks);

#endif /* GPUTAP_RECORD_BUSY_ENGINES_H */
