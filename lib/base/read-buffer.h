/* SPDX-License-Identifier: MIT */
/* Reads a file or a pipe ahead of a cursor, so that a parser can look at bytes before it takes them. */
#ifndef GPUTAP_BASE_READ_BUFFER_H
#define GPUTAP_BASE_READ_BUFFER_H

#include <stdbool.h>

#include "base/vector.h"

struct read_buffer {
	int fd;
	int copy_fd; /* -1, or a file that receives all that is read */
	uint64_t limit; /* the file counts as ending after so many bytes */
	bool at_eof;
	struct vector bytes;
	size_t cursor; /* the index in `bytes` of the first one that is not consumed */
	uint64_t offset; /* of that byte in the file */
};

/* @fd stays the caller's to close. */
void read_buffer_init(struct read_buffer *buffer, int fd);
void read_buffer_free(struct read_buffer *buffer);
/*
 * Reads until @bytes are available at the cursor, or the file ends. Memory grows with what was read,
 * so @bytes may come from a damaged file. Returns 0, or a negative errno with a message.
 */
int read_buffer_fill(struct read_buffer *buffer, size_t bytes);

static inline size_t read_buffer_available(const struct read_buffer *buffer)
{
	return vector_count(&buffer->bytes) - buffer->cursor;
}

/* The available bytes, valid until the next read_buffer_fill(). */
static inline const unsigned char *read_buffer_peek(const struct read_buffer *buffer)
{
	return (const unsigned char *)vector_items(&buffer->bytes) + buffer->cursor;
}

/* Moves the cursor past @bytes, which must be available. */
static inline void read_buffer_consume(struct read_buffer *buffer, size_t bytes)
{
	buffer->cursor += bytes;
	buffer->offset += bytes;
}

#endif /* GPUTAP_BASE_READ_BUFFER_H */
