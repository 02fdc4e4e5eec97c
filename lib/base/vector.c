// SPDX-License-Identifier: MIT
/* By default, utarray exits the process when memory runs out. */
#define utarray_oom() goto out_of_memory

#include "base/vector.h"

#include "base/error.h"
#include "base/util.h"

/* Old versions of utarray call oom() for that. Newer ones forbid it above their header. */
#undef oom
#define oom() utarray_oom()

/* utarray's capacity begins at this and doubles. It does not check the bytes for overflow. */
#define UTARRAY_FIRST_CAPACITY 8

int vector_reserve(struct vector *vector, size_t count, size_t item_bytes)
{
	UT_array grown = vector->array;

	if (count <= grown.n)
		return 0;
	if (count > VECTOR_MAX_ITEMS ||
	    item_bytes > SIZE_MAX / 2 / MAX(count, UTARRAY_FIRST_CAPACITY))
		goto out_of_memory;

	/* Grow a copy: utarray raises its capacity even if the allocation then fails. */
	grown.icd.sz = item_bytes;
	utarray_reserve(&grown, count - utarray_len(&grown));
	vector->array = grown;
	return 0;

out_of_memory:
	return gputap_fail_memory();
}

int vector_resize(struct vector *vector, size_t count, size_t item_bytes)
{
	int err = vector_reserve(vector, count, item_bytes);

	/* Not utarray_resize(), which would clear memory that the caller is about to fill. */
	if (!err)
		vector->array.i = count;
	return err;
}

int vector_append(struct vector *vector, const void *items, size_t count, size_t item_bytes)
{
	const size_t old_count = vector_count(vector);
	int err;

	/* Checked here, because old_count + count could wrap around. */
	if (count > VECTOR_MAX_ITEMS)
		return gputap_fail_memory();
	err = vector_resize(vector, old_count + count, item_bytes);
	if (!err && count)
		memcpy((char *)vector_items(vector) + old_count * item_bytes, items,
		       count * item_bytes);
	return err;
}

void vector_truncate(struct vector *vector, size_t count)
{
	vector->array.i = count;
}

void vector_sort(struct vector *vector, int (*compare)(const void *, const void *))
{
	if (vector_count(vector))
		utarray_sort(&vector->array, compare);
}

void vector_sort_with(struct vector *vector, int (*compare)(const void *, const void *, void *),
		      void *context)
{
	if (vector_count(vector))
		qsort_r(vector_items(vector), vector_count(vector), vector->array.icd.sz, compare,
			context);
}

size_t vector_count_below(const struct vector *vector, uint64_t limit)
{
	size_t low = 0, high = vector_count(vector);

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const char *item = (char *)vector_items(vector) + middle * vector->array.icd.sz;

		if (*(const uint64_t *)item < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void vector_free(struct vector *vector)
{
	utarray_done(&vector->array);
	*vector = (struct vector){};
}

void vector_free_each(struct vector *pointers)
{
	void **pointer;

	vector_for_each(pointer, pointers)
		free(*pointer);
	vector_free(pointers);
}
