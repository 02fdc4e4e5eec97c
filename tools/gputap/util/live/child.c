// SPDX-License-Identifier: MIT
/* Runs the command with no privilege of gputap's, and passes signals on to it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/live/child.h"
#include "util/message.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/*
 * For a program with file capabilities, the loader takes LD_LIBRARY_PATH, TMPDIR and more out of
 * environ, and /proc/self/environ belongs to root. But the strings stay where the kernel put them:
 * after the last argument, and before the program's name.
 */
char **user_environment(char *last_argument)
{
	char *first = last_argument + strlen(last_argument) + 1, *string;
	bool stripped = getauxval(AT_SECURE);
	uintptr_t end = getauxval(AT_EXECFN);
	size_t count = 0, i;
	char **strings;

	if (stripped) {
		for (string = first; (uintptr_t)string < end; string += strlen(string) + 1)
			count++;
	} else {
		while (environ[count])
			count++;
	}
	strings = xalloc(calloc(count + 1, sizeof(*strings)));
	for (i = 0, string = first; i < count; i++, string += strlen(strings[i - 1]) + 1)
		strings[i] = stripped ? string : environ[i];
	return strings;
}

int child_init(struct child *child)
{
	struct sigaction hangup;
	sigset_t signals;
	int err;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTERM);
	/* SIGINT stops gputap even if it is ignored, as it is in a shell's background job. */
	sigaddset(&signals, SIGINT);
	/* But under nohup, a hang-up stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);

	*child = (struct child){ .signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC) };
	if (child->signal_fd < 0) {
		err = -errno;
		print_error("cannot wait for signals: %s", strerror(-err));
		return err;
	}
	sigprocmask(SIG_BLOCK, &signals, &child->user_mask);
	/* If SIGCHLD were ignored, the command's status would be thrown away. */
	child->user_sigchld = signal(SIGCHLD, SIG_DFL);
	return 0;
}

/* For a gputap that is set-user-ID or set-group-ID. */
static int take_real_ids(void)
{
	if (setregid(getgid(), getgid()))
		return -1;
	return setreuid(getuid(), getuid());
}

/*
 * Only inheritable and ambient capabilities survive an exec, and clearing the inheritable set clears
 * both. Root keeps its other sets: they are not gputap's, and may be needed to reach the program.
 */
static int drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	size_t i;

	if (take_real_ids())
		return -1;
	if (!getuid() && syscall(SYS_capget, &header, sets))
		return -1;
	for (i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i].inheritable = 0;
	return (int)syscall(SYS_capset, &header, sets);
}

static _Noreturn void execute(const struct child *child, char **command, char *const *environment,
			      int report_fd)
{
	int error;

	signal(SIGCHLD, child->user_sigchld);
	sigprocmask(SIG_SETMASK, &child->user_mask, NULL);
	if (!drop_privileges())
		execvpe(command[0], command, environment);
	error = errno;
	_exit(write(report_fd, &error, sizeof(error)) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

/* Returns 0 or a positive errno. The pipe closes with nothing in it when the exec succeeds. */
static int spawn(struct child *child, char **command, char *const *environment)
{
	int report[2], error = 0;
	pid_t pid;

	if (pipe2(report, O_CLOEXEC))
		return errno;
	pid = fork();
	if (!pid)
		execute(child, command, environment, report[1]);
	if (pid < 0)
		error = errno;
	close(report[1]);
	if (pid > 0 && read(report[0], &error, sizeof(error)) > 0)
		waitpid(pid, NULL, 0);
	close(report[0]);
	child->pid = error ? 0 : pid;
	return error;
}

/* Returns the exit status. */
static int explain_failed_exec(const char *name, int error)
{
	print_error("cannot run '%s': %s; %s", name, strerror(error),
		    error == ENOENT ? "check its name and PATH" : "check that it is a program");
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int child_start(struct child *child, char **command, char *const *environment)
{
	int error = spawn(child, command, environment);

	return error ? explain_failed_exec(command[0], error) : 0;
}

/* Capabilities that come from gputap's file end with the exec. Any others are the user's own. */
int replace_with_command(char **command, char *const *environment)
{
	if (!take_real_ids())
		execvpe(command[0], command, environment);
	return explain_failed_exec(command[0], errno);
}

static void reap(struct child *child)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
		return;
	child->pid = 0;
	child->status = WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) :
					      WEXITSTATUS(status);
}

/*
 * Whether the command needs no copy of this signal: it sent it, or the terminal did, which signals
 * the whole job. But a terminal's hang-up goes only to the leader of the terminal's session.
 */
static bool child_has_signal(const struct child *child, const struct signalfd_siginfo *info)
{
	if (info->ssi_code == SI_KERNEL)
		return info->ssi_signo != SIGHUP || getsid(0) != getpid();
	return (pid_t)info->ssi_pid == child->pid;
}

bool child_take_signals(struct child *child)
{
	struct signalfd_siginfo info;
	bool stop = false;

	while (read(child->signal_fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD) {
			reap(child);
			continue;
		}
		stop = true;
		if (child->pid && !child_has_signal(child, &info))
			kill(child->pid, (int)info.ssi_signo);
	}
	return stop;
}

int child_finish(struct child *child)
{
	struct pollfd signals = { .fd = child->signal_fd, .events = POLLIN };

	while (child->pid) {
		poll(&signals, 1, -1);
		child_take_signals(child);
	}
	close(child->signal_fd);
	return child->status;
}
