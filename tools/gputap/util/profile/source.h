/* SPDX-License-Identifier: MIT */
/* The source files that debug data names. */
#ifndef GPUTAP_UTIL_PROFILE_SOURCE_H
#define GPUTAP_UTIL_PROFILE_SOURCE_H

#include "base/vector.h"

struct source {
	struct vector lines; /* char *, with tabs expanded */
	char *real_path; /* of the file that was read; NULL if none was */
	char *problem; /* NULL, or why the text is absent or may differ from what was compiled */
};

/*
 * Reads the file @path, looking first in @folder unless that is NULL. A change is noticed from
 * @highest_line, the last line that has code, and from @recorded_ns, the real time of the run or 0.
 * Tells the user which file it has read, and of any problem. source-access.c says which it may read.
 */
void source_read(struct source *source, const char *folder, const char *path, uint32_t highest_line,
		 uint64_t recorded_ns);
/* Lines count from 1. Returns "" for one that the file lacks. */
const char *source_line(const struct source *source, uint32_t line);
void source_free(struct source *source);

#endif /* GPUTAP_UTIL_PROFILE_SOURCE_H */
