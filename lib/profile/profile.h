/* SPDX-License-Identifier: MIT */
/* A profile while it is made: merge.c decides what counts, and profile.c keeps and orders it. */
#ifndef GPUTAP_PROFILE_PROFILE_H
#define GPUTAP_PROFILE_PROFILE_H

#include "base/buffer.h"
#include "profile/programs.h"
#include "capture/streams.h"

struct gputap_profile {
	struct gputap_profile_info info;
	struct gputap_profile_opts opts; /* its texts are valid during the load only */
	struct programs programs;
	struct buffer pending, owners, shown; /* for attribute.c */
	struct map stream_set; /* for streams_learn() */
	struct buffer streams; /* pointers to the public part of each */
	void *place_set;
	struct buffer places; /* pointers, owned by place_set */
	struct buffer gaps; /* pointers, owned */
	struct buffer rows;
	struct buffer damage; /* for each capture, a text that is owned, or NULL */
	void *definition_set; /* each distinct text once, with its group */
	void *totals_set;
	struct buffer totals; /* pointers, owned by totals_set */
	void *counter_set;
	struct buffer counters; /* pointers, owned by counter_set */
};

/* What is counted of one stream. */
struct tally {
	struct gputap_profile_counts counts;
	struct gputap_oa_deltas *deltas; /* NULL until it has OA reports */
	struct buffer definitions; /* pointers into definition_set */
};

/* Add to a count that the profile shows; -EOVERFLOW above INT64_MAX. */
int profile_count(uint64_t *total, uint64_t more);
int profile_add_counts(struct gputap_profile_counts *total,
		       const struct gputap_profile_counts *more);
/* The sums in which those of @stream's samples belong that are @owner's. */
int profile_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		 const struct owner *owner, struct gputap_sums **sums);
/* Complete a row whose place is set. */
int profile_fill_row(struct gputap_profile_row *row, enum gputap_layout layout,
		     const struct owner *owner, const struct gputap_stall_row *stalls);
int profile_add_gap(struct gputap_profile *profile, const struct gputap_gap *gap);
/* Take the next capture's damage, which may be NULL. */
int profile_add_damage(struct gputap_profile *profile, const char *damage);
/* Turn the sums into rows, put all in order and complete the info. */
int profile_finish(struct gputap_profile *profile);

/*
 * attribute.c
 */
/* Count a stall slice of @stream. For an observer, its rows are added to `shown`. */
int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    struct gputap_reader *reader, const struct gputap_item *item);
/* After each capture: count what waits if @keep is set, and free it. */
int attribute_finish(struct gputap_profile *profile, bool keep);

/*
 * oa-totals.c
 */
/* Note that a recorder of the stream had the group that its definitions give. */
int oa_totals_define(struct gputap_profile *profile, struct tally *tally,
		     const struct gputap_capture_stream *stream);
/* Add an OA stream whose slices are all counted to the totals of its place. */
int oa_totals_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		  const struct tally *tally);
int oa_totals_finish(struct gputap_profile *profile);
void oa_totals_free(struct gputap_profile *profile);

/*
 * counter-totals.c
 */
/* Take a reading of capture number @input. @clock_offset turns its times into real time. */
int counter_totals_add(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t input, uint64_t clock_offset);
int counter_totals_finish(struct gputap_profile *profile);
void counter_totals_free(struct gputap_profile *profile);

#endif /* GPUTAP_PROFILE_PROFILE_H */
