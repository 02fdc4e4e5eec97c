/* SPDX-License-Identifier: MIT */
/* A user's folder of logs: where it is, what its files are called, and the locks on them. */
#ifndef GPUTAP_TRACE_FOLDER_H
#define GPUTAP_TRACE_FOLDER_H

#include <sys/stat.h>

#include "trace/log.h"

#define LOG_DEFAULT_PARENT "/dev/shm"
#define LOG_FOLDER_PREFIX "gputap-"
#define LOG_SUFFIX ".log"
/* A part has this suffix until it has its header and its lock. */
#define LOG_NEW_SUFFIX ".new"

/* Names one part of a log. It has no padding, so that it can be a key. */
struct log_id {
	uint64_t time_ns; /* when the first part was made */
	uint32_t own_pid;
	uint32_t part;
};

/* The name of a part, and those of its binaries, begin with so many bytes that spell its id. */
#define LOG_ID_TEXT_BYTES (sizeof("0123456789abcdef-01234567-01234567") - 1)

struct log_name {
	char text[80];
};

/* Names sort by time and part. */
struct log_name log_name_of_part(struct log_id id, const char *suffix);
/* A part's own link to a binary, which lasts as long as the part. */
struct log_name log_name_of_binary(struct log_id id, const uint8_t hash[LOG_HASH_BYTES]);
/* The link by which other processes find that binary, so that it is stored once. */
struct log_name log_name_of_shared_binary(const uint8_t hash[LOG_HASH_BYTES]);
/* False unless @name is that of a part, with LOG_SUFFIX. */
bool log_parse_name(const char *name, struct log_id *id);

/* The folder that holds the users' folders. */
const char *log_parent_path(void);
/* The same for a user inside a user namespace as outside it. "" if @user has no ID outside. */
struct log_name log_name_of_folder(uid_t user);
/*
 * These return a descriptor or a negative errno, and follow no link. The first opens a folder in
 * @parent_fd, and gives -EPERM unless it is private and has the name that fits its *@owner.
 */
int log_open_folder(int parent_fd, const char *name, uid_t *owner);
/* Opens the folder of the effective user, and makes it if it is missing. */
int log_open_own_folder(void);
/* Opens a file with the O_* @flags. -EPERM unless it is a regular file of the folder's @owner. */
int log_open_file(int folder_fd, const char *name, int flags, uid_t owner, struct stat *status);
/* Gives the @files of a folder, sorted by name, and returns their number: 0 after a failure. */
int log_list_folder(int folder_fd, struct dirent ***files);
void log_free_list(struct dirent **files, int count);

/* A process holds a lock on its part for as long as it may write to it. False if it cannot. */
bool log_lock_part(int fd);
bool log_part_is_locked(int fd);

/*
 * A recorder holds a lock on the folder, whose offsets stand for times. It covers the times from
 * which the recorder may have yet to handle an entry. A program waits until no lock covers the time
 * at which it had written its entry.
 */
bool log_hold_programs(int folder_fd, uint64_t from_ns);
void log_release_programs(int folder_fd, uint64_t until_ns);
bool log_programs_are_held(int folder_fd, uint64_t time_ns);

#endif /* GPUTAP_TRACE_FOLDER_H */
