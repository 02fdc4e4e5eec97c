/* SPDX-License-Identifier: MIT */
/* Memory that grows: bytes, or an array of one type. All zeros is an empty buffer. */
#ifndef GPUTAP_CAPTURE_BUFFER_H
#define GPUTAP_CAPTURE_BUFFER_H

#include <stddef.h>

struct buffer {
	void *data;
	size_t bytes;
	size_t room;
};

#define buffer_count(buffer, type) ((buffer)->bytes / sizeof(type))

/* Make room for @bytes in all. Both return 0, or -ENOMEM with a message. */
int buffer_reserve(struct buffer *buffer, size_t bytes);
int buffer_append(struct buffer *buffer, const void *data, size_t bytes);
/* Sort an array of items of @item_bytes each. */
void buffer_sort(struct buffer *buffer, size_t item_bytes,
		 int (*compare)(const void *, const void *));
void buffer_free(struct buffer *buffer);

/* -1, 0 or 1, for comparison functions. */
#define order(a, b) (((a) > (b)) - ((a) < (b)))

#endif /* GPUTAP_CAPTURE_BUFFER_H */
