/* SPDX-License-Identifier: MIT */
/*
 * Watches who uses the GPUs that have a stall stream, and delivers GPUTAP_EVENT_BUSY and
 * GPUTAP_EVENT_WATCHED. Documentation/internals.md describes the method and its limits.
 */
#ifndef GPUTAP_RECORD_BUSY_WATCH_H
#define GPUTAP_RECORD_BUSY_WATCH_H

#include "record/busy/gpu-watch.h"
#include "record/source-list.h"

/* All zeros watches nothing. */
struct busy_watch {
	const struct source_list *sources; /* NULL if nobody wants the events */
	struct watch_context context;
	struct map gpus; /* from its address to each struct watched_gpu */
	struct map processes; /* from its number to a struct gpu_program for each one introduced */
	struct allowance readings;
};

/* Call this before the stall streams open, so that the first interval covers their first records. */
int busy_watch_start(struct busy_watch *watch, const struct source_list *sources,
		     struct process_table *processes);
/* Follows the streams as they close and open, and takes the readings that are due. */
int busy_watch_service(struct busy_watch *watch);
uint64_t busy_watch_deadline(const struct busy_watch *watch);
/* Delivers the events for all the records so far, at once. */
int busy_watch_catch_up(struct busy_watch *watch);
/* Lets go of the GPUs, and delivers nothing more. */
void busy_watch_close(struct busy_watch *watch);

#endif /* GPUTAP_RECORD_BUSY_WATCH_H */
