/* SPDX-License-Identifier: MIT */
/* Stall records with known contents, and a sink for captures. */
#ifndef SELFTESTS_CAPTURE_RECORD_H
#define SELFTESTS_CAPTURE_RECORD_H

#include <errno.h>
#include <gputap-capture.h>
#include <stdio.h>
#include <string.h>

struct record {
	unsigned char bytes[GPUTAP_STALL_RECORD_BYTES];
};

/* Every layout has the count "other" in the second byte after the IP. */
static inline struct record make_record(enum gputap_layout layout, uint64_t ip, uint8_t other)
{
	unsigned int ip_bits = layout == GPUTAP_LAYOUT_XE3P ? 61 : 29, bit;
	struct record record = {};

	for (bit = 0; bit < ip_bits; bit++)
		record.bytes[bit / 8] |= (ip >> bit & 1) << bit % 8;
	for (bit = 0; bit < 8; bit++)
		record.bytes[(ip_bits + 8 + bit) / 8] |= (other >> bit & 1) << (ip_bits + bit) % 8;
	return record;
}

static inline struct gputap_stream_info make_stream(uint8_t uuid)
{
	return (struct gputap_stream_info){
		.size = sizeof(struct gputap_stream_info),
		.uuid = { uuid },
		.device = { "0000:03:00.0" },
		.pci_id = 0x64a0,
		.unit = GPUTAP_UNIT_STALL,
		.layout = GPUTAP_LAYOUT_XE2,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
		.mode = GPUTAP_MODE_RING,
		.period_cycles = 1757,
		.clock_hz = 2000000000,
	};
}

static inline int write_to_file(void *file, const void *data, size_t bytes)
{
	return fwrite(data, 1, bytes, file) == bytes && !fflush(file) ? 0 : -errno;
}

static inline int add_batch(struct gputap_writer *writer, const struct gputap_batch *batch)
{
	return gputap_writer_stage(writer, batch) ?: gputap_writer_commit(writer);
}

#endif /* SELFTESTS_CAPTURE_RECORD_H */
