/* SPDX-License-Identifier: MIT */
/* Follows one log through its parts, and turns it into events. Functions may return LOG_IS_BAD. */
#ifndef GPUTAP_RECORD_LOGS_LOG_H
#define GPUTAP_RECORD_LOGS_LOG_H

#include "record/logs/launches.h"

/* A user's folder of logs. */
struct log_folder {
	int fd;
	uid_t owner;
	int watch; /* of inotify, or -1 */
	bool is_wanted; /* else only the logs of the recorded processes are taken */
	bool needs_scan;
	uint64_t held_ns; /* since when its programs wait for this recorder; 0 if they do not */
	uint64_t handled_ns; /* during a service: up to when they can be released */
};

struct followed_part {
	struct log_reader reader;
	struct launch_counters launches;
};

/* The caller sets the fields up to `info`, and opens the reader of `part`. The rest are zeros. */
struct followed_log {
	struct log_context *context;
	struct log_folder *folder;
	uint32_t process;
	struct process_info info;

	struct followed_part part;
	struct followed_part previous; /* a thread may still count in it */
	struct map modules; /* those that are loaded, by the log's numbers */
	char *phase;
	uint64_t begin_ns, phase_ns;
	bool is_announced; /* what held when the recording began is delivered */
	bool is_exiting; /* and that is delivered */
	bool is_behind; /* more entries wait */
};

static inline bool followed_log_is_open(const struct followed_log *log)
{
	return log->part.reader.is_open;
}

/* Delivers at most @limit new entries. If that reaches the log's end, it is closed. */
int followed_log_read(struct followed_log *log, unsigned int limit);
int followed_log_deliver_launches(struct followed_log *log, uint64_t time_ns);
/* Ends a log that is bad after its last good entry, and closes it. */
int followed_log_give_up(struct followed_log *log);
void followed_log_close(struct followed_log *log);

#endif /* GPUTAP_RECORD_LOGS_LOG_H */
