// SPDX-License-Identifier: MIT
#include "records.h"

#define FIRST_IP 0x1000
#define IP_STEP 2 /* an instruction has 16 bytes */
#define PRIME 15485863

unsigned int ip_bits_of(enum gputap_layout layout)
{
	return layout == GPUTAP_LAYOUT_XE3P ? 61 : 29;
}

static uint64_t scatter(uint64_t index)
{
	uint64_t state = index * index * PRIME;

	return index << 8 | (uint8_t)next_random(&state);
}

void fill_with_ips(struct buffer *buffer, enum gputap_layout layout, size_t ips, enum spread spread)
{
	uint64_t state = 1, loop = 0, index;
	size_t i;

	for (i = 0; ips && i < buffer->bytes / GPUTAP_STALL_RECORD_BYTES; i++) {
		const uint64_t random = next_random(&state);
		const double part = (double)(random >> 32) / 0x1p32;

		if (i % 256 == 0)
			loop = random >> 32;
		if (i < ips)
			index = i * PRIME;
		else if (spread == SKEWED)
			index = (uint64_t)(part * part * part * part * (double)ips);
		else
			index = spread == CLUSTERED ? loop + (random >> 58) : random >> 32;
		index %= ips;
		if (spread == SCATTERED)
			index = scatter(index);
		buffer->words[i * RECORD_WORDS] = random << ip_bits_of(layout) |
						  (FIRST_IP + IP_STEP * index);
	}
}
