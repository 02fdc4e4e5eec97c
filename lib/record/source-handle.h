/* SPDX-License-Identifier: MIT */
/* The library objects behind one source: its device, and its group and streamer or its counters. */
#ifndef GPUTAP_RECORD_SOURCE_HANDLE_H
#define GPUTAP_RECORD_SOURCE_HANDLE_H

#include "record/options.h"

#define SET_NAME_BYTES 256

struct open_counter {
	struct gputap_counter *counter;
	struct gputap_reading undelivered;
};

struct source_handle {
	struct gputap_address address; /* "" for counters of no GPU */
	const char *metrics_dir;
	bool joins_only; /* it starts no stream */
	char first_set[SET_NAME_BYTES]; /* of the first stream; it outlasts a close */
	struct gputap_device *device;
	struct gputap_source *source;
	struct gputap_group *group;
	struct gputap_streamer *streamer;
	struct vector counters; /* of struct open_counter */
	struct vector counter_infos; /* pointers to their gputap_counter_info, in the same order */
};

void source_handle_init(struct source_handle *handle, const struct gputap_address *address,
			const char *metrics_dir);
/* Call this even if preparing or opening failed. The handle can then be used again. */
void source_handle_close(struct source_handle *handle);

/*
 * Opens the device, and finds the event's group or adds its counters, but starts nothing.
 * -EOPNOTSUPP if the hardware has no such unit. Defined in source-prepare.c.
 */
int source_handle_prepare(struct source_handle *handle, const struct record_event *event);
/* Prepares the handle unless that is done, and opens the stream. @opts may be NULL. */
int source_handle_open_stream(struct source_handle *handle, const struct record_event *event,
			      const struct gputap_streamer_opts *opts);
int source_handle_start_counters(struct source_handle *handle);

/* The message of gputap_last_error(), without the GPU's name if it begins with that as a label. */
const char *source_handle_last_error(const struct source_handle *handle);

#endif /* GPUTAP_RECORD_SOURCE_HANDLE_H */
