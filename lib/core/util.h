/* SPDX-License-Identifier: MIT */
/* Small helpers that have no state. */
#ifndef GPUTAP_CORE_UTIL_H
#define GPUTAP_CORE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif /* GPUTAP_CORE_UTIL_H */
