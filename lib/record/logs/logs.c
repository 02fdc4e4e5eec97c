// SPDX-License-Identifier: MIT
#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "record/logs/claim.h"
#include "record/logs/logs.h"
#include "trace/variables.h"

/* So that a log with many entries does not keep the rings from being read. */
#define SERVICE_ENTRIES 1024
/* At the start and the end all is taken, but a program that goes on must not hold that up. */
#define CATCH_UP_ENTRIES (1 << 22)
/* The kernel reports the close of a file just before it drops the lock, so look again. */
#define FIRST_RECHECK_NS NSEC_PER_MSEC
#define LAST_RECHECK_NS (4 * NSEC_PER_SEC)

struct log_key {
	uint64_t time_ns;
	uint32_t own_pid;
	uid_t owner;
};

/* It stays until its file is removed, so that no log is taken twice. */
struct known_log {
	struct followed_log log;
	bool has_token;
	uint64_t due_ns; /* when it is to be read */
	uint64_t recheck_ns; /* the pause before the next look at its lock; 0 for none */
};

static const struct reader_context *recorder_of(const struct program_logs *logs)
{
	return logs->context.timing.sources->context;
}

int program_logs_open(struct program_logs *logs, const struct source_list *sources,
		      struct process_table *processes)
{
	*logs = (struct program_logs){ .context = { .delivery = sources->context->delivery,
						    .stacks = &logs->stacks,
						    .processes = processes,
						    .timing.sources = sources } };
	return target_open(&logs->target, sources->context);
}

/* The last error says what is wrong with it. */
static int warn_of_bad_log(struct program_logs *logs, const struct log_reader *reader)
{
	char cause[GPUTAP_MESSAGE_BYTES];

	snprintf(cause, sizeof(cause), "%s", gputap_last_error());
	return log_warn(&logs->context,
			"some GPU code may get no names: %s/%s/%s is left aside: %s",
			log_parent_path(), log_name_of_folder(reader->owner).text,
			log_name_of_part(reader->id, LOG_SUFFIX).text, cause);
}

/* Passes on the @result of a function that reads @log, unless that is LOG_IS_BAD. */
static int handle_fault(struct program_logs *logs, struct followed_log *log, int result)
{
	if (result != LOG_IS_BAD)
		return result;
	result = warn_of_bad_log(logs, &log->part.reader);
	return result ? result : followed_log_give_up(log);
}

/* Of a process that was killed, only the history can hold samples. */
static bool ended_before_recording(const struct program_logs *logs, const struct log_reader *reader)
{
	const struct log_context *context = &logs->context;

	if (!log_reader_has_ended(reader))
		return false;
	if (reader->header.end)
		return reader->header.end_ns < context->since_ns;
	return !logs->is_following && !recorder_of(logs)->options->given.history_ns;
}

static bool is_of_target(struct program_logs *logs, const struct log_folder *folder,
			 struct log_id id)
{
	struct process_info process;
	struct log_reader reader;
	bool found;

	if (log_reader_open(&reader, folder->fd, folder->owner, id))
		return false;
	found = target_has_token(&logs->target, &reader.header) ||
		(logs->target.process.pid &&
		 !claim_find_process(&logs->context, &reader, &logs->snapshot, &process) &&
		 target_has_process(&logs->target, process));
	log_reader_close(&reader);
	return found;
}

/* Leaves the log closed if it is of no use. */
static int begin_log(struct program_logs *logs, struct known_log *known, struct log_folder *folder,
		     struct log_id id)
{
	struct followed_log *log = &known->log;
	struct log_reader *reader = &log->part.reader;
	int err;

	*known = (struct known_log){ .log = { .context = &logs->context, .folder = folder } };
	err = log_reader_open(reader, folder->fd, folder->owner, id);
	if (err)
		return err == -ESTALE || err == -ENOENT ? 0 : LOG_IS_BAD;
	if (ended_before_recording(logs, reader)) {
		followed_log_close(log);
		return 0;
	}
	known->has_token = target_has_token(&logs->target, &reader->header);
	err = claim_find_process(&logs->context, reader, &logs->snapshot, &log->info);
	return err ? err : process_table_add(logs->context.processes, &log->info, &log->process);
}

