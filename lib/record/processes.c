// SPDX-License-Identifier: MIT
/* The table of a recording's processes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "record/processes.h"

/* The start time is this field of /proc/PID/stat, if the one after the command is the first. */
#define START_TIME_FIELD 20

int process_table_add(struct process_table *table, const struct process_identity *identity,
		      pid_t pid, const char *command, uint32_t *number)
{
	struct gputap_event event = { .kind = GPUTAP_EVENT_PROCESS,
				      .text = command,
				      .number = pid };
	uint32_t *known;
	const int added = map_add(&table->numbers, identity, sizeof(*identity), sizeof(*known),
				  &known);

	_Static_assert(sizeof(*identity) == sizeof(event.id), "the identity is the event's id");
	if (added < 0)
		return added;
	if (added)
		*known = ++table->count;
	*number = *known;
	if (!added)
		return 0;
	event.process = *known;
	memcpy(event.id, identity, sizeof(event.id));
	return deliver_event(table->delivery, event);
}

/* The first line of /proc/PID/@name that begins with @prefix, to free(); or NULL. */
static char *read_line(pid_t pid, const char *name, const char *prefix, char delimiter)
{
	char path[64], *line = NULL;
	size_t capacity = 0;
	bool found = false;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	while (!found && getdelim(&line, &capacity, delimiter, file) > 0)
		found = !strncmp(line, prefix, strlen(prefix));
	fclose(file);
	if (found)
		return line;
	free(line);
	return NULL;
}

/* The line lists the PID in each namespace, and that of the process's own comes last. */
static uint64_t read_own_pid(pid_t pid)
{
	char *line = read_line(pid, "status", "NSpid:", '\n');
	const uint64_t own_pid = line ? strtoull(strrchr(line, '\t') ?: "", NULL, 10) :
					(uint64_t)pid;

	free(line);
	return own_pid;
}

int process_table_add_live(struct process_table *table, pid_t pid, uint32_t *number)
{
	struct process_identity identity = { .own_pid = read_own_pid(pid) };
	char *stat = read_line(pid, "stat", "", '\0'), *command, *field;
	int i, err = -ESRCH;

	/* The command stands in brackets, and can hold any character. */
	command = stat ? strchr(stat, '(') : NULL;
	field = command ? strrchr(command, ')') : NULL;
	if (field)
		*field++ = '\0';
	for (i = 1; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (field) {
		identity.start_ticks = strtoull(field, NULL, 10);
		err = process_table_add(table, &identity, pid, command + 1, number);
	}
	free(stat);
	return err;
}

void process_table_free(struct process_table *table)
{
	map_free(&table->numbers, NULL);
}
