// SPDX-License-Identifier: MIT
/* Searches /proc for DRM files, and listens to /dev/dri with inotify. */
#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "driver/clients/finder.h"

#define NODE_FOLDER "/dev/dri/"
/* PROC_PID_INIT_INO in Linux. */
#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU

void file_finder_open(struct file_finder *finder)
{
	if (finder->is_open)
		return;
	finder->is_open = true;
	finder->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (finder->inotify_fd < 0 ||
	    inotify_add_watch(finder->inotify_fd, NODE_FOLDER, IN_OPEN) >= 0)
		return;
	close(finder->inotify_fd);
	finder->inotify_fd = -1;
}

void file_finder_close(struct file_finder *finder)
{
	if (finder->is_open && finder->inotify_fd >= 0)
		close(finder->inotify_fd);
	map_free(&finder->opens, NULL);
	vector_free(&finder->files);
	*finder = (struct file_finder){};
}

static void count_event(struct file_finder *finder, const struct inotify_event *event)
{
	uint64_t *count;

	/* The folder has gone with its last GPU. */
	if (event->mask & IN_IGNORED)
		inotify_add_watch(finder->inotify_fd, NODE_FOLDER, IN_OPEN);
	if (event->mask & IN_ISDIR)
		return;
	if (!event->len ||
	    map_add(&finder->opens, event->name, strlen(event->name), sizeof(*count), &count) < 0)
		count = &finder->missed_opens;
	(*count)++;
}

static void read_events(struct file_finder *finder)
{
	char buffer[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	const struct inotify_event *event;
	ssize_t bytes, at;

	while ((bytes = read(finder->inotify_fd, buffer, sizeof(buffer))) > 0) {
		for (at = 0; at < bytes; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const void *)(buffer + at);
			count_event(finder, event);
		}
	}
}

uint64_t file_finder_count_opens(struct file_finder *finder, const char *name)
{
	const uint64_t *count;

	if (finder->inotify_fd < 0)
		finder->missed_opens++;
	else
		read_events(finder);
	count = map_find(&finder->opens, name, strlen(name));
	return finder->missed_opens + (count ? *count : 0);
}

/* Returns as find_process_files() does, for the link @name in the process's @folder of files. */
static int add_if_drm_file(pid_t pid, int folder, const char *name, struct vector *files)
{
	char start[sizeof(NODE_FOLDER)] = "";
	struct drm_file file = { .pid = pid };
	struct stat node;

	/* The path comes first, because stat() can hang on a file of a network. */
	if (readlinkat(folder, name, start, sizeof(start) - 1) < 0)
		return errno == ENOENT;
	if (strcmp(start, NODE_FOLDER) != 0 || fstatat(folder, name, &node, 0) ||
	    !S_ISCHR(node.st_mode))
		return 1;
	file.fd = (int)strtol(name, NULL, 10);
	file.node = node.st_rdev;
	return vector_push(files, &file) ?: 1;
}

int find_process_files(pid_t pid, struct vector *files)
{
	const struct dirent *entry;
	char path[32];
	DIR *folder;
	int ret = 1;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	if (!folder)
		return errno == ENOENT || errno == ESRCH;
	while (ret > 0 && (entry = readdir(folder)))
		if (*entry->d_name != '.')
			ret = add_if_drm_file(pid, dirfd(folder), entry->d_name, files);
	closedir(folder);
	return ret;
}

bool in_first_pid_namespace(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) &&
	       namespace.st_ino == FIRST_PID_NAMESPACE_INODE;
}

int file_finder_walk(struct file_finder *finder)
{
	bool saw_init = false, saw_all_files = true;
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	int ret = 0;

	vector_truncate(&finder->files, 0);
	finder->walk_was_complete = false;
	if (!proc)
		return 0;
	while (ret >= 0 && (entry = readdir(proc))) {
		if (!isdigit((unsigned char)*entry->d_name))
			continue;
		/* With the mount option hidepid, other users' processes are not even listed. */
		saw_init |= !strcmp(entry->d_name, "1");
		ret = find_process_files((pid_t)strtol(entry->d_name, NULL, 10), &finder->files);
		saw_all_files &= ret > 0;
	}
	closedir(proc);
	finder->walk_was_complete = saw_init && saw_all_files && in_first_pid_namespace();
	return MIN(ret, 0);
}
