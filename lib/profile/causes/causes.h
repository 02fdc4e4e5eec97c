/* SPDX-License-Identifier: MIT */
/* What the scoreboard stalls of a profile's rows wait for. */
#ifndef GPUTAP_PROFILE_CAUSES_CAUSES_H
#define GPUTAP_PROFILE_CAUSES_CAUSES_H

#include "profile/profile.h"

static inline uint64_t sbid_samples(const struct row *row)
{
	return row->public.stalls.count[GPUTAP_STALL_SBID];
}

/* Sets *@waiter to the instruction of @row if that has scoreboard stalls of a known cause, or NULL. */
int causes_find_waiter(struct gputap_profile *profile, const struct row *row,
		       const struct gputap_instruction **waiter);
/*
 * Divides @row into its scoreboard stalls and the rest. The first get the offset of the instruction
 * that @waiter waits for, if there is only one.
 */
void causes_split_row(const struct row *row, const struct gputap_instruction *waiter,
		      struct row *wait, struct row *rest);

/* Finds the cause that most of some scoreboard stalls have. It starts as zeros. */
struct cause_tally {
	uint64_t samples[GPUTAP_CAUSE_SEVERAL + 1];
	enum gputap_cause leader;
};

int cause_tally_add(struct cause_tally *tally, struct gputap_profile *profile,
		    const struct row *row);

#endif /* GPUTAP_PROFILE_CAUSES_CAUSES_H */
