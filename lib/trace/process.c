// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "trace/process.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_START_TIME = 22,
};

#define PF_EXITING 0x4

static FILE *open_process_file(pid_t pid, const char *name)
{
	char path[64];

	if (pid == PROCESS_SELF)
		snprintf(path, sizeof(path), "/proc/self/%s", name);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

/* What follows @label at the start of @line, or NULL. */
static char *after_label(char *line, const char *label)
{
	return strncmp(line, label, strlen(label)) ? NULL : line + strlen(label);
}

/* What the caller's time namespace adds to the time since boot, and so to each start time. */
static int64_t namespace_offset_ticks(void)
{
	FILE *file = open_process_file(PROCESS_SELF, "timens_offsets");
	const int64_t hz = sysconf(_SC_CLK_TCK);
	char line[128], *rest;
	int64_t ticks = 0;

	while (file && fgets(line, sizeof(line), file)) {
		rest = after_label(line, "boottime");
		if (!rest)
			continue;
		ticks = strtoll(rest, &rest, 10) * hz;
		ticks += strtoll(rest, NULL, 10) * hz / (int64_t)NSEC_PER_SEC;
	}
	if (file)
		fclose(file);
	return ticks;
}

/* The same, and cheap enough for a walk over all processes. A child may be in another namespace. */
static int64_t cached_offset_ticks(void)
{
	static _Atomic int64_t ticks;
	static _Atomic pid_t owner;
	const pid_t pid = getpid();

	if (owner != pid) {
		ticks = namespace_offset_ticks();
		owner = pid;
	}
	return ticks;
}

static bool parse_stat(char *text, struct process_info *info)
{
	/* The command stands in brackets, and can hold any character. */
	char *command = strchr(text, '('), *rest = strrchr(text, ')');
	int field;

	if (!command || !rest)
		return false;
	*rest++ = '\0';
	*info = (struct process_info){ .pid = (pid_t)strtol(text, NULL, 10) };
	snprintf(info->command, sizeof(info->command), "%s", command + 1);
	for (field = FIELD_STATE; rest && field < FIELD_START_TIME; field++) {
		if (field == FIELD_PARENT)
			info->parent = (pid_t)strtol(rest, NULL, 10);
		if (field == FIELD_FLAGS)
			info->is_exiting = strtoul(rest, NULL, 10) & PF_EXITING;
		rest = strchr(rest + 1, ' ');
	}
	if (rest)
		info->identity.start_ticks = strtoull(rest, NULL, 10) - cached_offset_ticks();
	return rest;
}

bool process_read_briefly(pid_t pid, struct process_info *info)
{
	FILE *file = open_process_file(pid, "stat");
	char text[640];

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return parse_stat(text, info);
}

bool process_read(pid_t pid, struct process_info *info)
{
	FILE *file = process_read_briefly(pid, info) ? open_process_file(pid, "status") : NULL;
	char *line = NULL, *rest;
	bool has_user = false;
	size_t capacity = 0;

	if (!file)
		return false;
	info->identity.own_pid = info->pid;
	while (getline(&line, &capacity, file) > 0) {
		/* The real user comes first. */
		rest = after_label(line, "Uid:\t");
		if (rest) {
			info->user = strtoul(strchrnul(rest, '\t'), NULL, 10);
			has_user = true;
		}
		/* This lists the PID in each namespace, and that of the process's own comes last. */
		if (after_label(line, "NSpid:\t"))
			info->identity.own_pid = strtoull(strrchr(line, '\t'), NULL, 10);
	}
	free(line);
	fclose(file);
	return has_user;
}

bool process_file_has(pid_t pid, const char *name, const char *text)
{
	FILE *file = open_process_file(pid, name);
	size_t capacity = 0;
	bool found = false;
	char *line = NULL;
	ssize_t bytes;

	if (!file)
		return false;
	while (!found && (bytes = getline(&line, &capacity, file)) > 0)
		found = memmem(line, bytes, text, strlen(text));
	free(line);
	fclose(file);
	return found;
}

pid_t process_next(DIR *proc)
{
	const struct dirent *file;
	pid_t pid = 0;

	while (!pid && proc && (file = readdir(proc)))
		pid = (pid_t)strtol(file->d_name, NULL, 10);
	return pid;
}

uint64_t process_ticks_now(void)
{
	const uint64_t hz = sysconf(_SC_CLK_TCK);
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * hz + now.tv_nsec * hz / NSEC_PER_SEC - cached_offset_ticks();
}

void read_boot_id(uint8_t id[BOOT_ID_BYTES])
{
	FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
	char digits[3];
	size_t i = 0;

	memset(id, 0, BOOT_ID_BYTES);
	if (!file)
		return;
	while (i < BOOT_ID_BYTES && fscanf(file, "%2[0-9a-f]-", digits) == 1)
		id[i++] = strtoul(digits, NULL, 16);
	fclose(file);
}
