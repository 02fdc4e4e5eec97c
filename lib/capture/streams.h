/* SPDX-License-Identifier: MIT */
/* The streams that a reader or a profile has seen, in a map from their UUIDs. */
#ifndef GPUTAP_CAPTURE_STREAMS_H
#define GPUTAP_CAPTURE_STREAMS_H

#include <gputap-capture.h>

#include "base/map.h"
#include "capture/format.h"

struct known_stream {
	struct gputap_stream_info info;
	struct gputap_capture_stream public; /* points into this structure; has no definitions */
	char host[HOST_BYTES];
};

/*
 * Sets @known to the entry of @stream in @streams. A new entry has @bytes: a struct known_stream,
 * then zeros for the caller's own use. If the entry lacks a description, it takes that of @stream.
 * Returns 1 if the entry is new, 0 if it was there, -ENOMEM, or -EBADMSG (with @known set) if
 * @stream contradicts it.
 */
int streams_learn(struct map *streams, const struct gputap_capture_stream *stream, size_t bytes,
		  struct known_stream **known);

#endif /* GPUTAP_CAPTURE_STREAMS_H */
