/* SPDX-License-Identifier: MIT */
/* The processes that a recording is for: those of a command, or a running one with its children. */
#ifndef GPUTAP_RECORD_LOGS_TARGET_H
#define GPUTAP_RECORD_LOGS_TARGET_H

#include "record/source-list.h"
#include "trace/log.h"

/* All zeros is a recording with no target. */
struct target {
	const struct reader_context *context;

	/* For a running process. */
	struct process_info process; /* its PID is 0 if there is none */
	int pidfd;
	struct watch watch;

	/* For a command. */
	char token[sizeof("0123456789abcdef")]; /* its processes have this in their environment */
	struct vector environment; /* strings, and then NULL; empty if the shim is not used */
	uint64_t start_ticks; /* none of them is older */
	uint64_t command_end_ns; /* 0 while the command runs */
	uint64_t check_due_ns; /* when to look again for processes that it left */
	struct process_info awaited; /* one of those that uses a GPU */
	bool has_told;
};

/* Finds the process of the option `pid`, if that is set. */
int target_open(struct target *target, const struct reader_context *context);
/* From now on, the end of that process wakes the recorder. */
int target_watch(struct target *target);
/* Makes the environment for a command. After a failure the message says why there is none. */
int target_make_environment(struct target *target, const struct source_list *sources);
void target_free(struct target *target);

bool target_has_token(const struct target *target, const struct log_header *header);
/* Whether @process is the running process or descends from it. */
bool target_has_process(const struct target *target, struct process_info process);
/* These two are about the running process. The second compares its folder with the recorder's. */
bool target_has_shim(const struct target *target);
bool target_shares_log_folder(const struct target *target);

/* False if that was known. */
bool target_note_command_end(struct target *target);
/* Call it after each wait, until it is true. @has_log says whether one of the command's processes writes a log. */
bool target_has_ended(struct target *target, bool has_log);
uint64_t target_deadline(const struct target *target);

#endif /* GPUTAP_RECORD_LOGS_TARGET_H */
