/* SPDX-License-Identifier: MIT */
/* Turns the counters in one part of a log into events. The functions may return LOG_IS_BAD. */
#ifndef GPUTAP_RECORD_LOGS_LAUNCHES_H
#define GPUTAP_RECORD_LOGS_LAUNCHES_H

#include "record/logs/context.h"

/* All zeros is a part with no counters. */
struct launch_counters {
	struct vector blocks; /* their offsets in the file */
	struct vector counters;
	struct map texts; /* the names of kernels and phases, as keys */
};

/* These two take the latest entry of @reader. @module is the capture's number, or 0. */
int launches_add_block(struct launch_counters *launches, const struct log_reader *reader);
int launches_add_counter(struct launch_counters *launches, struct log_context *context,
			 const struct log_reader *reader, uint64_t module, const char *phase);
/* Delivers the launches since the last call, as made by @process up to @time_ns. */
int launches_deliver(struct launch_counters *launches, struct log_context *context,
		     const struct log_reader *reader, uint32_t process, uint64_t time_ns);
void launches_free(struct launch_counters *launches);

#endif /* GPUTAP_RECORD_LOGS_LAUNCHES_H */
