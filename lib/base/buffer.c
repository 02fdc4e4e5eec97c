// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/util.h"

int buffer_reserve(struct buffer *buffer, size_t bytes)
{
	size_t room = MAX(bytes, 2 * buffer->room);
	void *data;

	if (bytes <= buffer->room)
		return 0;
	data = realloc(buffer->data, room);
	if (!data)
		return gputap_fail_memory();
	buffer->data = data;
	buffer->room = room;
	return 0;
}

int buffer_append(struct buffer *buffer, const void *data, size_t bytes)
{
	int err = buffer_reserve(buffer, buffer->bytes + bytes);

	if (err || !bytes)
		return err;
	memcpy((char *)buffer->data + buffer->bytes, data, bytes);
	buffer->bytes += bytes;
	return 0;
}

void buffer_sort(struct buffer *buffer, size_t item_bytes,
		 int (*compare)(const void *, const void *))
{
	if (buffer->bytes)
		qsort(buffer->data, buffer->bytes / item_bytes, item_bytes, compare);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

void buffer_free_each(struct buffer *pointers)
{
	size_t i;

	for (i = 0; i < buffer_count(pointers, void *); i++)
		free(((void **)pointers->data)[i]);
	buffer_free(pointers);
}

size_t buffer_count_below(const struct buffer *buffer, size_t item_bytes, uint64_t limit)
{
	size_t low = 0, high = buffer->bytes / item_bytes;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)buffer->data + middle * item_bytes) < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
