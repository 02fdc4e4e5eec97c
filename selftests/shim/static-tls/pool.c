// SPDX-License-Identifier: MIT
/* A library with as much thread-local data as jemalloc, which must be in place at the start. */
#include "pool.h"

static __thread char cache[2632] __attribute__((tls_model("initial-exec")));

char *pool_cache(void)
{
	return cache;
}
