/* SPDX-License-Identifier: MIT */
/* The events of a command line. Whether a GPU has them is not known here. */
#ifndef GPUTAP_EVENT_H
#define GPUTAP_EVENT_H

#include <stdbool.h>
#include <stddef.h>

#include "util/quantity.h"

/* So that a word has a bit for each. */
#define MAX_EVENTS 64
/* The counters that give an overview of a device. */
#define EVENT_OVERVIEW "counters"
#define EVENT_ALL_KINDS "stall,oa," EVENT_OVERVIEW

/* In the order in which they start; they stop in the reverse. */
enum event_kind {
	EVENT_OA,
	EVENT_STALL,
	EVENT_COUNTER,
	EVENT_KINDS,
};

struct event {
	enum event_kind kind;
	char *name; /* "stall", "oa:SET", or a counter as it was typed */
	const char *set; /* within the name; NULL for a bare "oa" */
	char **metrics;
	size_t metric_count; /* 0: the whole set */
	struct period period;
};

struct events {
	struct event items[MAX_EVENTS];
	unsigned int count;
};

/* Add a comma-separated list. What is there already is merged. Returns 0 or EXIT_USAGE. */
int events_add(struct events *events, const char *list);
bool events_have(const struct events *events, enum event_kind kind);
void events_free(struct events *events);
/* Whether it is a counter in perf's spelling, which names its own device. */
bool event_names_pmu(const struct event *event);

#endif /* GPUTAP_EVENT_H */
