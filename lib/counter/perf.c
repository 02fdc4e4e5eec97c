// SPDX-License-Identifier: MIT
/* Counters that are one perf event, or a pair that is read together. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "counter/counter.h"

/* What read() returns for one event, and for a group of two. */
struct event_totals {
	uint64_t value, enabled_ns, running_ns;
};

struct pair_totals {
	uint64_t count, enabled_ns, running_ns, values[2];
};

static int open_event(struct gputap_counter *counter)
{
	const struct counter_spec *spec = &counter->spec;
	const bool pair = spec->kind == COUNTER_PAIR;
	int fd = pmu_open(&spec->pmu, &spec->events[0], -1, pair ? PMU_OPEN_GROUP : 0);

	counter->fds[0] = fd;
	if (fd >= 0 && pair) {
		fd = pmu_open(&spec->pmu, &spec->events[1], fd, PMU_OPEN_GROUP);
		counter->fds[1] = fd;
	}
	return fd < 0 ? fd : 0;
}

int event_enable(struct gputap_counter *counter, bool enable)
{
	if (!ioctl(counter->fds[0], enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return 0;
	return gputap_fail(-errno, "cannot %s the counter %s: %m", enable ? "start" : "stop",
			   counter->spec.name);
}

static int start_event(struct gputap_counter *counter)
{
	return event_enable(counter, true);
}

static int stop_event(struct gputap_counter *counter)
{
	return event_enable(counter, false);
}

static int check_read(const struct gputap_counter *counter, ssize_t bytes, size_t wanted)
{
	if (bytes < 0)
		return gputap_fail(-errno, "cannot read the counter %s: %m", counter->spec.name);
	if ((size_t)bytes != wanted)
		return gputap_fail(
			-EIO,
			"the counter %s has gone, as when its driver is unbound: a read gave %zd bytes, not %zu",
			counter->spec.name, bytes, wanted);
	return 0;
}

int event_read_totals(struct gputap_counter *counter, struct gputap_reading *totals)
{
	const bool pair = counter->spec.kind == COUNTER_PAIR;
	const size_t wanted = pair ? sizeof(struct pair_totals) : sizeof(struct event_totals);
	union {
		struct pair_totals pair;
		struct event_totals event;
	} data = {};
	ssize_t bytes = TEMP_FAILURE_RETRY(read(counter->fds[0], &data, wanted));

	if (!bytes && counter->spec.kind == COUNTER_MULTIPLEXED)
		return -ENODATA;
	*totals = (struct gputap_reading){
		.value = pair ? data.pair.values[0] : data.event.value,
		.base = data.pair.values[1],
		.enabled_ns = data.event.enabled_ns,
		.running_ns = data.event.running_ns,
	};
	return check_read(counter, bytes, wanted);
}

static int read_event(struct gputap_counter *counter, struct gputap_reading *reading)
{
	struct gputap_reading totals;
	int err = event_read_totals(counter, &totals);

	if (err)
		return err;
	counter_set_totals(counter, &totals);
	return counter_take_pending(counter, reading);
}

const struct counter_ops event_ops = {
	.open = open_event,
	.start = start_event,
	.stop = stop_event,
	.read = read_event,
};

/*
 * For xe's frequency events. The kernel adds the current frequency to the total at each read, and
 * also whenever perf reschedules the event. So only the increase between two back-to-back reads is
 * exactly one sample. readv() makes both reads in one system call.
 */
static int take_sample(struct gputap_counter *counter)
{
	struct event_totals data[2];
	const struct iovec reads[] = { { &data[0], sizeof(data[0]) },
				       { &data[1], sizeof(data[1]) } };
	ssize_t bytes = TEMP_FAILURE_RETRY(readv(counter->fds[0], reads, 2));
	int err = check_read(counter, bytes, sizeof(data));
	struct gputap_reading totals = counter->totals;

	if (err)
		return err;
	totals.value += data[1].value - data[0].value;
	totals.base += counter->started;
	totals.enabled_ns = data[1].enabled_ns;
	totals.running_ns = data[1].running_ns;
	counter_set_totals(counter, &totals);
	return 0;
}

static int stop_sampling(struct gputap_counter *counter)
{
	int err = take_sample(counter);

	if (err)
		return err;
	return stop_event(counter);
}

static int read_sample(struct gputap_counter *counter, struct gputap_reading *reading)
{
	int err = take_sample(counter);

	if (err)
		return err;
	return counter_take_pending(counter, reading);
}

const struct counter_ops sample_ops = {
	.open = open_event,
	.start = start_event,
	.stop = stop_sampling,
	.read = read_sample,
};
