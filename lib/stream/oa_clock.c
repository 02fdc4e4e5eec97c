// SPDX-License-Identifier: MIT
/*
 * An anchor is one moment on an engine's timestamp and on the host's clock. It predicts the unit's
 * timestamp at a drain, and the last report of that drain is so near that the low 32 bits tell the
 * difference. So no wrap is ever counted, and none can be missed.
 */
#include "base/util.h"
#include "stream/oa_clock.h"

/* The two clocks drift apart, the more while NTP steers the host's. */
#define ANCHOR_LIFE_NS NSEC_PER_SEC
/* The best of these leaves out a read that was preempted. */
#define ANCHOR_TRIES 3
/* A last report can wait for the one after it, and for the driver to look. */
#define PLAUSIBLE_PERIODS 2
#define PLAUSIBLE_SLACK_NS (2 * NSEC_PER_SEC)

/* If the driver has gone, the old anchor serves for the reports that are left. */
static void renew_anchor(struct oa_clock *clock)
{
	uint64_t best_ns = UINT64_MAX;
	struct gpu_moment moment;
	int i;

	for (i = 0; i < ANCHOR_TRIES; i++) {
		if (clock->gpu->ops->read_timestamp(clock->gpu, clock->unit, &moment))
			break;
		if (moment.spread_ns < best_ns) {
			best_ns = moment.spread_ns;
			clock->anchor = moment;
		}
	}
	clock->renew_ns = monotonic_ns() + ANCHOR_LIFE_NS;
}

/* The unit's clock is a multiple of the engine's, and both began together. */
static uint32_t predict(const struct oa_clock *clock, uint64_t hz, uint64_t time_ns)
{
	const struct gpu_moment *anchor = &clock->anchor;
	int64_t since_ns = (int64_t)(time_ns - anchor->ns - anchor->spread_ns / 2);
	uint64_t multiple = (hz + clock->unit->engine_hz / 2) / clock->unit->engine_hz;

	return anchor->ticks * multiple + (int64_t)((double)since_ns * (double)hz / NSEC_PER_SEC);
}

uint64_t oa_clock_last_report_ns(struct oa_clock *clock, const struct gputap_batch *batch)
{
	const struct gputap_stream_info *info = batch->stream;
	const char *last = (const char *)batch->data + (batch->records - 1) * info->record_bytes;
	const uint32_t ticks = gputap_oa_timestamp(info->layout, last);
	const double tick_ns = (double)NSEC_PER_SEC / (double)info->clock_hz;
	double after_ns, limit_ns;

	if (batch->time_ns >= clock->renew_ns)
		renew_anchor(clock);

	after_ns = (int32_t)(ticks - predict(clock, info->clock_hz, batch->time_ns)) * tick_ns;
	limit_ns = PLAUSIBLE_PERIODS * (double)info->period_cycles * tick_ns + PLAUSIBLE_SLACK_NS;
	/* Where the engine's timestamp says nothing of the unit's, the drain's time is the nearest. */
	if (after_ns > limit_ns ||
	    -after_ns > limit_ns + (double)(batch->time_ns - batch->prev_time_ns))
		return batch->time_ns;
	return batch->time_ns + (int64_t)after_ns;
}
