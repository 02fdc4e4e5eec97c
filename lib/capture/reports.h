/* SPDX-License-Identifier: MIT */
/* Arithmetic on OA reports and their times. */
#ifndef GPUTAP_CAPTURE_REPORTS_H
#define GPUTAP_CAPTURE_REPORTS_H

#include <gputap-capture.h>

/*
 * The first delta of a raw OA slice needs the report before the slice. Returns 1 if that report is
 * stored in front of the slice's own, else 0.
 */
static inline uint64_t leading_reports(const struct gputap_slice *slice)
{
	return slice->records && slice->pairs == slice->records;
}

void deltas_add(struct gputap_oa_deltas *total, const struct gputap_oa_deltas *more);
/* The ticks from one raw timestamp to a later one, modulo the format's width. */
uint64_t ticks_between(enum gputap_oa_format format, uint64_t from, uint64_t to);
/* At most INT64_MAX, and 0 for an unknown frequency. */
uint64_t ticks_to_ns(uint64_t ticks, uint64_t hz);
/* The time from the first of @count reports to the last. */
uint64_t reports_span_ns(const struct gputap_stream_info *stream, const void *reports,
			 size_t count);

#endif /* GPUTAP_CAPTURE_REPORTS_H */
