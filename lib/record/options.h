/* SPDX-License-Identifier: MIT */
/* The recorder's own, checked copy of the caller's options and events. */
#ifndef GPUTAP_RECORD_OPTIONS_H
#define GPUTAP_RECORD_OPTIONS_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/vector.h"

struct record_event {
	struct gputap_recorder_event given;
	enum gputap_source_kind kind;
	const char *set; /* within the name; NULL unless that is "oa:SET" */
};

struct record_options {
	/* With defaults filled in. Its `consumer` and `events` are NULL; their copies follow. */
	struct gputap_recorder_opts given;
	struct gputap_recorder_consumer consumer;
	struct record_event events[GPUTAP_RECORDER_MAX_EVENTS];
	unsigned int event_count;
	struct vector allocations; /* pointers to the copied texts and arrays */
};

/* @options must be all zeros, and @given may be NULL. Free the copy after a failure too. */
int record_options_copy(struct record_options *options, const struct gputap_recorder_opts *given);
void record_options_free(struct record_options *options);

/* Checks @given, and fills in @event, which points to the same texts. */
int record_event_init(struct record_event *event, const struct gputap_recorder_event *given);
/* Whether it is a counter in perf's spelling, which names its own device. */
bool record_event_names_pmu(const struct record_event *event);

#endif /* GPUTAP_RECORD_OPTIONS_H */
