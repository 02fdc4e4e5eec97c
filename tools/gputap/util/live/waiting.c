// SPDX-License-Identifier: MIT
/* Looks through /proc for the programs that may be waiting for a stall sampler. */
#include <fnmatch.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/live/waiting.h"

static FILE *open_process_file(int pid, const char *name)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

static int is_stall_stream(const struct gputap_running_stream *running,
			   void *context __attribute__((unused)))
{
	return running->stream->unit == GPUTAP_UNIT_STALL;
}

bool stall_stream_runs(struct gputap_device *device)
{
	return gputap_device_walk_streams(device, is_stall_stream, NULL) > 0;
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

/* Whether some part of the process's file @name, between two of @delimiter, matches @pattern. */
static bool has_part(int pid, const char *name, char delimiter, const char *pattern)
{
	FILE *file = open_process_file(pid, name);
	size_t capacity = 0;
	bool found = false;
	char *part = NULL;

	if (!file)
		return false;
	while (!found && getdelim(&part, &capacity, delimiter, file) > 0)
		found = !fnmatch(pattern, part, 0);
	free(part);
	fclose(file);
	return found;
}

static bool asks_for_metrics_unshared(int pid)
{
	return has_part(pid, "environ", '\0', "ZET_ENABLE_METRICS=1") &&
	       has_part(pid, "maps", '\n', "*/libze_intel_gpu*") &&
	       !has_part(pid, "maps", '\n', "*/libgputap-shim.so*");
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

		if (asks_for_metrics_unshared(pid) && has_device_open(pid, node.st_rdev)) {
			const struct process process = process_of_pid(pid);

			xalloc_check(vector_push(&processes, &process));
		}
	}
	globfree(&folders);
	return processes;
}
