/* SPDX-License-Identifier: MIT */
/* A merged capture: several captures, its parts, unchanged and one after the other in one file. */
#ifndef GPUTAP_CAPTURE_MERGED_H
#define GPUTAP_CAPTURE_MERGED_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/vector.h"
#include "capture/format.h"

struct capture_part {
	uint64_t offset; /* in the file */
	uint64_t bytes; /* fewer than were merged, if the file is cut short */
	char name[NAME_BYTES]; /* of the file that it came from */
};

/* Whether @header, which must be intact, is that of a merged capture. */
static inline bool header_is_merged(const struct file_header *header)
{
	return le32toh(header->flags) & FILE_MERGED;
}

/*
 * Appends to @parts a struct capture_part for each part of the regular file @fd. An empty one
 * stands for each place that is damaged or missing. Returns 1; 0 if the file is no merged capture;
 * or a negative errno with a message.
 */
int merged_list_parts(int fd, struct vector *parts);

#endif /* GPUTAP_CAPTURE_MERGED_H */
