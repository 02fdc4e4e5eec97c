/* SPDX-License-Identifier: MIT */
/* Keeps a user's folder of logs small. Each shim that begins a part does this, and each recorder. */
#ifndef GPUTAP_TRACE_CLEAN_H
#define GPUTAP_TRACE_CLEAN_H

#include <sys/types.h>

/*
 * Of the parts that no process writes any more, removes those that are old or too many, with their
 * binaries. Each of the others that does not say when it ended gets the present time.
 */
void log_clean_folder(int folder_fd, uid_t owner);

#endif /* GPUTAP_TRACE_CLEAN_H */
