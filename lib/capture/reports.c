// SPDX-License-Identifier: MIT
#include "capture/reports.h"
#include "base/util.h"

/* The formats of this size have 32-bit timestamps. */
#define SHORT_HEADER_REPORT_BYTES 256

void deltas_add(struct gputap_oa_deltas *total, const struct gputap_oa_deltas *more)
{
	unsigned int i;

	total->pairs += more->pairs;
	for (i = 0; i < GPUTAP_OA_DELTAS; i++)
		total->delta[i] += more->delta[i];
}

uint64_t ticks_between(enum gputap_oa_format format, uint64_t from, uint64_t to)
{
	if (gputap_oa_report_bytes(format) == SHORT_HEADER_REPORT_BYTES)
		return (uint32_t)(to - from);
	return to - from;
}

uint64_t ticks_to_ns(uint64_t ticks, uint64_t hz)
{
	if (!hz)
		return 0;
	if (ticks / hz >= INT64_MAX / NSEC_PER_SEC)
		return INT64_MAX;
	return ticks / hz * NSEC_PER_SEC + ticks % hz * NSEC_PER_SEC / hz;
}

uint64_t reports_span_ns(const struct gputap_stream_info *stream, const void *reports, size_t count)
{
	const char *report = reports;
	uint64_t ticks = 0, last = 0;
	size_t i;

	for (i = 0; i < count; i++, report += stream->record_bytes) {
		uint64_t timestamp = gputap_oa_timestamp(stream->layout, report);

		if (i)
			ticks += ticks_between(stream->layout, last, timestamp);
		last = timestamp;
	}
	return ticks_to_ns(ticks, stream->clock_hz);
}
