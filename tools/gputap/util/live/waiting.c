// SPDX-License-Identifier: MIT
/* Looks through /proc for the programs that may be waiting for a stall sampler. */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/live/waiting.h"

static FILE *open_process_file(int pid, const char *name)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

struct process process_of_pid(int pid)
{
	struct process process = { .pid = pid };
	FILE *file = open_process_file(pid, "comm");
	size_t length;

	if (!file)
		return process;
	length = fread(process.command, 1, sizeof(process.command) - 1, file);
	process.command[length ? length - 1 : 0] = '\0';
	fclose(file);
	return process;
}

static bool asks_for_metrics_unshared(int pid)
{
	FILE *file = open_process_file(pid, "environ");
	bool asks = false, has_shim = false;
	char *variable = NULL;
	size_t capacity = 0;

	if (!file)
		return false;
	while (getdelim(&variable, &capacity, '\0', file) > 0) {
		asks |= !strcmp(variable, "ZET_ENABLE_METRICS=1");
		has_shim |= !strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) &&
			    strstr(variable, "libgputap-shim.so");
	}
	free(variable);
	fclose(file);
	return asks && !has_shim;
}

static bool has_device_open(int pid, dev_t device)
{
	char *pattern = xasprintf("/proc/%d/fd/*", pid);
	bool found = false;
	struct stat file;
	glob_t files;
	size_t i;

	if (!glob(pattern, GLOB_NOSORT, NULL, &files)) {
		for (i = 0; !found && i < files.gl_pathc; i++)
			found = !stat(files.gl_pathv[i], &file) && S_ISCHR(file.st_mode) &&
				file.st_rdev == device;
		globfree(&files);
	}
	free(pattern);
	return found;
}

struct vector find_waiting_processes(const struct gputap_device_info *gpu)
{
	struct vector processes = {};
	struct stat node;
	glob_t folders;
	size_t i;

	if (stat(gpu->node, &node) || glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders))
		return processes;
	for (i = 0; i < folders.gl_pathc; i++) {
		const int pid = (int)strtol(basename(folders.gl_pathv[i]), NULL, 10);

		if (pid != getpid() && asks_for_metrics_unshared(pid) &&
		    has_device_open(pid, node.st_rdev)) {
			const struct process process = process_of_pid(pid);

			xalloc_check(vector_push(&processes, &process));
		}
	}
	globfree(&folders);
	return processes;
}
