/* SPDX-License-Identifier: MIT */
/* Finds the intact chunks of a capture, each once, and keeps an account of the damage. */
#ifndef GPUTAP_CAPTURE_SCANNER_H
#define GPUTAP_CAPTURE_SCANNER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "base/read-buffer.h"
#include "base/vector.h"

/* In the host's byte order. The body is valid until the next call. */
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
	bool in_foreign; /* among the chunks of another capture */
	uint64_t id; /* in the file's byte order */
	uint64_t intact_end; /* the offset after the latest intact chunk */
	uint64_t suspect_end; /* the furthest offset that a chunk with a bad body has claimed */
	uint64_t next_sequence;
	struct vector holes; /* struct hole, in rising order */
	struct map late_chunks; /* the keys are the numbers within holes that came out of order */
	uint64_t problems;
	char damage[512];
};

/* Read the file header. Call scanner_free() whether or not this fails; @fd stays the caller's. */
int scanner_start(struct scanner *scanner, int fd);
void scanner_free(struct scanner *scanner);
/* 1 and a chunk, 0 at the end of the file, or a negative errno. */
int scanner_next(struct scanner *scanner, struct chunk *chunk);

#endif /* GPUTAP_CAPTURE_SCANNER_H */
