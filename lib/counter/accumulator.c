// SPDX-License-Identifier: MIT
/* Counters that are a running total in amdgpu's gpu_metrics. */
#include "counter/counter.h"

#define FIRMWARE_TICK_NS 10

static int open_file(struct gputap_counter *counter)
{
	counter->fds[0] = amdgpu_open_metrics(&counter->spec.info.device);
	return counter->fds[0] < 0 ? counter->fds[0] : 0;
}

/* Prefer the firmware's timestamp, which dates the values. The driver's dates only this read. */
static int read_totals(struct gputap_counter *counter, struct gputap_reading *totals)
{
	const struct counter_spec *spec = &counter->spec;
	struct gpu_metrics metrics;
	int err = amdgpu_read_metrics(&spec->info.device, counter->fds[0], &metrics);
	uint64_t value, ns;

	if (err)
		return err;
	value = metrics.kilobytes[spec->direction][spec->link];
	ns = metrics.firmware_10ns == GPU_METRICS_ABSENT ? metrics.driver_ns :
							   metrics.firmware_10ns * FIRMWARE_TICK_NS;
	if (value == GPU_METRICS_ABSENT || ns == GPU_METRICS_ABSENT)
		return amdgpu_fail_absent(&spec->info.device);
	*totals = (struct gputap_reading){ .value = value, .enabled_ns = ns, .running_ns = ns };
	return 0;
}

static int take_baseline(struct gputap_counter *counter)
{
	return read_totals(counter, &counter->totals);
}

static int update_pending(struct gputap_counter *counter)
{
	struct gputap_reading totals;
	int err = read_totals(counter, &totals);

	if (!err)
		counter_set_totals(counter, &totals);
	return err;
}

static int read_accumulator(struct gputap_counter *counter, struct gputap_reading *reading)
{
	int err = counter->started ? update_pending(counter) : 0;

	if (err)
		return err;
	return counter_take_pending(counter, reading);
}

const struct counter_ops accumulator_ops = {
	.open = open_file,
	.start = take_baseline,
	.stop = update_pending,
	.read = read_accumulator,
};
