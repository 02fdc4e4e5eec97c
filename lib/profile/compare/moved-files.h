/* SPDX-License-Identifier: MIT */
/* Matches the source files of two builds that lie in different folders. */
#ifndef GPUTAP_PROFILE_COMPARE_MOVED_FILES_H
#define GPUTAP_PROFILE_COMPARE_MOVED_FILES_H

#include "base/vector.h"

/*
 * Both are vectors of struct gputap_breakdown_row. Each row of @before whose file has moved gets
 * the path that the file has in @after. Returns 0 or -ENOMEM.
 */
int rename_moved_files(struct vector *before, const struct vector *after);

#endif /* GPUTAP_PROFILE_COMPARE_MOVED_FILES_H */
