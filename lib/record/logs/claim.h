/* SPDX-License-Identifier: MIT */
/* Checks the claim of a log to be that of a process. */
#ifndef GPUTAP_RECORD_LOGS_CLAIM_H
#define GPUTAP_RECORD_LOGS_CLAIM_H

#include "record/logs/context.h"

/*
 * Gives the @info of the process of @reader's log, with its PID in the recorder's namespace if it
 * lives. LOG_IS_BAD if it is another user's. @snapshot keeps a list of all processes from one call
 * to the next: it starts empty, and serves only for logs that were there at the first call.
 */
int claim_find_process(const struct log_context *context, const struct log_reader *reader,
		       struct vector *snapshot, struct process_info *info);

#endif /* GPUTAP_RECORD_LOGS_CLAIM_H */
