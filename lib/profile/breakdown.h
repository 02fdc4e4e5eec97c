/* SPDX-License-Identifier: MIT */
/* The inside of a breakdown, for breakdown.c and causes/breakdown-rows.c. */
#ifndef GPUTAP_PROFILE_BREAKDOWN_H
#define GPUTAP_PROFILE_BREAKDOWN_H

#include "profile/profile.h"

struct gputap_breakdown {
	struct gputap_breakdown_info info;
	struct gputap_profile *profile; /* NULL for a comparison, and for that of a namer */
	enum gputap_key key;
	struct vector rows; /* struct gputap_breakdown_row */
	struct vector stats; /* struct gputap_launch_stats, to which the rows point */
	struct vector waiters; /* struct gputap_waiter, likewise */
};

/* The row that @from is summed into, with only its samples. */
struct gputap_breakdown_row breakdown_make_row(struct gputap_profile *profile,
					       const struct row *from, enum gputap_key key);
/* Orders two rows by their keys. Equal ones are one row of @breakdown. */
int breakdown_compare_keys(const struct gputap_breakdown *breakdown,
			   const struct gputap_breakdown_row *a,
			   const struct gputap_breakdown_row *b);

/* Appends to @rows those that @from gives by cause: one for its wait, and one for the rest. */
int breakdown_add_by_cause(struct vector *rows, struct gputap_profile *profile,
			   const struct row *from);
/* Gives each moved row of a finished breakdown by cause its waiters. */
int breakdown_list_waiters(struct gputap_breakdown *breakdown);

#endif /* GPUTAP_PROFILE_BREAKDOWN_H */
