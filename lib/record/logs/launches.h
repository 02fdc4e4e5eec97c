/* SPDX-License-Identifier: MIT */
/* Delivers the counters and times in one part of a log. The functions may return LOG_IS_BAD. */
#ifndef GPUTAP_RECORD_LOGS_LAUNCHES_H
#define GPUTAP_RECORD_LOGS_LAUNCHES_H

#include "record/logs/context.h"

/* All zeros is a part with no counters. */
struct launch_counters {
	struct vector blocks; /* their offsets in the file */
	struct vector counters;
	uint64_t first_number; /* of the first counter, as the log has it */
	struct map texts; /* the names of kernels and phases, as keys */
	struct map stacks; /* from the log's number to the capture's, both uint32_t */
};

/* These three take the latest entry of @reader. @module is the capture's number, or 0. */
int launches_add_block(struct launch_counters *launches, const struct log_reader *reader);
int launches_add_stack(struct launch_counters *launches, struct log_context *context,
		       const struct log_reader *reader, pid_t pid);
int launches_add_counter(struct launch_counters *launches, struct log_context *context,
			 const struct log_reader *reader, uint64_t module, const char *phase);
/* Delivers the launches since the last call, as made by @process up to @time_ns. */
int launches_deliver(struct launch_counters *launches, struct log_context *context,
		     const struct log_reader *reader, uint32_t process, uint64_t time_ns);
/*
 * Sets the task and stack of @launch to those of the counter with the log's @number, and introduces
 * the task if it is new. Leaves them alone if the counter is of another part.
 */
int launches_find_task(struct launch_counters *launches, struct log_context *context,
		       uint32_t process, uint64_t number, struct gputap_launch *launch);
void launches_free(struct launch_counters *launches);

#endif /* GPUTAP_RECORD_LOGS_LAUNCHES_H */
