/* SPDX-License-Identifier: MIT */
/*
 * The file that -o names; a process has one at a time. It is written under a temporary name until
 * it is published, so a failure leaves an older file alone. "-" (standard output), devices and
 * FIFOs are written in place. A function that returns a negative errno has printed the cause.
 */
#ifndef GPUTAP_OUTPUT_FILE_H
#define GPUTAP_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/output-claim.h"

struct output_file {
	int fd;
	const char *name; /* for messages */
	char *path; /* NULL if written in place */
	char *temporary; /* NULL once published */
	bool text; /* may be a terminal, and shared with other writers */
	struct earlier_file earlier;
	char own_name[PATH_MAX]; /* what `name` points to, if the given name was another writer's */
};

#define OUTPUT_MODE_PRIVATE 0600
#define OUTPUT_MODE_SHARED 0666

/*
 * Neither changes an existing file. @path must outlive the output. The first refuses a terminal.
 * The inputs, which must be known to privacy.h by now, can take bits from @mode.
 */
int output_file_open(struct output_file *output, const char *path, mode_t mode);
int output_file_open_text(struct output_file *output, const char *path);
/* Writes all @bytes. @output is a struct output_file, so that this is a gputap_sink_fn. */
int output_file_write(void *output, const void *data, size_t bytes);
/* Prints cause and remedy of a write that failed with the negative errno @err, and returns it. */
int output_file_failed(const struct output_file *output, int err);
/* Gives the output its name, as output_claim() does. It stays open. */
int output_file_publish(struct output_file *output);
/* Closes the output, and removes it unless it was published. -ENOENT if another has removed it. */
int output_file_close(struct output_file *output);
/* Closes the output and, if all of it was stored, publishes it. */
int output_file_finish(struct output_file *output);

#endif /* GPUTAP_OUTPUT_FILE_H */
