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

static inline bool event_is_task(const struct gputap_event *event)
{
	return event->kind == GPUTAP_EVENT_KERNEL_TASK || event->kind == GPUTAP_EVENT_COPY_TASK;
}

/* Whether its text is the name of what was launched. */
static inline bool event_is_of_launches(const struct gputap_event *event)
{
	return event->kind == GPUTAP_EVENT_LAUNCHES || event_is_task(event);
}

static inline bool launch_is_valid(const struct gputap_launch *launch)
{
	return launch->task && !launch->reserved && launch->from_ns <= launch->to_ns &&
	       launch->to_ns <= INT64_MAX;
}

static inline bool shape_is_valid(const struct gputap_shape *shape)
{
	return (shape->items[0] | shape->items[1] | shape->items[2] | shape->group_items[0] |
		shape->group_items[1] | shape->group_items[2]) <= INT64_MAX;
}

static inline bool event_is_valid(const struct gputap_event *event)
{
	const size_t max_text = event_is_of_launches(event) ? GPUTAP_MAX_KERNEL_NAME :
							      GPUTAP_MAX_EVENT_TEXT;

	if ((event_is_task(event) || event->kind == GPUTAP_EVENT_STACK) &&
	    event->number > UINT32_MAX)
		return false;
	return event->from_ns <= event->to_ns && shape_is_valid(&event->shape) &&
	       (event->to_ns | event->number | event->total) <= INT64_MAX &&
	       event->bytes <= UINT32_MAX && strlen(event->text ?: "") <= max_text &&
	       strlen(event->phase ?: "") <= GPUTAP_MAX_EVENT_TEXT &&
	       strlen(event->file ?: "") <= GPUTAP_MAX_EVENT_TEXT;
}

/* An id of zeros is equal to no other. */
static inline bool id_is_set(const uint8_t id[ID_BYTES])
{
	static const uint8_t zeros[ID_BYTES];

	return memcmp(id, zeros, ID_BYTES) != 0;
}

#endif /* GPUTAP_CAPTURE_EVENT_H */
