/* SPDX-License-Identifier: MIT */
/* Descriptions of streams, in a set that is searched by UUID. */
#ifndef GPUTAP_CAPTURE_STREAMS_H
#define GPUTAP_CAPTURE_STREAMS_H

#include <gputap-capture.h>

#include "capture/format.h"

struct known_stream {
	struct gputap_stream_info info;
	struct gputap_capture_stream public; /* points into this structure; has no definitions */
	char host[HOST_BYTES];
};

/*
 * Find @stream's UUID in the tsearch() tree @set, or add it in a zeroed allocation of @bytes that
 * begins with a struct known_stream. A description replaces the lack of one. Returns 1 if it was
 * added, 0 if it was there, and -EBADMSG, with @known set, if the two disagree.
 */
int streams_learn(void **set, const struct gputap_capture_stream *stream, size_t bytes,
		  struct known_stream **known);

#endif /* GPUTAP_CAPTURE_STREAMS_H */
