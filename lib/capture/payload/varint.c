// SPDX-License-Identifier: MIT
/* Writes and reads runs of short varints, with AVX2 eight numbers or bytes at a time. */
#include <pthread.h>

#include "capture/payload/varint.h"
#include "decode/avx2.h"

#ifdef WITH_AVX2
#define AT_ONCE 8

/*
 * Controls for a byte shuffle, which closes the gaps among eight 16-bit words. Each is for one set
 * of words, which has a bit for each word.
 */
static struct {
	uint8_t drop_other_high_bytes[16];
	uint8_t drop_words[16];
} shuffles[1 << AT_ONCE];

static void fill_shuffles(void)
{
	unsigned int set, byte;

	for (set = 0; set < 1 << AT_ONCE; set++) {
		uint8_t *bytes = shuffles[set].drop_other_high_bytes;
		uint8_t *words = shuffles[set].drop_words;

		for (byte = 0; byte < 2 * AT_ONCE; byte++) {
			const bool is_in_set = set >> byte / 2 & 1;

			if (is_in_set || byte % 2 == 0)
				*bytes++ = byte;
			if (!is_in_set)
				*words++ = byte;
		}
	}
}

static bool prepare_avx2(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	return cpu_has_avx2() && !pthread_once(&once, fill_shuffles);
}

/* Spells each number in two bytes, and drops the second bytes that are 0. */
static FOR_AVX2 unsigned char *put_avx2(unsigned char *at, const uint16_t *numbers, size_t count)
{
	const __m128i low_bits = _mm_set1_epi16(0x7f), more_bit = _mm_set1_epi16(0x80);

	for (; count; count -= AT_ONCE, numbers += AT_ONCE) {
		const __m128i number = _mm_loadu_si128((const void *)numbers);
		const __m128i has_two = _mm_cmpgt_epi16(number, low_bits);
		const __m128i pairs = (number & low_bits) | (has_two & more_bit) |
				      _mm_slli_epi16(_mm_srli_epi16(number, 7), 8);
		const uint8_t set = _mm_movemask_epi8(_mm_packs_epi16(has_two, has_two));
		const __m128i control =
			_mm_loadu_si128((const void *)shuffles[set].drop_other_high_bytes);

		_mm_storeu_si128((void *)at, _mm_shuffle_epi8(pairs, control));
		at += AT_ONCE + __builtin_popcount(set);
	}
	return at;
}

/* Takes each byte for the end of a number, and drops those after which the number goes on. */
static FOR_AVX2 size_t get_avx2(const unsigned char **next, const unsigned char *end,
				uint16_t *numbers, size_t capacity)
{
	const __m128i low_bits = _mm_set1_epi16(0x7f);
	__m128i earlier = _mm_setzero_si128();
	const unsigned char *at = *next;
	unsigned int begun = 0; /* 1 if the byte before @at began a number */
	size_t count = 0;

	for (; end - at >= AT_ONCE && count + AT_ONCE <= capacity; at += AT_ONCE) {
		const __m128i bytes = _mm_loadl_epi64((const void *)at);
		const unsigned int set = _mm_movemask_epi8(bytes);
		const __m128i byte = _mm_cvtepu8_epi16(bytes);
		const __m128i before = _mm_alignr_epi8(byte, earlier, 14);
		const __m128i number =
			_mm_blendv_epi8(byte, _mm_slli_epi16(byte, 7) | (before & low_bits),
					_mm_cmpgt_epi16(before, low_bits));
		const __m128i control = _mm_loadu_si128((const void *)shuffles[set].drop_words);

		/* Two such bytes in a row belong to a number that is not short. */
		if (set & (set << 1 | begun))
			break;
		_mm_storeu_si128((void *)&numbers[count], _mm_shuffle_epi8(number, control));
		count += AT_ONCE - __builtin_popcount(set);
		earlier = byte;
		begun = set >> (AT_ONCE - 1);
	}
	*next = at - begun;
	return count;
}
#endif

unsigned char *put_short_varints(unsigned char *at, const uint16_t *numbers, size_t count)
{
	size_t i = 0;

#ifdef WITH_AVX2
	if (prepare_avx2()) {
		i = count - count % AT_ONCE;
		at = put_avx2(at, numbers, i);
	}
#endif
	for (; i < count; i++)
		at = put_varint(at, numbers[i]);
	return at;
}

static size_t get_portable(const unsigned char **next, const unsigned char *end, uint16_t *numbers,
			   size_t capacity)
{
	const unsigned char *at = *next;
	size_t count;

	for (count = 0; count < capacity && end - at >= 2 && !(at[0] & at[1] & 0x80); count++) {
		/* This does not branch, since the length of a number cannot be predicted. */
		const unsigned int has_two = at[0] >> 7;

		numbers[count] = (at[0] & 0x7f) | at[1] * has_two << 7;
		at += 1 + has_two;
	}
	*next = at;
	return count;
}

size_t get_short_varints(const unsigned char **next, const unsigned char *end, uint16_t *numbers,
			 size_t capacity)
{
	size_t count = 0;

#ifdef WITH_AVX2
	if (prepare_avx2())
		count = get_avx2(next, end, numbers, capacity);
#endif
	return count + get_portable(next, end, numbers + count, capacity - count);
}
