/* SPDX-License-Identifier: MIT */
/* The events of a command line. Whether a GPU has them is not known here. */
#ifndef GPUTAP_EVENT_H
#define GPUTAP_EVENT_H

#include <stdbool.h>
#include <stddef.h>

#include <gputap-capture.h>

#include "base/vector.h"
#include "util/quantity.h"

#define EVENT_ALL_KINDS "stall,oa," GPUTAP_RECORDER_OVERVIEW

struct event {
	enum gputap_source_kind kind;
	char *name; /* "stall", "oa:SET", or a counter as it was typed */
	const char *set; /* within the name; NULL for a bare "oa" */
	struct vector metrics; /* of their names; empty for the whole set */
	struct period period;
};

struct events {
	struct event items[GPUTAP_RECORDER_MAX_EVENTS];
	unsigned int count;
};

/* Adds a list with commas between. An event that is named twice is merged. Returns 0 or EXIT_USAGE. */
int events_add(struct events *events, const char *list);
bool events_have(const struct events *events, enum gputap_source_kind kind);
void events_free(struct events *events);
/* Points into @event. It gets @fallback, unless that is NULL, if it has no period of its own. */
struct gputap_recorder_event event_for_recorder(const struct event *event,
						const struct period *fallback);

#endif /* GPUTAP_EVENT_H */
