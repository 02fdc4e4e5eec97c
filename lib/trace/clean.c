// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <gputap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/vector.h"
#include "trace/clean.h"
#include "trace/folder.h"

#define KEEP_SECONDS 3600
/* The part that ended last is kept whatever it holds. */
#define KEEP_BYTES (256 << 20)
#define KEEP_FILES 1024
/* The files of a part that is just being made can be seen before the part. */
#define ORPHAN_SECONDS 60

struct folder {
	int fd;
	uid_t owner;
	time_t now;
	uint8_t boot_id[BOOT_ID_BYTES];
	struct dirent **files; /* sorted, so that those of one part are together */
	int file_count;
};

/* A part that has ended, and the links to its binaries. */
struct ended_part {
	struct timespec time;
	int first_file, file_count;
	uint64_t bytes;
};

static bool is_shared_binary(const char *name)
{
	return strlen(name) == 2 * (size_t)LOG_HASH_BYTES && !strchr(name, '.');
}

static bool belongs_to_a_part(const char *name)
{
	return strcspn(name, ".") == LOG_ID_TEXT_BYTES && name[LOG_ID_TEXT_BYTES];
}

/* Gives a part that does not say when it ended the present time. */
static void note_end(const struct folder *folder, const char *name, int fd, struct stat *status)
{
	const uint64_t end[] = { gputap_clock_ns(), LOG_END_NOTICED };
	struct log_header header;
	struct rlimit limit;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || header.end ||
	    memcmp(header.magic, LOG_MAGIC, sizeof(header.magic)) != 0 ||
	    memcmp(header.boot_id, folder->boot_id, sizeof(header.boot_id)) != 0)
		return;
	/* A write beyond that limit would kill the caller. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(header))
		return;
	fd = log_open_file(folder->fd, name, O_WRONLY, folder->owner, status);
	if (fd < 0)
		return;
	if (pwrite(fd, end, sizeof(end), offsetof(struct log_header, end_ns)) > 0)
		fstat(fd, status);
	close(fd);
}

/* Whether the part @name has ended, and if so its *@time. In doubt it has not. */
static bool has_ended(const struct folder *folder, const char *name, struct timespec *time)
{
	struct stat status;
	const int fd = log_open_file(folder->fd, name, O_RDONLY, folder->owner, &status);
	bool ended = fd == -EPERM;

	if (fd >= 0) {
		ended = !log_part_is_locked(fd);
		if (ended)
			note_end(folder, name, fd, &status);
		close(fd);
	}
	if (ended)
		*time = status.st_mtim;
	return ended;
}

/* A binary counts in equal shares for the parts that link to it. */
static bool measure(const struct folder *folder, struct ended_part *part)
{
	struct stat status;
	time_t changed = 0;
	int i;

	for (i = part->first_file; i < part->first_file + part->file_count; i++) {
		if (fstatat(folder->fd, folder->files[i]->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		part->bytes += MIN(status.st_size, KEEP_BYTES) / (MAX(status.st_nlink, 2) - 1);
		changed = MAX(changed, status.st_ctime);
	}
	return part->time.tv_sec || folder->now - changed > ORPHAN_SECONDS;
}

/* Fills in @part, which has its first file. Returns whether it has ended. */
static bool examine(const struct folder *folder, struct ended_part *part)
{
	const char *first = folder->files[part->first_file]->d_name, *log = NULL;
	int i;

	for (i = part->first_file; i < folder->file_count; i++) {
		const char *name = folder->files[i]->d_name;

		if (strncmp(name, first, LOG_ID_TEXT_BYTES + 1) != 0)
			break;
		if (!strcmp(name + LOG_ID_TEXT_BYTES, LOG_SUFFIX))
			log = name;
		part->file_count++;
	}
	if (log && !has_ended(folder, log, &part->time))
		return false;
	return measure(folder, part);
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct ended_part *a = left, *b = right;

	return ORDER(b->time.tv_sec, a->time.tv_sec)	       ?:
		       ORDER(b->time.tv_nsec, a->time.tv_nsec) ?:
								 ORDER(b->first_file, a->first_file);
}

/* In a container, /dev/shm can have as little as 64 MiB. A file system with no limit gives 0. */
static uint64_t bytes_to_keep(const struct folder *folder)
{
	struct statvfs disk;

	if (fstatvfs(folder->fd, &disk) || !disk.f_blocks)
		return KEEP_BYTES;
	return MIN((uint64_t)disk.f_blocks * disk.f_frsize / 4, KEEP_BYTES);
}

static void remove_parts(const struct folder *folder)
{
	const uint64_t keep_bytes = bytes_to_keep(folder);
	const struct ended_part *part;
	uint64_t bytes = 0, files = 0;
	struct vector ended = {};
	int i = 0;

	while (i < folder->file_count) {
		struct ended_part found = { .first_file = i };

		if (belongs_to_a_part(folder->files[i]->d_name) && examine(folder, &found))
			vector_push(&ended, &found);
		i += found.file_count ?: 1;
	}
	vector_sort(&ended, compare_latest_first);
	vector_for_each(part, &ended) {
		const bool is_latest = !files;

		bytes += part->bytes;
		files += part->file_count;
		if (folder->now - part->time.tv_sec <= KEEP_SECONDS &&
		    (is_latest || (bytes <= keep_bytes && files <= KEEP_FILES)))
			continue;
		for (i = 0; i < part->file_count; i++)
			unlinkat(folder->fd, folder->files[part->first_file + i]->d_name, 0);
	}
	vector_free(&ended);
}

static void remove_unused_binaries(const struct folder *folder)
{
	struct stat status;
	int i;

	for (i = 0; i < folder->file_count; i++) {
		const char *name = folder->files[i]->d_name;

		if (is_shared_binary(name) &&
		    !fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) &&
		    status.st_nlink == 1)
			unlinkat(folder->fd, name, 0);
	}
}

void log_clean_folder(int folder_fd, uid_t owner)
{
	struct folder folder = { .fd = folder_fd, .owner = owner, .now = time(NULL) };

	read_boot_id(folder.boot_id);
	folder.file_count = log_list_folder(folder_fd, &folder.files);
	remove_parts(&folder);
	remove_unused_binaries(&folder);
	log_free_list(folder.files, folder.file_count);
}
