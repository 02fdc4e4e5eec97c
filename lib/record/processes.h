/* SPDX-License-Identifier: MIT */
/* Numbers the processes of a recording, and introduces each with an event at first sight. */
#ifndef GPUTAP_RECORD_PROCESSES_H
#define GPUTAP_RECORD_PROCESSES_H

#include <sys/types.h>

#include "base/map.h"
#include "record/delivery.h"

/* All zeros, but for `delivery`, is an empty table. */
struct process_table {
	struct delivery *delivery;
	struct map numbers; /* from a process's identity to its number */
	uint32_t count;
};

/* What tells a process from every other of this boot, in whichever namespace it is looked at. */
struct process_identity {
	uint64_t start_ticks; /* as in /proc/PID/stat */
	uint64_t own_pid; /* in its own PID namespace */
};

/* Gives the *@number of a process, which need not be alive. @pid and @command are for the user. */
int process_table_add(struct process_table *table, const struct process_identity *identity,
		      pid_t pid, const char *command, uint32_t *number);
/* The same for the live process @pid of the recorder's namespace. -ESRCH if it has gone. */
int process_table_add_live(struct process_table *table, pid_t pid, uint32_t *number);
void process_table_free(struct process_table *table);

#endif /* GPUTAP_RECORD_PROCESSES_H */
