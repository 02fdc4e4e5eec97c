// SPDX-License-Identifier: MIT
/* Runs iga64, Intel's disassembler, on a kernel. */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbol/code/code.h"

static const char *platform_of(uint32_t version)
{
	if (version >= 3500)
		return "-p=xe3pxpc";
	if (version >= 3000)
		return "-p=xe3";
	return version && version < 2000 ? "-p=xehpc" : "-p=xe2";
}

static int spawn_iga(const struct gputap_kernel *kernel, int input, int output, pid_t *pid)
{
	/*
	 * -Xprint-deps lists the registers of each instruction. -Xprint-defs would also say which
	 * instruction wrote them, but takes 20 times as long on a large kernel.
	 */
	char *platform = (char *)platform_of(kernel->graphics_version);
	char *const arguments[] = { "iga64",	    "-d",	  platform, "-Xprint-pc",
				    "-Xprint-deps", "/dev/stdin", NULL };
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (!error)
		error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!error)
		error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
							 O_WRONLY, 0);
	if (!error)
		error = posix_spawnp(pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static int run_iga(const struct gputap_kernel *kernel, int input, int output)
{
	const ssize_t written = write(input, kernel->code, kernel->bytes);
	int error, status = 0;
	pid_t pid;

	if (written != (ssize_t)kernel->bytes) {
		error = written < 0 ? errno : ENOSPC;
		return gputap_fail(-error, "cannot pass the code to iga64: %s", strerror(error));
	}
	error = spawn_iga(kernel, input, output, &pid);
	if (error == ENOENT)
		return gputap_fail(-ENOENT, "iga64 is not installed");
	if (error)
		return gputap_fail(-error, "cannot run iga64: %s", strerror(error));

	/* A caller that ignores SIGCHLD gets no status. An empty listing then shows a failure. */
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	if (WIFSIGNALED(status))
		return gputap_fail(-EIO, "iga64 was ended by signal %d", WTERMSIG(status));
	if (status || lseek(output, 0, SEEK_END) <= 0)
		return gputap_fail(-EIO, "iga64 cannot read it; it may be too old for the GPU");
	return 0;
}

int iga_disassemble(const struct gputap_kernel *kernel, FILE **listing)
{
	const int input = memfd_create("code", MFD_CLOEXEC);
	const int output = input < 0 ? -1 : memfd_create("listing", MFD_CLOEXEC);
	int err;

	if (output < 0)
		err = gputap_fail(-errno, "cannot make a file for iga64: %m");
	else
		err = run_iga(kernel, input, output);
	if (input >= 0)
		close(input);
	if (!err) {
		lseek(output, 0, SEEK_SET);
		*listing = fdopen(output, "r");
		err = *listing ? 0 : gputap_fail_memory();
	}
	if (err && output >= 0)
		close(output);
	return err;
}
