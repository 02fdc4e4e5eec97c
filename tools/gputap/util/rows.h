/* SPDX-License-Identifier: MIT */
/* A profile's samples, summed by instruction, kernel or line. They add up to its total. */
#ifndef GPUTAP_ROWS_H
#define GPUTAP_ROWS_H

#include "util/profile.h"

enum row_key {
	BY_IP,
	BY_KERNEL,
	BY_LINE,
};

/* Code that has no line keeps its offset, and code of no known kernel its IP. */
struct row {
	const char *host, *device;
	uint32_t tile;
	uint32_t measured;
	uint64_t samples;
	struct gputap_stall_row stalls;
	const char *symbol; /* NULL unless the kernel is known */
	const char *kernel; /* as it is shown; NULL if it is unknown */
	const char *file; /* NULL if the row has no line */
	uint64_t offset;
	uint32_t line;
	bool has_ip, has_offset;
};

struct rows {
	struct row *items; /* by falling samples */
	size_t count;
	uint64_t samples;
};

/* "ip", "kernel" or "line". Returns 0 or EXIT_USAGE. */
int rows_parse_key(const char *text, enum row_key *key);
void rows_make(struct rows *rows, const struct gputap_profile *profile,
	       struct profile_request *request, enum row_key key);

#endif /* GPUTAP_ROWS_H */
