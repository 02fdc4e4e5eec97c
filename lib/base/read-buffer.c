// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/read-buffer.h"
#include "base/util.h"

#define READ_BYTES (64UL << 10)

void read_buffer_init(struct read_buffer *buffer, int fd)
{
	*buffer = (struct read_buffer){ .fd = fd, .copy_fd = -1, .limit = UINT64_MAX };
}

void read_buffer_free(struct read_buffer *buffer)
{
	vector_free(&buffer->bytes);
}

/*
 * Moves the unread bytes to the front. To keep the total time linear, it does so only when they are
 * fewer than the consumed ones.
 */
static void drop_consumed_bytes(struct read_buffer *buffer)
{
	const size_t available = read_buffer_available(buffer);

	if (buffer->cursor <= available)
		return;
	memmove(vector_items(&buffer->bytes), read_buffer_peek(buffer), available);
	vector_truncate(&buffer->bytes, available);
	buffer->cursor = 0;
}

static int write_copy(int fd, const char *data, size_t bytes)
{
	while (bytes) {
		const ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, bytes));

		if (written < 0)
			return gputap_fail(-errno, "cannot copy it to a temporary file: %m");
		data += written;
		bytes -= written;
	}
	return 0;
}

static int read_more(struct read_buffer *buffer)
{
	const size_t old_count = vector_count(&buffer->bytes);
	const uint64_t left = buffer->limit - buffer->offset - read_buffer_available(buffer);
	ssize_t got;
	int err;

	err = vector_resize(&buffer->bytes, old_count + READ_BYTES, 1);
	if (err)
		return err;
	got = TEMP_FAILURE_RETRY(
		read(buffer->fd, vector_at(&buffer->bytes, old_count), MIN(left, READ_BYTES)));
	vector_truncate(&buffer->bytes, got < 0 ? old_count : old_count + got);
	if (got < 0)
		return gputap_fail(-errno, "cannot read: %m");
	buffer->at_eof = !got;
	if (buffer->copy_fd < 0)
		return 0;
	return write_copy(buffer->copy_fd, vector_at(&buffer->bytes, old_count), got);
}

int read_buffer_fill(struct read_buffer *buffer, size_t bytes)
{
	int err = 0;

	while (!err && read_buffer_available(buffer) < bytes && !buffer->at_eof) {
		drop_consumed_bytes(buffer);
		err = read_more(buffer);
	}
	return err;
}
