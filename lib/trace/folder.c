// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/folder.h"
#include "trace/variables.h"

struct log_name log_name_of_part(struct log_id id, const char *suffix)
{
	struct log_name name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64 "-%08" PRIx32 "-%08" PRIx32 "%s",
		 id.time_ns, id.own_pid, id.part, suffix);
	return name;
}

static struct log_name append_hash(struct log_name name, const uint8_t hash[LOG_HASH_BYTES])
{
	char *end = name.text + strlen(name.text);
	size_t i;

	for (i = 0; i < LOG_HASH_BYTES; i++)
		end += snprintf(end, sizeof("ff"), "%02x", hash[i]);
	return name;
}

struct log_name log_name_of_binary(struct log_id id, const uint8_t hash[LOG_HASH_BYTES])
{
	return append_hash(log_name_of_part(id, "."), hash);
}

struct log_name log_name_of_shared_binary(const uint8_t hash[LOG_HASH_BYTES])
{
	return append_hash((struct log_name){}, hash);
}

bool log_parse_name(const char *name, struct log_id *id)
{
	char *rest;

	id->time_ns = strtoull(name, &rest, 16);
	id->own_pid = *rest ? strtoul(rest + 1, &rest, 16) : 0;
	id->part = *rest ? strtoul(rest + 1, &rest, 16) : 0;
	return !strcmp(name, log_name_of_part(*id, LOG_SUFFIX).text);
}

const char *log_parent_path(void)
{
	const char *path = getenv(LOGS_VARIABLE);

	return path && *path == '/' ? path : LOG_DEFAULT_PARENT;
}

/* Each line of the map has the first ID inside, the first outside, and their number. */
static bool translate_user(uid_t *user)
{
	FILE *map = fopen("/proc/self/uid_map", "re");
	unsigned long inside, outside;
	char line[64], *rest;
	bool found = false;

	/* The kernel has no user namespaces. */
	if (!map)
		return errno == ENOENT;
	while (!found && fgets(line, sizeof(line), map)) {
		inside = strtoul(line, &rest, 10);
		outside = strtoul(rest, &rest, 10);
		found = *user >= inside && *user - inside < strtoul(rest, NULL, 10);
		if (found)
			*user += outside - inside;
	}
	fclose(map);
	return found;
}

struct log_name log_name_of_folder(uid_t user)
{
	struct log_name name = {};

	if (translate_user(&user))
		snprintf(name.text, sizeof(name.text), LOG_FOLDER_PREFIX "%u", user);
	return name;
}

int log_open_folder(int parent_fd, const char *name, uid_t *owner)
{
	const int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -errno;
	if (fstat(fd, &status) || status.st_mode & (S_IRWXG | S_IRWXO) ||
	    strcmp(name, log_name_of_folder(status.st_uid).text) != 0) {
		close(fd);
		return -EPERM;
	}
	*owner = status.st_uid;
	return fd;
}

int log_open_own_folder(void)
{
	const struct log_name name = log_name_of_folder(geteuid());
	const int parent_fd = open(log_parent_path(), O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool is_new;
	uid_t owner;
	int fd;

	if (parent_fd < 0)
		return -errno;
	is_new = !mkdirat(parent_fd, name.text, S_IRWXU);
	if (!is_new && errno != EEXIST)
		fd = -errno;
	else
		fd = log_open_folder(parent_fd, name.text, &owner);
	/* One program's umask must not spoil the folder for all the later ones. */
	if (is_new && fd >= 0)
		fchmod(fd, S_IRWXU);
	close(parent_fd);
	return fd;
}

static bool is_file_of(const struct stat *status, uid_t owner)
{
	return S_ISREG(status->st_mode) && status->st_uid == owner;
}

/* To open a device can have effects, so the file is checked before it is opened too. */
int log_open_file(int folder_fd, const char *name, int flags, uid_t owner, struct stat *status)
{
	int fd;

	if (fstatat(folder_fd, name, status, AT_SYMLINK_NOFOLLOW))
		return -errno;
	if (!is_file_of(status, owner))
		return -EPERM;
	fd = openat(folder_fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (fstat(fd, status) || !is_file_of(status, owner)) {
		close(fd);
		return -EPERM;
	}
	return fd;
}

/* Unlike alphasort(), this does not depend on the program's locale. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int log_list_folder(int folder_fd, struct dirent ***files)
{
	const int count = scandirat(folder_fd, ".", files, NULL, compare_names);

	if (count < 0)
		*files = NULL;
	return MAX(count, 0);
}

void log_free_list(struct dirent **files, int count)
{
	while (count--)
		free(files[count]);
	free(files);
}

/* @bytes of 0 reaches to the end. */
static bool set_lock(int fd, short type, uint64_t start, uint64_t bytes)
{
	struct flock lock = { .l_type = type, .l_start = (off_t)start, .l_len = (off_t)bytes };

	return !fcntl(fd, F_OFD_SETLK, &lock);
}

static bool is_locked(int fd, uint64_t offset)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool log_lock_part(int fd)
{
	return set_lock(fd, F_WRLCK, 0, 1);
}

bool log_part_is_locked(int fd)
{
	return is_locked(fd, 0);
}

bool log_hold_programs(int folder_fd, uint64_t from_ns)
{
	return set_lock(folder_fd, F_RDLCK, from_ns, 0);
}

void log_release_programs(int folder_fd, uint64_t until_ns)
{
	set_lock(folder_fd, F_UNLCK, 0, until_ns < INT64_MAX ? until_ns + 1 : 0);
}

bool log_programs_are_held(int folder_fd, uint64_t time_ns)
{
	return is_locked(folder_fd, time_ns);
}
