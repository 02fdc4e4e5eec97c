// SPDX-License-Identifier: MIT
#include <string.h>

#include "record/logs/claim.h"

static bool is_process(pid_t pid, const struct process_identity *identity,
		       struct process_info *info)
{
	return process_read(pid, info) && !memcmp(&info->identity, identity, sizeof(*identity));
}

static int take_snapshot(struct vector *snapshot)
{
	DIR *proc = opendir("/proc");
	struct process_info info;
	int err = 0;
	pid_t pid;

	while (!err && (pid = process_next(proc)))
		if (process_read_briefly(pid, &info))
			err = vector_push(snapshot, &info);
	if (proc)
		closedir(proc);
	return err;
}

/* Returns 1 if the process lives. In another PID namespace it has another PID than it knows. */
static int find_live(const struct process_identity *identity, struct vector *snapshot,
		     struct process_info *info)
{
	const struct process_info *other;
	int err;

	if (is_process((pid_t)identity->own_pid, identity, info))
		return 1;
	err = vector_count(snapshot) ? 0 : take_snapshot(snapshot);
	if (err)
		return err;
	vector_for_each(other, snapshot)
		if (other->identity.start_ticks == identity->start_ticks &&
		    is_process(other->pid, identity, info))
			return 1;
	return 0;
}

/* Root's logs are believed: a process of root may have become another user's since. */
int claim_find_process(const struct log_context *context, const struct log_reader *reader,
		       struct vector *snapshot, struct process_info *info)
{
	const struct log_header *header = &reader->header;
	const int is_live = find_live(&header->identity, snapshot, info);

	if (is_live < 0)
		return is_live;
	if (is_live && reader->owner && info->user != reader->owner)
		return gputap_fail(LOG_IS_BAD, "it claims process %d, which is another user's",
				   info->pid);
	if (is_live)
		return 0;

	*info = (struct process_info){ .identity = header->identity,
				       .pid = (pid_t)header->identity.own_pid,
				       .user = reader->owner };
	memcpy(info->command, header->command, sizeof(info->command));
	/* Of two users who claim a process that has ended, neither is believed to be the other. */
	if (reader->owner && process_table_has_other_user(context->processes, info))
		info->identity.own_pid |= (uint64_t)reader->owner << 32;
	return 0;
}
