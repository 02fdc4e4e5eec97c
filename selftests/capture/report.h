/* SPDX-License-Identifier: MIT */
/* OA reports with known contents, and a Tiger Lake that could have taken them. */
#ifndef SELFTESTS_CAPTURE_REPORT_H
#define SELFTESTS_CAPTURE_REPORT_H

#include <endian.h>

#include "record.h"

#define TICK_HZ 19200000ULL
#define TICKS_PER_MS (TICK_HZ / 1000)
#define CLOCKS_PER_TICK 100
#define SHORT_REPORT_BYTES 256
#define TIMER_AND_CONTEXT (1u << 19 | 1u << 16)

static inline void put_le(unsigned char *at, size_t bytes, uint64_t value)
{
	value = htole64(value);
	memcpy(at, &value, bytes);
}

/*
 * The clock rises by CLOCKS_PER_TICK for each tick that the GPU was @busy, and counter n of the
 * format by n + 1. All of them wrap, whatever their width, when it has been busy for 2.5 ms.
 */
static inline void fill_report(unsigned char *report, enum gputap_oa_format format, uint64_t ticks,
			       uint64_t busy)
{
	size_t word = format == GPUTAP_OA_PEC64U64 ? 8 : 4, n, i;
	uint64_t base = busy - 5 * TICKS_PER_MS / 2;

	put_le(report, word, TIMER_AND_CONTEXT);
	put_le(report + word, word, ticks);
	put_le(report + 2 * word, word, 1);
	put_le(report + 3 * word, word, base * CLOCKS_PER_TICK);
	for (n = 0; n < (word == 8 ? 64 : 36); n++)
		put_le(report + (4 + n) * word, word, base * (n + 1));
	if (word == 8)
		return;

	for (i = 0; i < 32; i++)
		report[160 + i] = base * (i + 1) >> 32;
	if (format == GPUTAP_OA_A24U40_A14U32_B8_C8) {
		put_le(report + 160, 4, base * ++n);
		put_le(report + 184, 4, base * ++n);
	}
	for (i = 0; i < 16; i++)
		put_le(report + 192 + 4 * i, 4, base * ++n);
}

static inline struct gputap_stream_info make_oa_stream(uint8_t uuid)
{
	struct gputap_stream_info stream = make_stream(uuid);

	stream.pci_id = 0x9a49;
	stream.unit = GPUTAP_UNIT_OA;
	stream.layout = GPUTAP_OA_A32U40_A4U32_B8_C8;
	stream.record_bytes = SHORT_REPORT_BYTES;
	stream.period_cycles = TICKS_PER_MS;
	return stream;
}

/* Close the group's source when done. */
static inline int open_tiger_lake(const char *set, unsigned int cores, struct gputap_group **group)
{
	struct gputap_oa_device device = {
		.size = sizeof(device),
		.timestamp_hz = TICK_HZ,
		.min_hz = 300000000,
		.max_hz = TICK_HZ * CLOCKS_PER_TICK,
		.pci_id = 0x9a49,
		.driver = GPUTAP_OA_DRIVER_I915,
	};
	struct gputap_source *source;

	while (cores--)
		device.core_eus[cores] = 0xffff;
	return gputap_source_open_oa(&device, NULL, &source) ?:
		       gputap_source_find_group(source, set, GPUTAP_SAMPLING_TIME, group);
}

#endif /* SELFTESTS_CAPTURE_REPORT_H */
