/* SPDX-License-Identifier: MIT */
/* The inside of a breakdown, for the files that make one. */
#ifndef GPUTAP_PROFILE_BREAKDOWN_H
#define GPUTAP_PROFILE_BREAKDOWN_H

#include <string.h>

#include "base/util.h"
#include "profile/profile.h"

/* Until launches have joined a row of samples, their row has this in place of an attribution. */
#define ONLY_LAUNCHES UINT32_MAX

struct gputap_breakdown {
	struct gputap_breakdown_info info;
	struct gputap_profile *profile; /* NULL for a comparison, and for that of a namer */
	enum gputap_key key;
	struct vector rows; /* struct gputap_breakdown_row */
	struct vector stats; /* struct gputap_launch_stats, to which the rows point */
	struct vector waiters; /* struct gputap_waiter, likewise */
};

/* Which differences keep rows apart, beside those of the fields that a row has. */
struct grouping {
	enum gputap_key key;
	bool sums_attributions;
	bool is_comparison; /* code changes from run to run, so its name must do */
	bool splits_shapes; /* all rows are of launches, and those of each shape are summed apart */
	size_t max_rows; /* of each tile and interval; 0 for all */
	size_t omitted_count; /* the rows that it has cost so far */
};

static inline bool is_by_build(enum gputap_key key)
{
	return key == GPUTAP_BY_BUILD || key == GPUTAP_BY_BUILD_OFFSET;
}

static inline bool is_by_code(enum gputap_key key)
{
	return key != GPUTAP_BY_PROCESS && key != GPUTAP_BY_PHASE;
}

static inline bool is_by_whole_kernel(enum gputap_key key)
{
	return key == GPUTAP_BY_KERNEL || key == GPUTAP_BY_CALLER;
}

static inline bool is_doubtful(uint32_t attribution)
{
	return attribution == GPUTAP_ATTRIBUTION_CONTENDED ||
	       attribution == GPUTAP_ATTRIBUTION_OTHER;
}

static inline uint64_t time_of(const struct gputap_breakdown_row *row)
{
	return row->stats ? row->stats->time.total_ns : 0;
}

/* As strcmp(), with NULL last. */
static inline int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : ORDER(!a, !b);
}

/*
 * breakdown-keys.c
 */
struct grouping breakdown_grouping(const struct gputap_profile *profile, enum gputap_key key);
/* The row that @from is summed into, with only its samples. */
struct gputap_breakdown_row breakdown_make_row(struct gputap_profile *profile,
					       const struct row *from, enum gputap_key key);
/* The same for launches. It has no `stats` yet. */
struct gputap_breakdown_row breakdown_make_launch_row(struct gputap_profile *profile,
						      const struct launch_sum *sum,
						      enum gputap_key key);
void breakdown_clear_place(struct gputap_breakdown_row *row);
/* Orders two rows by their keys. Equal ones are one row of @breakdown. */
int breakdown_compare_keys(const struct gputap_breakdown *breakdown,
			   const struct gputap_breakdown_row *a,
			   const struct gputap_breakdown_row *b);
/* The same, but with no regard to tile and attribution. */
int breakdown_compare_values(const struct gputap_breakdown_row *a,
			     const struct gputap_breakdown_row *b, const struct grouping *grouping);
/* The order in which rows are shown: by interval, and then the hottest first. @context is their grouping. */
int breakdown_compare_weights(const void *left, const void *right, void *context);
/* Replaces the @rows that have equal keys with their sum. */
int breakdown_sum_rows(struct vector *rows, struct grouping *grouping);
/* Adds only the launches of @row. */
void breakdown_add_launches_to(struct gputap_breakdown_row *total,
			       const struct gputap_breakdown_row *row);

/*
 * breakdown-launches.c
 */
bool breakdown_has_launches(const struct gputap_profile *profile, const struct grouping *grouping);
/* Adds the profile's launches to @rows, which lose their order. They will point into the empty @stats. */
int breakdown_add_launches(struct vector *rows, struct vector *stats,
			   struct gputap_profile *profile, struct grouping *grouping);

/*
 * causes/breakdown-rows.c
 */
/* Appends to @rows those that @from gives by cause: one for its wait, and one for the rest. */
int breakdown_add_by_cause(struct vector *rows, struct gputap_profile *profile,
			   const struct row *from);
/* Gives each moved row of a finished breakdown by cause its waiters. */
int breakdown_list_waiters(struct gputap_breakdown *breakdown);

#endif /* GPUTAP_PROFILE_BREAKDOWN_H */
