/* SPDX-License-Identifier: MIT */
/* Memory that grows: bytes, or an array of one type. All zeros is an empty buffer. */
#ifndef GPUTAP_BASE_BUFFER_H
#define GPUTAP_BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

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
/* Of items that begin with a u64 and are sorted by it, those in which it is below @limit. */
size_t buffer_count_below(const struct buffer *buffer, size_t item_bytes, uint64_t limit);
void buffer_free(struct buffer *buffer);
/* For an array of pointers that it owns. */
void buffer_free_each(struct buffer *pointers);

#endif /* GPUTAP_BASE_BUFFER_H */
