/* SPDX-License-Identifier: MIT */
/* Finds the intact chunks of a capture, gives each once, and describes the damage between them. */
#ifndef GPUTAP_CAPTURE_SCANNER_H
#define GPUTAP_CAPTURE_SCANNER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "base/read-buffer.h"
#include "base/vector.h"

/* The numbers are in the host's byte order. The pointers are valid until the next scanner_next(). */
struct chunk {
	uint64_t offset;
	unsigned int kind;
	unsigned int flags;
	const unsigned char *fields;
	const unsigned char *stored;
	size_t field_bytes;
	size_t stored_bytes;
	size_t plain_bytes;
};

struct scanner {
	struct read_buffer input;
	bool done;
	bool saw_end;
	bool id_known;
	bool in_other_capture; /* the latest chunk had a different capture's id */
	uint64_t id; /* in the file's byte order */
	uint64_t intact_end; /* the offset after the latest intact chunk */
	uint64_t suspect_end; /* the furthest end, by its header, of a chunk with a damaged body */
	uint64_t next_sequence;
	struct vector holes; /* struct hole, in rising order */
	struct map late_chunks; /* the keys are the numbers within holes that came out of order */
	uint64_t problems; /* how many were found */
	char damage[512]; /* a description of the first few */
};

/*
 * Reads the file header. Call scanner_free() whether or not this fails. @fd stays the caller's.
 * The capture ends after @limit bytes at the latest.
 */
int scanner_start(struct scanner *scanner, int fd, uint64_t limit);
void scanner_free(struct scanner *scanner);
/* 1 and a chunk, 0 at the end of the file, or a negative errno. */
int scanner_next(struct scanner *scanner, struct chunk *chunk);

#endif /* GPUTAP_CAPTURE_SCANNER_H */
