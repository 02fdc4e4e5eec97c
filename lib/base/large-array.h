/* SPDX-License-Identifier: MIT */
#ifndef GPUTAP_BASE_LARGE_ARRAY_H
#define GPUTAP_BASE_LARGE_ARRAY_H

#include <stdlib.h>
#include <sys/mman.h>

#include "base/util.h"

#define HUGE_PAGE_BYTES (2UL << 20)

/*
 * As malloc(), for an array that can grow large. It begins on a cache line, and asks for huge pages
 * if it fills one. Those save page faults and TLB misses.
 */
static inline void *allocate_large_array(size_t bytes)
{
	const size_t alignment = bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
	void *array = aligned_alloc(alignment, roundup(bytes, alignment));

	if (array && bytes >= HUGE_PAGE_BYTES)
		madvise(array, bytes, MADV_HUGEPAGE);
	return array;
}

#endif /* GPUTAP_BASE_LARGE_ARRAY_H */
