/* SPDX-License-Identifier: MIT */
/* A capture that is read several times, even if it comes from a pipe or is part of a merged one. */
#ifndef GPUTAP_PROFILE_CAPTURE_FILE_H
#define GPUTAP_PROFILE_CAPTURE_FILE_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "capture/merged.h"

struct capture_file {
	const char *path;
	size_t path_index; /* among those that the profile was given */
	int copy_fd; /* -1, or an unlinked file with all that a pipe gave; the parts share it */
	bool is_part;
	struct capture_part part;
};

/*
 * Appends to @files a struct capture_file for each capture at @path. Without @may_copy, only a
 * regular file will do. Both return 0, or a negative errno with a message.
 */
int capture_files_add(struct vector *files, const char *path, size_t path_index, bool may_copy);
/* Opens a *@reader at the start. Close each reader before the next is opened. */
int capture_file_open(const struct capture_file *file, struct gputap_reader **reader);
/* NULL, or why @file counts as a truncated capture with nothing in it. */
const char *capture_file_why_skipped(const struct capture_file *file);
void capture_files_free(struct vector *files);

#endif /* GPUTAP_PROFILE_CAPTURE_FILE_H */
