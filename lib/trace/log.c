// SPDX-License-Identifier: MIT
/* The hash is compiled in, because the shim may link no library but libc. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "trace/log.h"

_Static_assert(sizeof(struct log_header) == 216 && sizeof(struct log_entry) == 144,
	       "another layout needs another LOG_MAGIC");

void log_hash(const void *data, size_t bytes, uint8_t hash[LOG_HASH_BYTES])
{
	XXH128_canonicalFromHash((XXH128_canonical_t *)hash, XXH3_128bits(data, bytes));
}
