/* SPDX-License-Identifier: MIT */
/* What every view says about whose its samples are, and how much each of them weighs. */
#ifndef GPUTAP_ATTRIBUTION_H
#define GPUTAP_ATTRIBUTION_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/vector.h"

/* Such samples are marked in every view, and no advice is drawn from them. */
static inline bool is_in_doubt(const struct gputap_breakdown_row *row)
{
	return row->attribution == GPUTAP_ATTRIBUTION_CONTENDED ||
	       row->attribution == GPUTAP_ATTRIBUTION_OTHER;
}

/* What shares go by: cycles, or samples where those are unknown. */
static inline uint64_t weight_of(uint64_t cycles, uint64_t samples)
{
	return cycles ?: samples;
}

/* "COMMAND (PID)", unescaped, to free(). Either may be unknown: NULL or "", and 0. */
char *process_caption(const char *command, uint32_t pid);

/*
 * Sentences, without a full stop, on the samples that are in doubt and on how they were weighed.
 * Returns a vector of char *, for vector_free_each(). The texts are not escaped.
 */
struct vector attribution_notes(const struct gputap_profile *profile);

#endif /* GPUTAP_ATTRIBUTION_H */
