// SPDX-License-Identifier: MIT
/*
 * Converts the timestamp of an OA report to CLOCK_MONOTONIC.
 *
 * A sync point is one reading of an engine's timestamp together with the host's clock. From it we
 * predict the OA unit's timestamp at the time of a drain. The last report of that drain is close to
 * that time, so the difference of the low 32 bits is its age. Wraps need no counting.
 */
#include "base/util.h"
#include "stream/oa-clock.h"

/* The two clocks drift apart, especially while NTP adjusts the host's. */
#define SYNC_INTERVAL_NS NSEC_PER_SEC
/* Take the fastest of this many readings, in case one was preempted. */
#define SYNC_TRIES 3
/* The driver holds a report back until the next one arrives, and until its next poll. */
#define PLAUSIBLE_PERIODS 2
#define PLAUSIBLE_SLACK_NS (2 * NSEC_PER_SEC)

/* If the driver is gone, keep the old sync point for the reports that remain. */
static void resync(struct oa_clock *clock)
{
	uint64_t best_ns = UINT64_MAX;
	struct clock_sample sample;
	int i;

	for (i = 0; i < SYNC_TRIES; i++) {
		if (clock->gpu->ops->read_timestamp(clock->gpu, clock->unit, &sample))
			break;
		if (sample.uncertainty_ns < best_ns) {
			best_ns = sample.uncertainty_ns;
			clock->sync_point = sample;
		}
	}
	clock->next_sync_ns = gputap_clock_ns() + SYNC_INTERVAL_NS;
}

/*
 * The OA unit's timestamp at @time_ns. Its clock is a multiple of the engine's, with the same zero.
 */
static uint32_t predict_timestamp(const struct oa_clock *clock, uint64_t hz, uint64_t time_ns)
{
	const struct clock_sample *sync_point = &clock->sync_point;
	int64_t since_ns = (int64_t)(time_ns - sync_point->ns - sync_point->uncertainty_ns / 2);
	uint64_t multiple = (hz + clock->unit->engine_hz / 2) / clock->unit->engine_hz;

	return sync_point->ticks * multiple +
	       (int64_t)((double)since_ns * (double)hz / NSEC_PER_SEC);
}

uint64_t oa_clock_last_report_ns(struct oa_clock *clock, const struct gputap_batch *batch)
{
	const struct gputap_stream_info *info = batch->stream;
	const char *last = (const char *)batch->data + (batch->records - 1) * info->record_bytes;
	const uint32_t ticks = gputap_oa_timestamp(info->layout, last);
	const double tick_ns = (double)NSEC_PER_SEC / (double)info->clock_hz;
	double after_ns, limit_ns;

	if (batch->time_ns >= clock->next_sync_ns)
		resync(clock);

	after_ns = (int32_t)(ticks - predict_timestamp(clock, info->clock_hz, batch->time_ns)) *
		   tick_ns;
	limit_ns = PLAUSIBLE_PERIODS * (double)info->period_cycles * tick_ns + PLAUSIBLE_SLACK_NS;
	/* An implausible age means that the two timestamps are unrelated: use the drain's time. */
	if (after_ns > limit_ns ||
	    -after_ns > limit_ns + (double)(batch->time_ns - batch->prev_time_ns))
		return batch->time_ns;
	return batch->time_ns + (int64_t)after_ns;
}
