// SPDX-License-Identifier: MIT
/* What a process has open, and what it asks of the kernel. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "guest.h"

#define MAX_FDS 256

/* Not every test links the library. */
uint64_t gputap_clock_ns(void) __attribute__((weak));

int count_open(const char *target)
{
	char path[PATH_BYTES], link[PATH_BYTES];
	int count = 0, fd;

	for (fd = 0; fd < MAX_FDS; fd++) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		count += readlink(path, link, sizeof(link)) == (ssize_t)strlen(target) &&
			 !memcmp(link, target, strlen(target));
	}
	return count;
}

static int count_stops(void (*fn)(void *context), void *context)
{
	pid_t child = fork_child();
	int status, stops = 0;

	if (!child) {
		/* A process's first reading of the library's clock opens a file. */
		if (gputap_clock_ns)
			gputap_clock_ns();
		must(or_errno(ptrace(PTRACE_TRACEME, 0, NULL, NULL)));
		raise(SIGSTOP);
		if (fn)
			fn(context);
		_exit(0);
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       WSTOPSIG(status) != SIGABRT) {
		stops++;
		ptrace(PTRACE_SYSCALL, child, NULL, NULL);
	}
	return must(WIFEXITED(status) ? stops : -ECHILD);
}

/* Each stops the child twice. */
int count_syscalls(void (*fn)(void *context), void *context)
{
	return (count_stops(fn, context) - count_stops(NULL, NULL)) / 2;
}
