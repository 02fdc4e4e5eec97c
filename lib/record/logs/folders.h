/* SPDX-License-Identifier: MIT */
/* Watches the users' folders of logs with inotify, and makes their programs wait for a flush. */
#ifndef GPUTAP_RECORD_LOGS_FOLDERS_H
#define GPUTAP_RECORD_LOGS_FOLDERS_H

#include "record/logs/log.h"

/* All zeros is closed. */
struct log_folders {
	struct log_context *context; /* NULL while closed */
	int parent_fd, inotify_fd; /* each may be -1 */
	int parent_watch;
	struct watch watch; /* of inotify_fd */
	struct map folders; /* from a user to a struct log_folder */
	bool wants_all;
	uid_t wanted_user; /* unless it wants all */
};

/* @mask is inotify's. It is IN_MOVED_TO also for a part that a scan finds, which may be known. */
typedef int (*log_change_fn)(void *context, struct log_folder *folder, struct log_id id,
			     uint32_t mask);

/* Set `wants_all` and `wanted_user` first. What keeps logs from being read is a warning. */
int log_folders_open(struct log_folders *folders, struct log_context *context);
void log_folders_close(struct log_folders *folders);
/* Calls @change for each part that has changed. Returns 1 if anything had, or a negative errno. */
int log_folders_poll(struct log_folders *folders, log_change_fn change, void *context);
/* From now on, all logs in @folder are taken. */
void log_folders_want(struct log_folders *folders, struct log_folder *folder);
void log_folders_clean(const struct log_folders *folders);

#endif /* GPUTAP_RECORD_LOGS_FOLDERS_H */
