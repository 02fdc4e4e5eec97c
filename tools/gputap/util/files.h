/* SPDX-License-Identifier: MIT */
/* What the subcommands share about their files. */
#ifndef GPUTAP_FILES_H
#define GPUTAP_FILES_H

#include <gputap-capture.h>

#include "util/output-file.h"

#define DEFAULT_CAPTURE "gputap.data"

/* The name of an input in messages. */
const char *input_name(const char *path);
/* Prints an error, and returns -EINVAL, if writing @path would replace or change the file @input. */
int check_output_spares_input(const char *path, const char *input);
/* That check, and then output_file_open() for an output that is as private as @input. */
int open_output_of(struct output_file *output, const char *path, const char *input);
/* The same for the @count @inputs of a profile, or for the default capture if there are none. */
int open_output_of_all(struct output_file *output, const char *path, char **inputs, size_t count);

/* Where a file of lib/gputap is, in the build folder and once installed; to free(). */
char *private_file_path(const char *name);
char *shim_path(void);

/* Prints nothing if @damage is NULL. */
void warn_damage(const char *path, const char *damage);
void warn_gap(const struct gputap_gap *gap);

#endif /* GPUTAP_FILES_H */
