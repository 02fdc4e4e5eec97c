// SPDX-License-Identifier: MIT
/* A pipe is copied while it is first read, so input that is no capture is refused at once. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/reader.h"
#include "profile/capture-file.h"

void capture_file_init(struct capture_file *file, const char *path)
{
	*file = (struct capture_file){ .path = path };
}

bool capture_file_is_empty(const struct capture_file *file)
{
	struct stat status;

	return strcmp(file->path, "-") != 0 && !stat(file->path, &status) &&
	       S_ISREG(status.st_mode) && !status.st_size;
}

/* This comes before the open, which would wait on a FIFO. Other faults are left for the open. */
static bool needs_copy(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static int create_copy(struct capture_file *file)
{
	const char *folder = secure_getenv("TMPDIR");
	char *path;
	int err = 0;

	if (!folder || !*folder)
		folder = P_tmpdir;
	if (asprintf(&path, "%s/gputap.XXXXXX", folder) < 0)
		return gputap_fail_memory();
	file->copy_fd = mkostemp(path, O_CLOEXEC);
	file->has_copy = file->copy_fd >= 0;
	if (file->has_copy)
		unlink(path);
	else
		err = gputap_fail(
			-EIO,
			"a pipe is read twice, and %s cannot take a copy of it: %m; set TMPDIR, or name a file",
			folder);
	free(path);
	return err;
}

static int open_copy(const struct capture_file *file, struct gputap_reader **reader)
{
	int fd = -1;

	if (!lseek(file->copy_fd, 0, SEEK_SET))
		fd = fcntl(file->copy_fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return gputap_fail(-errno, "cannot read its temporary copy: %m");
	return reader_open_fd(fd, -1, reader);
}

int capture_file_open(struct capture_file *file, bool may_copy, struct gputap_reader **reader)
{
	int fd, err;

	if (file->has_copy)
		return open_copy(file, reader);
	if (!needs_copy(file->path))
		return gputap_reader_open(file->path, reader);
	if (!may_copy)
		return gputap_fail(
			-ESPIPE,
			"a merge reads each capture more than once, so it takes only regular files");

	fd = reader_open_path(file->path);
	if (fd < 0)
		return fd;
	err = create_copy(file);
	if (err) {
		close(fd);
		return err;
	}
	return reader_open_fd(fd, file->copy_fd, reader);
}

void capture_file_close(struct capture_file *file)
{
	if (file->has_copy)
		close(file->copy_fd);
	file->has_copy = false;
}
