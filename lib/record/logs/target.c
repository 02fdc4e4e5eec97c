// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/environment.h"
#include "record/logs/target.h"
#include "trace/folder.h"
#include "trace/variables.h"

/* From Linux 5.3. It has this number on every architecture that has Intel's GPUs. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* A process that the command left behind has so long to show that it may use a GPU. */
#define GRACE_NS (2 * NSEC_PER_SEC)
#define CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)
/* PIDs that are reused during a walk could make a loop of parents. */
#define MAX_ANCESTORS 1024

static int fail_to_follow(int err, pid_t pid)
{
	if (err == -ESRCH)
		return gputap_fail(err, "there is no process %d", pid);
	if (err == -ENOSYS)
		return gputap_fail(
			err,
			"following a running process needs Linux 5.3 or later; let gputap start the program");
	if (err == -EINVAL || err == -ENOENT)
		return gputap_fail(-ESRCH, "%d is a thread; name its process", pid);
	errno = -err;
	return gputap_fail(err, "cannot follow process %d: %m", pid);
}

int target_open(struct target *target, const struct reader_context *context)
{
	const pid_t pid = context->options->given.pid;
	int fd;

	*target = (struct target){ .context = context };
	if (!pid)
		return 0;
	fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (fd < 0)
		return fail_to_follow(-errno, pid);
	if (!process_read(pid, &target->process)) {
		close(fd);
		target->process.pid = 0;
		return fail_to_follow(-ESRCH, pid);
	}
	target->pidfd = fd;
	return 0;
}

/* The file stays readable, so it is reported only once. */
int target_watch(struct target *target)
{
	if (!target->process.pid)
		return 0;
	return poller_add(target->context->poller, &target->watch, target->pidfd,
			  EPOLLIN | EPOLLONESHOT);
}

/* The value of HELD_UNITS_VARIABLE, to free(). NULL if memory runs out. */
static char *list_held_units(const struct source_list *sources)
{
	const struct source_reader *reader;
	char unit[HELD_UNIT_BYTES], *text;
	size_t bytes;
	FILE *list = open_memstream(&text, &bytes);

	if (!list)
		return NULL;
	source_list_for_each(reader, sources) {
		if (!reader->info.stream || reader->info.stream->mode != GPUTAP_MODE_DIRECT)
			continue;
		format_held_unit(unit, reader->info.address.text,
				 gputap_group_info(reader->handle.group)->domain);
		fputs(unit, list);
	}
	return fclose(list) ? NULL : text;
}

int target_make_environment(struct target *target, const struct source_list *sources)
{
	const struct gputap_recorder_opts *opts = &target->context->options->given;
	char *held_units = list_held_units(sources);
	const struct variable variables[] = {
		{ LOGS_VARIABLE, log_parent_path(), false },
		{ TOKENS_VARIABLE, target->token, true },
		{ HELD_UNITS_VARIABLE, held_units, true },
		{ "OPENCL_LAYERS", NULL, true },
		{ "ZE_ENABLE_TRACING_LAYER", "1", false },
		{ TIMING_VARIABLE, opts->flags & GPUTAP_RECORDER_TIMING ? "1" : "0", false },
		{ STACKS_VARIABLE, opts->flags & GPUTAP_RECORDER_STACKS ? "1" : "0", false },
	};
	uint64_t token;
	int err;

	if (!held_units)
		return gputap_fail_memory();
	random_bytes(&token, sizeof(token));
	snprintf(target->token, sizeof(target->token), "%016" PRIx64, token);
	target->start_ticks = process_ticks_now();
	err = environment_with_shim(&target->environment, opts->environment ?: environ,
				    opts->shim_path, variables, ARRAY_SIZE(variables));
	free(held_units);
	return err;
}

void target_free(struct target *target)
{
	if (target->process.pid) {
		poller_remove(target->context->poller, &target->watch);
		close(target->pidfd);
	}
	vector_free_each(&target->environment);
}

bool target_has_token(const struct target *target, const struct log_header *header)
{
	return *target->token && strstr(header->tokens, target->token);
}

