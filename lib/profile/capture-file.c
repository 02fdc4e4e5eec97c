// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/read-buffer.h"
#include "base/util.h"
#include "capture/reader.h"
#include "profile/capture-file.h"

static bool is_empty(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISREG(status.st_mode) &&
	       !status.st_size;
}

/* A part was a capture when it was merged, and the user cannot leave it out. */
const char *capture_file_why_skipped(const struct capture_file *file)
{
	struct gputap_reader *reader = NULL;
	int err;

	if (!file->is_part)
		return is_empty(file->path) ? "it is empty" : NULL;
	err = capture_file_open(file, &reader);
	gputap_reader_close(reader);
	return err == -EINVAL ? "it is left out, as it does not begin like a capture" : NULL;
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
	if (file->copy_fd >= 0)
		unlink(path);
	else
		err = gputap_fail(
			-EIO,
			"a pipe is read twice, and %s cannot take a copy of it: %m; set TMPDIR, or name a file",
			folder);
	free(path);
	return err;
}

static bool has_capture_start(const struct read_buffer *input)
{
	const size_t bytes = sizeof(struct file_header) + sizeof(struct chunk_header);

	return memmem(read_buffer_peek(input), MIN(read_buffer_available(input), bytes),
		      CAPTURE_MAGIC, strlen(CAPTURE_MAGIC)) ||
	       memmem(read_buffer_peek(input), MIN(read_buffer_available(input), bytes), CHUNK_SYNC,
		      strlen(CHUNK_SYNC));
}

/* Of input that is no capture, and may have no end, the start is enough for the reader to refuse. */
static int copy_pipe(struct capture_file *file)
{
	const int fd = reader_open_path(file->path);
	struct read_buffer input;
	int err = fd < 0 ? fd : create_copy(file);

	read_buffer_init(&input, fd);
	input.copy_fd = file->copy_fd;
	if (!err)
		err = read_buffer_fill(&input,
				       sizeof(struct file_header) + sizeof(struct chunk_header));
	if (!err && read_buffer_available(&input) && has_capture_start(&input)) {
		while (!err && !input.at_eof) {
			read_buffer_consume(&input, read_buffer_available(&input));
			err = read_buffer_fill(&input, 1);
		}
	}
	read_buffer_free(&input);
	if (fd >= 0)
		close(fd);
	return err;
}

/* Returns a descriptor at the start of the capture, or a negative errno. */
static int open_at_start(const struct capture_file *file)
{
	const int fd = file->copy_fd >= 0 ? fcntl(file->copy_fd, F_DUPFD_CLOEXEC, 0) :
					    reader_open_path(file->path);

	if (fd < 0)
		return file->copy_fd >= 0 ?
			       gputap_fail(-errno, "cannot read its temporary copy: %m") :
			       fd;
	lseek(fd, (off_t)file->part.offset, SEEK_SET);
	return fd;
}

static int add_parts(struct vector *files, struct capture_file file)
{
	const struct capture_part *part;
	const int fd = open_at_start(&file);
	struct vector parts = {};
	int result = fd < 0 ? fd : merged_list_parts(fd, &parts);

	if (!result)
		result = vector_push(files, &file);
	file.is_part = true;
	vector_for_each(part, &parts) {
		file.part = *part;
		if (result >= 0)
			result = vector_push(files, &file);
	}
	vector_free(&parts);
	if (fd >= 0)
		close(fd);
	return MIN(result, 0);
}

int capture_files_add(struct vector *files, const char *path, size_t path_index, bool may_copy)
{
	struct capture_file file = { .path = path, .path_index = path_index, .copy_fd = -1 };
	const size_t count = vector_count(files);
	int err = 0;

	if (needs_copy(path) && !may_copy)
		return gputap_fail(
			-ESPIPE,
			"a merge reads each capture more than once, so it takes only regular files");
	if (needs_copy(path))
		err = copy_pipe(&file);
	if (!err)
		err = add_parts(files, file);
	if (file.copy_fd >= 0 && vector_count(files) == count)
		close(file.copy_fd);
	return err;
}

int capture_file_open(const struct capture_file *file, struct gputap_reader **reader)
{
	const int fd = open_at_start(file);

	return fd < 0 ? fd :
			reader_open_fd(fd, file->is_part ? file->part.bytes : UINT64_MAX, reader);
}

/* Only a single path can be a pipe, so there is one copy at most. */
void capture_files_free(struct vector *files)
{
	const struct capture_file *first = vector_at(files, 0);

	if (first && first->copy_fd >= 0)
		close(first->copy_fd);
	vector_free(files);
}
