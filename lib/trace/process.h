/* SPDX-License-Identifier: MIT */
/* Who a process is, read from /proc in the same way by the shim and by the recorder. */
#ifndef GPUTAP_TRACE_PROCESS_H
#define GPUTAP_TRACE_PROCESS_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define BOOT_ID_BYTES 16
#define PROCESS_COMMAND_BYTES 16
/* In place of a PID. */
#define PROCESS_SELF 0

/* What tells a process from every other of this boot, in whichever namespace it is looked at. */
struct process_identity {
	uint64_t start_ticks; /* as in /proc/PID/stat, outside any time namespace */
	uint64_t own_pid; /* in its own PID namespace */
};

struct process_info {
	struct process_identity identity;
	pid_t pid; /* these two are in the namespace of /proc */
	pid_t parent;
	uid_t user; /* the effective one */
	bool is_exiting; /* or a zombie */
	char command[PROCESS_COMMAND_BYTES];
};

/* False if there is no such process. */
bool process_read(pid_t pid, struct process_info *info);
/* The same at half the cost, without `user` and `identity.own_pid`. */
bool process_read_briefly(pid_t pid, struct process_info *info);
/* Whether the file /proc/@pid/@name can be read, and has @text in it. */
bool process_file_has(pid_t pid, const char *name, const char *text);
/* The next PID in @proc, which is /proc or NULL; 0 at the end. */
pid_t process_next(DIR *proc);
/* The `start_ticks` of a process that starts now. */
uint64_t process_ticks_now(void);

/* Gives zeros if it is unknown. */
void read_boot_id(uint8_t id[BOOT_ID_BYTES]);

#endif /* GPUTAP_TRACE_PROCESS_H */
