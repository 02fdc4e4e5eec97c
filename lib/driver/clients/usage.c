// SPDX-License-Identifier: MIT
/* Reads a client's times: as in Linux's Documentation/gpu/drm-usage-stats.rst, or from sysfs. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "driver/clients/usage.h"

#define TEXT_BYTES 8192

static const struct {
	const char *busy, *clock;
} class_keys[] = {
	{ "drm-cycles-rcs", "drm-total-cycles-rcs" },
	{ "drm-cycles-ccs", "drm-total-cycles-ccs" },
	{ "drm-engine-render", NULL },
	{ "drm-engine-compute", NULL },
};

/* I915_ENGINE_CLASS_RENDER and I915_ENGINE_CLASS_COMPUTE. */
static const int sysfs_classes[] = { 0, 4 };

/* Reads the start of the file whose path @format gives. */
static __attribute__((format(printf, 2, 3))) bool read_text(char text[TEXT_BYTES],
							    const char *format, ...)
{
	char path[PATH_MAX];
	ssize_t bytes;
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bytes = TEMP_FAILURE_RETRY(read(fd, text, TEXT_BYTES - 1));
	close(fd);
	text[MAX(bytes, 0)] = '\0';
	return bytes > 0;
}

/* What follows "@key:" at the start of a line, or NULL. */
static const char *find_value(const char *text, const char *key)
{
	const size_t length = strlen(key);
	const char *at;

	for (at = strstr(text, key); at; at = strstr(at + length, key))
		if ((at == text || at[-1] == '\n') && at[length] == ':')
			return at + length + 1 + strspn(at + length + 1, " \t");
	return NULL;
}

static bool find_number(const char *text, const char *key, uint64_t *number)
{
	const char *value = find_value(text, key);

	if (!value || !isdigit((unsigned char)*value))
		return false;
	*number = strtoull(value, NULL, 10);
	return true;
}

bool usage_parse_fdinfo(const char *text, const struct gputap_address *address,
			struct client_usage *usage)
{
	const char *device = find_value(text, "drm-pdev");
	const size_t length = strlen(address->text);
	bool has_times = false;
	uint64_t ticks;
	size_t i;

	*usage = (struct client_usage){};
	if (!device || strncmp(device, address->text, length) != 0 || device[length] != '\n')
		return false;
	for (i = 0; i < ARRAY_SIZE(class_keys); i++) {
		if (!find_number(text, class_keys[i].busy, &ticks))
			continue;
		has_times = true;
		usage->busy_ticks += ticks;
		if (class_keys[i].clock)
			find_number(text, class_keys[i].clock, &usage->clock_ticks);
	}
	return has_times && find_number(text, "drm-client-id", &usage->id);
}

bool usage_read_fdinfo(pid_t pid, int fd, const struct gputap_address *address,
		       struct client_usage *usage)
{
	char text[TEXT_BYTES];

	if (!read_text(text, "/proc/%d/fdinfo/%d", pid, fd) ||
	    !usage_parse_fdinfo(text, address, usage))
		return false;
	usage->pid = pid;
	return true;
}

/* The driver names a thread, and puts it in angle brackets once the client is closed. */
static pid_t read_sysfs_pid(const char *folder, const char *client)
{
	char text[TEXT_BYTES];
	uint64_t pid;
	long thread;

	if (!read_text(text, "%s/%s/pid", folder, client))
		return 0;
	thread = strtol(text + (*text == '<'), NULL, 10);
	if (!read_text(text, "/proc/%ld/status", thread) || !find_number(text, "Tgid", &pid))
		return 0;
	return (pid_t)pid;
}

static bool read_sysfs_times(const char *folder, const char *client, struct client_usage *usage)
{
	bool has_times = false;
	char text[TEXT_BYTES];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sysfs_classes); i++) {
		if (!read_text(text, "%s/%s/busy/%d", folder, client, sysfs_classes[i]))
			continue;
		has_times = true;
		usage->busy_ticks += strtoull(text, NULL, 10);
	}
	return has_times;
}

int usage_walk_sysfs(const char *folder, bool with_pids, client_usage_fn fn, void *context)
{
	DIR *list = opendir(folder);
	const struct dirent *entry;
	int err = 0;

	if (!list)
		return 0;
	while (!err && (entry = readdir(list))) {
		struct client_usage usage = { .id = strtoull(entry->d_name, NULL, 10) };

		if (!isdigit((unsigned char)*entry->d_name) ||
		    !read_sysfs_times(folder, entry->d_name, &usage))
			continue;
		if (with_pids)
			usage.pid = read_sysfs_pid(folder, entry->d_name);
		err = fn(&usage, context);
	}
	closedir(list);
	return err;
}