static int read_log(struct program_logs *logs, struct known_log *known, unsigned int limit)
{
	struct followed_log *log = &known->log;
	const int err = handle_fault(logs, log, followed_log_read(log, limit));

	known->due_ns = NO_DEADLINE;
	if (log->is_behind) {
		known->due_ns = 0;
		log->folder->handled_ns = MIN(log->folder->handled_ns,
					      log->part.reader.last_ns - 1);
	} else if (known->recheck_ns && followed_log_is_open(log)) {
		known->due_ns = gputap_clock_ns() + known->recheck_ns;
		known->recheck_ns = known->recheck_ns < LAST_RECHECK_NS ? 4 * known->recheck_ns : 0;
	}
	return err;
}

static int take_change(void *context, struct log_folder *folder, struct log_id id, uint32_t mask)
{
	const struct log_key key = { id.time_ns, id.own_pid, folder->owner };
	struct program_logs *logs = context;
	struct known_log *known = map_find(&logs->logs, &key, sizeof(key));
	int result;

	if (known && followed_log_is_open(&known->log)) {
		known->due_ns = 0;
		if (mask & IN_CLOSE_WRITE)
			known->recheck_ns = FIRST_RECHECK_NS;
		return 0;
	}
	if (known && mask & IN_DELETE && id.part >= known->log.part.reader.id.part) {
		map_remove(&logs->logs, known);
		return 0;
	}
	if (!(mask & IN_MOVED_TO) || (known && id.part <= known->log.part.reader.id.part))
		return 0;
	if (!folder->is_wanted) {
		if (is_of_target(logs, folder, id))
			log_folders_want(&logs->folders, folder);
		return 0;
	}
	result = map_add(&logs->logs, &key, sizeof(key), sizeof(*known), &known);
	if (result < 0)
		return result;
	result = handle_fault(logs, &known->log, begin_log(logs, known, folder, id));
	if (result || logs->is_following || !followed_log_is_open(&known->log))
		return result;
	/* The history can have more logs than can be open at once. */
	if (log_reader_has_ended(&known->log.part.reader))
		return read_log(logs, known, CATCH_UP_ENTRIES);
	return 0;
}

/*
 * Each entry that was written before now_ns has raised its event by then, and so is read here. A
 * program that waits for a later time raises an event after that time. This service may consume it,
 * so another follows whenever there were events.
 */
static int read_logs(struct program_logs *logs, unsigned int limit)
{
	const uint64_t now_ns = gputap_clock_ns();
	const int changed = log_folders_poll(&logs->folders, take_change, logs);
	struct log_folder *folder;
	struct known_log *known;
	int err = MIN(changed, 0);

	vector_free(&logs->snapshot);
	logs->due_ns = changed ? 0 : NO_DEADLINE;
	map_for_each(folder, &logs->folders.folders)
		folder->handled_ns = now_ns;
	map_for_each(known, &logs->logs) {
		if (!err && followed_log_is_open(&known->log) && known->due_ns <= now_ns)
			err = read_log(logs, known, limit);
		if (followed_log_is_open(&known->log))
			logs->due_ns = MIN(logs->due_ns, known->due_ns);
	}
	map_for_each(folder, &logs->folders.folders)
		if (folder->held_ns)
			log_release_programs(folder->fd, folder->handled_ns);
	return err;
}

static int warn_if_target_has_no_log(struct program_logs *logs)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_NO_SHIM, .is_warning = true };
	const struct process_info *process = &logs->target.process;
	const struct known_log *known;

	if (!process->pid)
		return 0;
	map_for_each(known, &logs->logs)
		if (followed_log_is_open(&known->log) &&
		    target_has_process(&logs->target, known->log.info))
			return 0;
	if (getuid() && process->user != getuid())
		return log_warn(
			&logs->context,
			"process %d (%s) is another user's, so its code gets no names; record it as that user or as root",
			process->pid, process->command);
	if (!target_has_shim(&logs->target)) {
		deliver_notice(logs->context.delivery, &notice,
			       "process %d (%s) has no log, so its code gets no names",
			       process->pid, process->command);
		return 0;
	}
	/* Its log begins when it first loads GPU code. */
	if (target_shares_log_folder(&logs->target))
		return 0;
	return log_warn(
		&logs->context,
		"process %d (%s) has no log in %s, so its code gets no names; give it and gputap the same " LOGS_VARIABLE,
		process->pid, process->command, log_parent_path());
}

