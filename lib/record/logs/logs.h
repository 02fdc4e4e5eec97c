/* SPDX-License-Identifier: MIT */
/* Finds the logs of programs, which tell of their code and phases, and follows them as they grow. */
#ifndef GPUTAP_RECORD_LOGS_LOGS_H
#define GPUTAP_RECORD_LOGS_LOGS_H

#include "record/logs/folders.h"
#include "record/logs/stacks.h"
#include "record/logs/target.h"

struct program_logs {
	struct log_context context;
	struct cpu_stacks stacks;
	struct target target;
	struct log_folders folders;
	struct map logs;
	struct vector snapshot; /* of all processes, during a service */
	uint64_t begin_ns; /* when to look at the logs first; 0 once that is done, or if never */
	uint64_t due_ns; /* of a service that nothing will prompt */
	bool is_following;
};

/* Checks the options, and reads nothing yet. Free @logs after a failure too. */
int program_logs_open(struct program_logs *logs, const struct source_list *sources,
		      struct process_table *processes);
/* The sources are open, and sampling begins at @start_ns. Makes the environment of the target. */
int program_logs_begin(struct program_logs *logs, uint64_t start_ns);
/* After each wait of the poller: delivers what has come. Once the recorder stops, that is all. */
int program_logs_service(struct program_logs *logs);
/* Delivers the launches so far, which otherwise come at the end of a log or of the recording. */
int program_logs_deliver_launches(struct program_logs *logs);
/* Whether the processes that the recording is for have ended. */
bool program_logs_target_has_ended(struct program_logs *logs);
/* When a service is due even if nothing comes, or NO_DEADLINE. */
uint64_t program_logs_deadline(const struct program_logs *logs);
/* No program waits for this recorder any more. The environment stays. */
void program_logs_close(struct program_logs *logs);
/* @logs may be all zeros. */
void program_logs_free(struct program_logs *logs);

#endif /* GPUTAP_RECORD_LOGS_LOGS_H */
