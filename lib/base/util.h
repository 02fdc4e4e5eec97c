/* SPDX-License-Identifier: MIT */
/* Small helpers that have no state. */
#ifndef GPUTAP_BASE_UTIL_H
#define GPUTAP_BASE_UTIL_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define CACHE_LINE_BYTES 64
#define HZ_PER_MHZ 1000000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline unsigned int count_bits(const unsigned char *mask, size_t bytes)
{
	unsigned int bits = 0;

	while (bytes--)
		bits += __builtin_popcount(*mask++);
	return bits;
}

static inline int has_bit(const unsigned char *mask, size_t bit)
{
	return mask[bit / 8] >> bit % 8 & 1;
}

/* @bytes must be at most 256: getrandom() never returns a short count for so few. */
static inline void random_bytes(void *data, size_t bytes)
{
	while (getrandom(data, bytes, 0) < 0 && errno == EINTR)
		;
}

#endif /* GPUTAP_BASE_UTIL_H */
