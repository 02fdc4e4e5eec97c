// SPDX-License-Identifier: GPL-2.0
/* A tile's clocks and OA counters. Each is a function of the time, so they need no state. */
#include <linux/ktime.h>
#include <linux/string.h>

#include "standin.h"

#define REASON_TIMER BIT(19)
#define A_COUNTERS 38
#define COUNTERS 54
#define A_IN_A_ROW 36

u64 standin_oa_ticks(const struct tile *tile, u64 ns)
{
	return ns / (NSEC_PER_SEC / STANDIN_OA_HZ) + STANDIN_OA_FIRST_TICK(tile->index);
}

static bool has_40_bits(u32 n)
{
	return (n >= 4 && n <= 23) || (n >= 28 && n <= 31);
}

/* A36 and A37 lie where the top bytes of A0 and A24 would be. B and C follow them. */
static size_t word_of(u32 n)
{
	if (n < A_IN_A_ROW)
		return 4 + n;
	if (n < A_COUNTERS)
		return n == A_IN_A_ROW ? 40 : 46;
	return 48 + n - A_COUNTERS;
}

/* In the format A24u40_A14u32_B8_C8. */
void standin_oa_report(const struct tile *tile, u64 ticks, u32 report[OA_REPORT_BYTES / 4])
{
	u8 *top_bytes = (u8 *)&report[40];
	u32 n;

	memset(report, 0, OA_REPORT_BYTES);
	report[0] = REASON_TIMER;
	report[1] = ticks;
	report[3] = ticks * (STANDIN_MHZ(tile->index) * 1000000ULL / STANDIN_OA_HZ);
	for (n = 0; n < COUNTERS; n++) {
		u64 value = ticks * STANDIN_OA_RATE(tile->index, n);

		report[word_of(n)] = value;
		if (has_40_bits(n))
			top_bytes[n] = value >> 32;
	}
}
