/* SPDX-License-Identifier: MIT */
/* What the writer and the reader of a capture both know about events. */
#ifndef GPUTAP_CAPTURE_EVENT_H
#define GPUTAP_CAPTURE_EVENT_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <string.h>

#include "capture/format.h"

/* Whether it tells who used a GPU. There are some of these for each slice. */
static inline bool event_is_activity(const struct gputap_event *event)
{
	return event->kind == GPUTAP_EVENT_BUSY || event->kind == GPUTAP_EVENT_WATCHED;
}

static inline bool event_is_valid(const struct gputap_event *event)
{
	const size_t max_text = event->kind == GPUTAP_EVENT_LAUNCHES ? GPUTAP_MAX_KERNEL_NAME :
								       GPUTAP_MAX_EVENT_TEXT;

	return event->from_ns <= event->to_ns &&
	       (event->to_ns | event->number | event->total) <= INT64_MAX &&
	       event->bytes <= UINT32_MAX && strlen(event->text ?: "") <= max_text &&
	       strlen(event->phase ?: "") <= GPUTAP_MAX_EVENT_TEXT;
}

/* An id of zeros is equal to no other. */
static inline bool id_is_set(const uint8_t id[ID_BYTES])
{
	static const uint8_t zeros[ID_BYTES];

	return memcmp(id, zeros, ID_BYTES) != 0;
}

#endif /* GPUTAP_CAPTURE_EVENT_H */
