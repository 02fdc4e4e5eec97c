/* SPDX-License-Identifier: MIT */
/* The warnings of lost records, for every subcommand that records or reads them. */
#ifndef GPUTAP_UTIL_LOSS_H
#define GPUTAP_UTIL_LOSS_H

#include <gputap-capture.h>
#include <stdbool.h>

struct loss {
	enum gputap_unit unit;
	struct gputap_profile_counts counts;
	/* The rest is optional. A recorder knows it, and it makes the advice more exact. */
	const char *where; /* such as a GPU's address; it begins each warning */
	uint64_t ring_bytes;
	bool direct; /* the stream was read from the driver, without gputap.ko */
};

/* Prints a warning, with its remedy, for each kind of loss that occurred. */
void warn_loss(const struct loss *loss);

/*
 * Whether OA totals leave out some time. A report that the unit dropped does not count, as its
 * counters ran on. Totals that have no value for this reason are shown as "lost".
 */
static inline bool loss_leaves_out_time(uint64_t lost_records, uint64_t lost_buffers)
{
	return lost_records || lost_buffers;
}

#endif /* GPUTAP_UTIL_LOSS_H */