static int begin_following(struct program_logs *logs)
{
	const struct reader_context *recorder = recorder_of(logs);
	const struct gputap_recorder_opts *opts = &recorder->options->given;
	int err;

	logs->context.since_ns = opts->delay_ns ? logs->begin_ns : recorder->history_since_ns;
	logs->context.looked_ns = gputap_clock_ns();
	logs->begin_ns = 0;
	logs->folders.wants_all = !opts->pid && !opts->shim_path &&
				  !(opts->flags & GPUTAP_RECORDER_OWN_LOGS);
	logs->folders.wanted_user = opts->pid ? logs->target.process.user : getuid();
	err = log_folders_open(&logs->folders, &logs->context);
	if (!err)
		err = read_logs(logs, CATCH_UP_ENTRIES);
	if (err)
		return err;
	logs->is_following = true;
	log_folders_clean(&logs->folders);
	return warn_if_target_has_no_log(logs);
}

int program_logs_begin(struct program_logs *logs, uint64_t start_ns)
{
	const struct record_options *options = recorder_of(logs)->options;
	int err = target_watch(&logs->target);

	if (!err && options->given.shim_path &&
	    target_make_environment(&logs->target, logs->context.timing.sources))
		err = log_warn(&logs->context, "the shim was not loaded, as %s",
			       gputap_last_error());
	if (err || (!logs->context.delivery->writer && !options->consumer.event))
		return err;
	logs->begin_ns = start_ns;
	return program_logs_service(logs);
}

int program_logs_deliver_launches(struct program_logs *logs)
{
	const uint64_t now_ns = gputap_clock_ns();
	struct known_log *known;
	int err = 0;

	map_for_each(known, &logs->logs)
		if (!err && followed_log_is_open(&known->log))
			err = handle_fault(logs, &known->log,
					   followed_log_deliver_launches(&known->log, now_ns));
	return err;
}

/* The streams are flushed for good, so no program needs to wait for what remains. */
static int finish(struct program_logs *logs)
{
	struct log_folder *folder;
	struct known_log *known;
	int err;

	map_for_each(folder, &logs->folders.folders) {
		log_release_programs(folder->fd, UINT64_MAX);
		folder->held_ns = 0;
	}
	map_for_each(known, &logs->logs)
		known->due_ns = 0;
	err = read_logs(logs, CATCH_UP_ENTRIES);
	if (!err)
		err = program_logs_deliver_launches(logs);
	if (!err)
		err = timing_service(&logs->context.timing, NO_DEADLINE);
	if (!err)
		err = stacks_deliver(&logs->context);
	program_logs_close(logs);
	return err;
}

int program_logs_service(struct program_logs *logs)
{
	const uint64_t now_ns = gputap_clock_ns();
	int err = 0;

	if (logs->begin_ns && now_ns >= logs->begin_ns)
		err = begin_following(logs);
	if (err || !logs->is_following)
		return err;
	if (recorder_of(logs)->stopping)
		return finish(logs);
	if (now_ns >= logs->due_ns ||
	    poller_is_ready(recorder_of(logs)->poller, &logs->folders.watch))
		err = read_logs(logs, SERVICE_ENTRIES);
	return err ? err : timing_service(&logs->context.timing, now_ns);
}

bool program_logs_target_has_ended(struct program_logs *logs)
{
	const struct known_log *known;
	bool has_log = false;

	if (logs->target.command_end_ns)
		map_for_each(known, &logs->logs)
			has_log |= known->has_token && followed_log_is_open(&known->log);
	return target_has_ended(&logs->target, has_log);
}

uint64_t program_logs_deadline(const struct program_logs *logs)
{
	uint64_t deadline_ns = MIN(target_deadline(&logs->target), logs->begin_ns ?: NO_DEADLINE);

	if (recorder_of(logs)->stopping)
		return NO_DEADLINE;
	if (logs->is_following)
		deadline_ns = MIN(deadline_ns,
				  MIN(logs->due_ns, timing_deadline(&logs->context.timing)));
	return deadline_ns;
}

static void close_log(void *value)
{
	followed_log_close(&((struct known_log *)value)->log);
}

void program_logs_close(struct program_logs *logs)
{
	logs->begin_ns = 0;
	logs->is_following = false;
	map_free(&logs->logs, close_log);
	log_folders_close(&logs->folders);
	log_context_free(&logs->context);
	cpu_stacks_free(&logs->stacks);
}

void program_logs_free(struct program_logs *logs)
{
	program_logs_close(logs);
	target_free(&logs->target);
}