static bool is_same(const struct process_info *a, const struct process_info *b)
{
	return a->pid == b->pid && a->identity.start_ticks == b->identity.start_ticks;
}

bool target_has_process(const struct target *target, struct process_info process)
{
	int i;

	for (i = 0; target->process.pid && i < MAX_ANCESTORS; i++) {
		if (is_same(&process, &target->process))
			return true;
		if (!process.parent || !process_read_briefly(process.parent, &process))
			break;
	}
	return false;
}

bool target_has_shim(const struct target *target)
{
	return process_file_has(target->process.pid, "maps", SHIM_FILE);
}

bool target_shares_log_folder(const struct target *target)
{
	const pid_t pid = target->process.pid;
	char setting[PATH_MAX];

	if (!process_file_has(pid, "environ", LOGS_VARIABLE "="))
		return !strcmp(log_parent_path(), LOG_DEFAULT_PARENT);
	snprintf(setting, sizeof(setting), LOGS_VARIABLE "=%s", log_parent_path());
	return process_file_has(pid, "environ", setting);
}

bool target_note_command_end(struct target *target)
{
	if (target->command_end_ns)
		return false;
	target->command_end_ns = gputap_clock_ns();
	target->check_due_ns = target->command_end_ns;
	return true;
}

static bool has_gpu_runtime(pid_t pid)
{
	return process_file_has(pid, "maps", "/libze_") ||
	       process_file_has(pid, "maps", "/libOpenCL");
}

/* In the middle of an exec(), a process has an empty environment. So has a kernel thread. */
static bool may_be_in_exec(const struct process_info *process)
{
	const pid_t kthreadd = 2;
	char path[64], byte;
	bool is_empty;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/environ", process->pid);
	fd = process->parent == kthreadd ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_empty = !read(fd, &byte, 1);
	close(fd);
	return is_empty;
}

/* Whether the command has left any process behind. One that may use a GPU goes to `awaited`. */
static bool find_leftovers(struct target *target)
{
	DIR *proc = opendir("/proc");
	struct process_info process;
	bool found = false;
	pid_t pid;

	while (!target->awaited.pid && (pid = process_next(proc))) {
		if (!process_read_briefly(pid, &process) || process.is_exiting ||
		    process.identity.start_ticks < target->start_ticks)
			continue;
		if (!process_file_has(pid, "environ", target->token)) {
			/* The exec() may have ended between the first two looks. */
			found = found || may_be_in_exec(&process) ||
				process_file_has(pid, "environ", target->token);
			continue;
		}
		found = true;
		if (has_gpu_runtime(pid))
			target->awaited = process;
	}
	if (proc)
		closedir(proc);
	return found;
}

static bool awaited_runs(struct target *target)
{
	struct process_info now;

	if (target->awaited.pid && process_read_briefly(target->awaited.pid, &now) &&
	    is_same(&now, &target->awaited) && !now.is_exiting)
		return true;
	target->awaited.pid = 0;
	return false;
}

static void tell_of_following(struct target *target)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_FOLLOWING };

	if (!target->has_told)
		deliver_notice(
			target->context->delivery, &notice,
			"the command has ended; recording until the GPU programs that it left running end too");
	target->has_told = true;
}

bool target_has_ended(struct target *target, bool has_log)
{
	const uint64_t now_ns = gputap_clock_ns();
	bool has_leftovers;

	if (poller_is_ready(target->context->poller, &target->watch))
		return true;
	if (now_ns < target_deadline(target))
		return false;
	if (!vector_count(&target->environment))
		return true;
	target->check_due_ns = now_ns + CHECK_INTERVAL_NS;
	has_leftovers = has_log || awaited_runs(target) || find_leftovers(target);
	if (has_log || target->awaited.pid) {
		tell_of_following(target);
		return false;
	}
	return !has_leftovers || now_ns - target->command_end_ns > GRACE_NS;
}

uint64_t target_deadline(const struct target *target)
{
	return target->check_due_ns ?: NO_DEADLINE;
}
