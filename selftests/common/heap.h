/* SPDX-License-Identifier: MIT */
/* The memory that the process has allocated, also where AddressSanitizer is the allocator. */
#ifndef SELFTESTS_COMMON_HEAP_H
#define SELFTESTS_COMMON_HEAP_H

#include <malloc.h>

/* gcc has no header for these. */
size_t __sanitizer_get_current_allocated_bytes(void);
void __sanitizer_malloc_hook(const void *memory, size_t bytes);

static inline size_t heap_bytes(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __sanitizer_get_current_allocated_bytes();
#elif __GLIBC_PREREQ(2, 33)
	return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
	return (size_t)mallinfo().uordblks + (size_t)mallinfo().hblkhd;
#endif
}

#endif
