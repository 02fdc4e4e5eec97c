/* SPDX-License-Identifier: MIT */
/* Numbers the processes of a recording, and introduces each with an event at first sight. */
#ifndef GPUTAP_RECORD_PROCESSES_H
#define GPUTAP_RECORD_PROCESSES_H

#include "base/map.h"
#include "record/delivery.h"
#include "trace/process.h"

/* All zeros, but for `delivery`, is an empty table. */
struct process_table {
	struct delivery *delivery;
	struct map numbers; /* from a process's identity to its number */
	uint32_t count;
};

/* Gives the *@number of a process, which need not be alive. */
int process_table_add(struct process_table *table, const struct process_info *info,
		      uint32_t *number);
/* Whether a process with the identity in @info was added as another user's. */
bool process_table_has_other_user(const struct process_table *table,
				  const struct process_info *info);
void process_table_free(struct process_table *table);

#endif /* GPUTAP_RECORD_PROCESSES_H */
