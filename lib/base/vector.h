/* SPDX-License-Identifier: MIT */
/*
 * A growable array, built on utarray. A zeroed vector is empty. All items have one size, which the
 * first call that allocates sets. Any call that allocates can move the items.
 */
#ifndef GPUTAP_BASE_VECTOR_H
#define GPUTAP_BASE_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <utarray.h>

struct vector {
	UT_array array;
};

/* utarray doubles its capacity in an unsigned int, which would overflow beyond this. */
#define VECTOR_MAX_ITEMS (1U << 31)

static inline size_t vector_count(const struct vector *vector)
{
	return utarray_len(&vector->array);
}

/* May be NULL while the vector is empty. */
static inline void *vector_items(const struct vector *vector)
{
	return vector->array.d;
}

/* Returns item number @index, or NULL past the last. */
static inline void *vector_at(const struct vector *vector, size_t index)
{
	return utarray_eltptr(&vector->array, index);
}

/* @item is a pointer to the items' type. The loop must not add to the vector. */
#define vector_for_each(item, vector) \
	for (size_t item##_index = 0; ((item) = vector_at(vector, item##_index)); item##_index++)

/* These return 0, or -ENOMEM with a message and the vector as it was. */
/* Allocates memory for @count items in total. */
int vector_reserve(struct vector *vector, size_t count, size_t item_bytes);
/* Sets the number of items. Those that it adds have no defined content. */
int vector_resize(struct vector *vector, size_t count, size_t item_bytes);
/* @items must not lie in the vector itself. */
int vector_append(struct vector *vector, const void *items, size_t count, size_t item_bytes);
/* Appends a copy of what @item points to. */
#define vector_push(vector, item) vector_append(vector, item, 1, sizeof(typeof(*(item))))

/* Drops all but the first @count items, and keeps the memory. @count must not exceed the length. */
void vector_truncate(struct vector *vector, size_t count);
void vector_sort(struct vector *vector, int (*compare)(const void *, const void *));
/* The same, for a comparison that takes @context too. */
void vector_sort_with(struct vector *vector, int (*compare)(const void *, const void *, void *),
		      void *context);
/*
 * Binary search, for items that begin with a uint64_t key and are sorted by it. Returns the number
 * of items whose key is below @limit.
 */
size_t vector_count_below(const struct vector *vector, uint64_t limit);
/* Both leave the vector empty. The second is for a vector of pointers, and frees each of them. */
void vector_free(struct vector *vector);
void vector_free_each(struct vector *pointers);

#endif /* GPUTAP_BASE_VECTOR_H */
