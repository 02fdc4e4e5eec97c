/* SPDX-License-Identifier: MIT */
/* Captures in memory. These functions abort if they fail. */
#ifndef SELFTESTS_CAPTURE_SCRATCH_H
#define SELFTESTS_CAPTURE_SCRATCH_H

#include "report.h"

#define MS 1000000ULL

struct scratch {
	FILE *file;
	char path[32];
};

void scratch_open(struct scratch *scratch);
/* RenderBasic, for make_oa_stream(). */
struct gputap_group *scratch_group(void);
/* Open @scratch, and begin a capture of @stream in it. */
struct gputap_writer *scratch_writer(struct scratch *scratch,
				     const struct gputap_stream_info *stream, uint32_t flags,
				     uint64_t slice_ns);
int scratch_load(const struct scratch *scratches, size_t count, struct gputap_profile **profile);
/* Abort, with the library's message, unless @err is 0. */
void must(int err);

#endif /* SELFTESTS_CAPTURE_SCRATCH_H */
