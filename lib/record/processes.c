// SPDX-License-Identifier: MIT
/* The table of a recording's processes. */
#include <string.h>

#include "base/error.h"
#include "record/processes.h"

struct known_process {
	uint32_t number;
	uid_t user;
};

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
		*known = (struct known_process){ ++table->count, info->user };
	*number = known->number;
	if (!added)
		return 0;
	event.process = known->number;
	memcpy(event.id, &info->identity, sizeof(event.id));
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
