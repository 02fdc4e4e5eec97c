// SPDX-License-Identifier: MIT
/* A tap on the counters of one GPU. */
#include "base/util.h"
#include "output/totals.h"
#include "util/tap.h"

/* How often a counter is read of which each read takes one sample. */
#define SAMPLE_INTERVAL_NS (20 * NSEC_PER_MSEC)

static uint64_t next_sample_ns(const struct probe *probe)
{
	size_t i;

	for (i = 0; i < probe->meter_count; i++)
		if (gputap_counter_info(probe->meters[i].counter)->conversion ==
		    GPUTAP_CONVERT_MEAN)
			return io_now() + SAMPLE_INTERVAL_NS;
	return IO_NEVER;
}

static int open_counters(struct tap *tap)
{
	const struct events *events = &tap->run->options->events;
	struct probe *probe = &tap->probe;
	size_t i;
	int err = 0;

	for (i = 0; !err && i < events->count; i++)
		if (tap->events & 1ULL << i)
			err = probe_prepare(probe, &events->items[i]);
	for (i = 0; !err && i < probe->meter_count; i++)
		err = probe_check(probe, gputap_counter_start(probe->meters[i].counter));
	tap->busy_ns = io_now();
	tap->due_ns = next_sample_ns(probe);
	return err;
}

static int deliver(struct tap *tap)
{
	uint64_t now_ns = io_now();
	int err = tap->run->consumer->add_readings(tap, tap->busy_ns, now_ns);
	size_t i;

	for (i = 0; i < tap->probe.meter_count; i++)
		tap->probe.meters[i].reading = (struct gputap_reading){};
	tap->busy_ns = now_ns;
	tap->hurried = false;
	return run_check(tap->run, err);
}

/* Returns whether all could be read. */
static bool gather(struct tap *tap)
{
	struct meter *meter, *end = tap->probe.meters + tap->probe.meter_count;
	struct gputap_reading reading;

	for (meter = tap->probe.meters; meter < end; meter++) {
		if (gputap_counter_read(meter->counter, &reading))
			tap_begin_gap(tap, gputap_last_error());
		else
			reading_add(&meter->reading, &reading);
	}
	return !tap->gap_cause;
}

static int read_counters(struct tap *tap)
{
	bool sound = gather(tap);
	int err = tap->hurried || !sound ? deliver(tap) : 0;

	tap->due_ns = next_sample_ns(&tap->probe);
	if (!sound)
		tap_postpone(tap, io_now());
	return err;
}

static int stop_counters(struct tap *tap)
{
	gather(tap);
	return deliver(tap) ?: tap_finish(tap);
}

const struct tap_ops tap_counter_ops = {
	.open = open_counters,
	.read = read_counters,
	.catch_up = read_counters,
	.stop = stop_counters,
};
