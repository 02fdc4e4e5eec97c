/* SPDX-License-Identifier: MIT */
/* Little-endian words at any alignment. */
#ifndef GPUTAP_DECODE_BYTES_H
#define GPUTAP_DECODE_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t load16(const unsigned char *words, size_t index)
{
	uint16_t word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return le16toh(word);
}

static inline uint32_t load32(const unsigned char *words, size_t index)
{
	uint32_t word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return le32toh(word);
}

static inline uint64_t load64(const unsigned char *words, size_t index)
{
	uint64_t word;

	memcpy(&word, words + index * sizeof(word), sizeof(word));
	return le64toh(word);
}

#endif /* GPUTAP_DECODE_BYTES_H */
