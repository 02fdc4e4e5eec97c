// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "client.h"
#include "module.h"

int module_load(void)
{
	char name[PATH_BYTES / 2], path[PATH_BYTES];
	struct utsname system;
	int fd, ret;

	uname(&system);
	snprintf(name, sizeof(name), "kmod-%s/gputap.ko", system.release);
	built_path(path, name);
	fd = must(or_errno(open(path, O_RDONLY | O_CLOEXEC)));
	ret = or_errno(syscall(SYS_finit_module, fd, "", 0));
	close(fd);
	return ret;
}

int module_unload(void)
{
	return or_errno(syscall(SYS_delete_module, "gputap", O_NONBLOCK));
}

static bool is_ours(pid_t pid)
{
	char path[PATH_BYTES], name[32] = "";
	ssize_t bytes;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bytes = read(fd, name, sizeof(name) - 1);
	close(fd);
	return bytes > 0 && (!strcmp(name, "gputap\n") || !strcmp(name, "true\n"));
}

/* Kernel threads are children of kthreadd, and so is a donor that was left behind. */
int module_threads(pid_t *pid)
{
	FILE *file = fopen("/proc/2/task/2/children", "re");
	char word[16];
	int count = 0;

	must(file ? 0 : -errno);
	while (fscanf(file, "%15s", word) == 1) {
		pid_t child = (pid_t)strtol(word, NULL, 10);

		if (!is_ours(child))
			continue;
		count++;
		if (pid)
			*pid = child;
	}
	fclose(file);
	return count;
}

bool module_idle(void)
{
	return !tap_info().total_bytes && !read_field("/sys/module/gputap/refcnt", "") &&
	       !module_threads(NULL);
}
