/* SPDX-License-Identifier: MIT */
/*
 * Keeps the output of a command as private as the most private of the files that it reads. A
 * process has one set of inputs.
 */
#ifndef GPUTAP_PRIVACY_H
#define GPUTAP_PRIVACY_H

#include <sys/types.h>

#include "base/vector.h"

/* A capture, a GPU binary or a file of records. "-" is standard input. */
void privacy_add_input(const char *path);
/* A further file of which the output shows a part. Its owner is not one of the inputs' owners. */
void privacy_add_quoted_file(int fd);
/* The owners of the inputs, as uid_t, each once. */
const struct vector *privacy_input_owners(void);

/*
 * If standard output is a regular file, takes from it every right that @mode or an input lacks, now
 * and whenever an input is added.
 */
void privacy_guard_standard_output(mode_t mode);
/* The part of @mode that the file @fd may have. */
mode_t privacy_allowed_mode(int fd, mode_t mode);

#endif /* GPUTAP_PRIVACY_H */
