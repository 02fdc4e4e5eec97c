// SPDX-License-Identifier: MIT
/* The table of a recording's processes. */
#include <string.h>

#include "base/error.h"
#include "record/processes.h"

/* A recorder with no capture may run for days, and remembers so many of the ended processes. */
#define KEPT_PROCESSES 4096

struct known_process {
	uint32_t number;
	uid_t user;
	pid_t pid;
};

static bool is_alive(const struct known_process *known)
{
	struct process_info info;

	return known->pid > 0 && process_read(known->pid, &info) &&
	       !memcmp(&info.identity, map_key(known), sizeof(info.identity));
}

static void forget_old_processes(struct process_table *table)
{
	struct known_process *known, *next;

	for (known = map_first(&table->numbers); known; known = next) {
		next = map_next(known);
		if (table->count - known->number >= KEPT_PROCESSES && !is_alive(known))
			map_remove(&table->numbers, known);
	}
}

int process_table_add(struct process_table *table, const struct process_info *info,
		      uint32_t *number)
{
	struct gputap_event event = { .kind = GPUTAP_EVENT_PROCESS,
				      .text = info->command,
				      .number = info->pid };
	struct known_process *known;
	const int added = map_add(&table->numbers, &info->identity, sizeof(info->identity),
				  sizeof(*known), &known);

	_Static_assert(sizeof(info->identity) == sizeof(event.id), "the identity is the id");
	if (added < 0)
		return added;
	if (added)
		*known = (struct known_process){ ++table->count, info->user, info->pid };
	*number = known->number;
	if (!added)
		return 0;
	event.process = known->number;
	memcpy(event.id, &info->identity, sizeof(event.id));
	if (!table->delivery->writer && table->count % KEPT_PROCESSES == 0)
		forget_old_processes(table);
	return deliver_event(table->delivery, event);
}

bool process_table_has_other_user(const struct process_table *table,
				  const struct process_info *info)
{
	const struct known_process *known = map_find(&table->numbers, &info->identity,
						     sizeof(info->identity));

	return known && known->user != info->user;
}

void process_table_free(struct process_table *table)
{
	map_free(&table->numbers, NULL);
}
