/* SPDX-License-Identifier: MIT */
/*
 * The CPU stacks of a recording. They get their numbers at once, and their names when the recording
 * ends: to read a large program's debug data takes longer than a stream can wait.
 */
#ifndef GPUTAP_RECORD_LOGS_STACKS_H
#define GPUTAP_RECORD_LOGS_STACKS_H

#include "record/logs/context.h"
#include "record/logs/symbols.h"

/* All zeros is none. */
struct cpu_stacks {
	struct map stacks; /* from its frames to its number, a uint32_t */
	struct map texts; /* a set */
	struct symbol_files files;
	struct map calls; /* those that are delivered; see stacks.c */
	uint32_t last_number;
};

/*
 * Takes the latest entry of @reader, a LOG_STACK of the process @pid, and gives the capture's *@number
 * for it. May return LOG_IS_BAD.
 */
int stacks_take_entry(struct log_context *context, const struct log_reader *reader, pid_t pid,
		      uint32_t *number);
/* Finds the names of all frames, and delivers the events that introduce the stacks. */
int stacks_deliver(struct log_context *context);
void cpu_stacks_free(struct cpu_stacks *stacks);

#endif /* GPUTAP_RECORD_LOGS_STACKS_H */
