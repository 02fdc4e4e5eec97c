/* SPDX-License-Identifier: MIT */
/* A capture that is read several times, even if it comes from a pipe. */
#ifndef GPUTAP_PROFILE_CAPTURE_FILE_H
#define GPUTAP_PROFILE_CAPTURE_FILE_H

#include <gputap-capture.h>
#include <stdbool.h>

/* All zeros is fit for capture_file_close(). */
struct capture_file {
	const char *path;
	bool has_copy;
	int copy_fd; /* an unlinked file with what the first reader took from a pipe */
};

void capture_file_init(struct capture_file *file, const char *path);
bool capture_file_is_empty(const struct capture_file *file);
/*
 * Opens a *@reader at the start. Without @may_copy, only a regular file will do. Close each reader
 * before the next is opened. Returns 0, or a negative errno with a message.
 */
int capture_file_open(struct capture_file *file, bool may_copy, struct gputap_reader **reader);
void capture_file_close(struct capture_file *file);

#endif /* GPUTAP_PROFILE_CAPTURE_FILE_H */
