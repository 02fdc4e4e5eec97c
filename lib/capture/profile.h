/* SPDX-License-Identifier: MIT */
/* A profile while it is made: merge.c decides what counts, and profile.c keeps and orders it. */
#ifndef GPUTAP_CAPTURE_PROFILE_H
#define GPUTAP_CAPTURE_PROFILE_H

#include "capture/buffer.h"
#include "capture/streams.h"

struct gputap_profile {
	struct gputap_profile_info info;
	uint32_t flags;
	void *stream_set; /* for streams_learn() */
	struct buffer streams; /* pointers to the public part of each */
	void *place_set;
	struct buffer places; /* pointers, owned by place_set */
	struct buffer gaps; /* pointers, owned */
	struct buffer rows;
	struct buffer damage; /* for each capture, a text that is owned, or NULL */
};

/* Add to a count that the profile shows; -EOVERFLOW above INT64_MAX. */
int profile_count(uint64_t *total, uint64_t more);
/* The sums in which @stream's samples belong. */
int profile_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		 struct gputap_sums **sums);
int profile_add_gap(struct gputap_profile *profile, const struct gputap_gap *gap);
/* Take the next capture's damage, which may be NULL. */
int profile_add_damage(struct gputap_profile *profile, const char *damage);
/* Turn the sums into rows, put all in order and complete the info. */
int profile_finish(struct gputap_profile *profile);

#endif /* GPUTAP_CAPTURE_PROFILE_H */
