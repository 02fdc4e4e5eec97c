/* SPDX-License-Identifier: MIT */
/* Unsigned LEB128. */
#ifndef GPUTAP_CAPTURE_PAYLOAD_VARINT_H
#define GPUTAP_CAPTURE_PAYLOAD_VARINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VARINT_MAX_BYTES 10
/* A number below this is short: it takes one byte or two. */
#define SHORT_VARINT_LIMIT (1u << 14)

/* Needs room for VARINT_MAX_BYTES. Returns the byte after the number. */
static inline unsigned char *put_varint(unsigned char *at, uint64_t value)
{
	unsigned int two_bytes;

	for (; value >= SHORT_VARINT_LIMIT; value >>= 7)
		*at++ = value | 0x80;
	/* Most counts take one byte or two, and a branch between those could not be predicted. */
	two_bytes = value >= 0x80;
	at[0] = value | two_bytes << 7;
	at[1] = value >> 7;
	return at + 1 + two_bytes;
}

/* Returns the byte after the number, or NULL if there is none or it passes 64 bits. */
static inline const unsigned char *get_varint(const unsigned char *at, const unsigned char *end,
					      uint64_t *value)
{
	unsigned int shift;

	*value = 0;
	for (shift = 0; at < end && (shift < 63 || *at <= 1); shift += 7) {
		*value |= (uint64_t)(*at & 0x7f) << shift;
		if (!(*at++ & 0x80))
			return at;
	}
	return NULL;
}

/* Returns the first byte of the number that ends before @at, in a series from @begin on. */
static inline const unsigned char *previous_varint(const unsigned char *begin,
						   const unsigned char *at)
{
	do
		at--;
	while (at > begin && at[-1] & 0x80);
	return at;
}

/* Writes @count short @numbers, and needs two bytes for each. Returns the byte after them. */
unsigned char *put_short_varints(unsigned char *at, const uint16_t *numbers, size_t count);
/*
 * Reads up to @capacity @numbers from *@next on, and moves that past them. Returns their count. It
 * stops at a number that is not short, and leaves one that is the last byte before @end.
 */
size_t get_short_varints(const unsigned char **next, const unsigned char *end, uint16_t *numbers,
			 size_t capacity);

/* Maps a difference of either sign to a small number: 0, -1, 1, -2 become 0, 1, 2, 3. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

#endif /* GPUTAP_CAPTURE_PAYLOAD_VARINT_H */
