// SPDX-License-Identifier: MIT
/* Creating, starting and reading a counter of any kind, and converting its readings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "counter/counter.h"
#include "counter/total.h"

static const struct counter_ops *const ops_by_kind[COUNTER_KINDS] = {
	[COUNTER_EVENT] = &event_ops,	      [COUNTER_PAIR] = &event_ops,
	[COUNTER_SAMPLE] = &sample_ops,	      [COUNTER_MULTIPLEXED] = &multiplexed_ops,
	[COUNTER_METRICS] = &accumulator_ops,
};

/* Parse a name of the form "pmu/terms/". */
static int parse_perf_syntax(const char *name, struct counter_spec *spec)
{
	char copy[COUNTER_NAME_BYTES], *rest = copy, *pmu, *terms;
	int err;

	if (snprintf(copy, sizeof(copy), "%s", name) >= (int)sizeof(copy))
		return gputap_fail(-E2BIG, "a counter's name has at most %d bytes",
				   COUNTER_NAME_BYTES - 1);
	pmu = strsep(&rest, "/");
	terms = strsep(&rest, "/");
	if (!terms || (rest && *pmu_trim(rest)))
		return gputap_fail(-EINVAL, "'%s' goes on after its closing '/'", name);

	err = counter_spec_parse(pmu_trim(pmu), terms, spec);
	memcpy(spec->name, name, strlen(name) + 1);
	return err;
}

int gputap_counter_create(struct gputap_device *device, const char *name,
			  struct gputap_counter **counter)
{
	const struct gputap_counter_info *info;
	struct gputap_counter *created;
	int err;

	if (!name || !counter)
		return gputap_fail_null();
	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();

	if (strchr(name, '/')) {
		err = parse_perf_syntax(name, &created->spec);
	} else {
		err = gputap_device_find_counter(device, name, &info);
		if (!err)
			created->spec = *container_of(info, struct counter_spec, info);
	}
	if (err) {
		free(created);
		return err;
	}

	counter_spec_fix_pointers(&created->spec);
	created->ops = ops_by_kind[created->spec.kind];
	created->fds[0] = -1;
	created->fds[1] = -1;
	*counter = created;
	return 0;
}

static void close_fds(struct gputap_counter *counter)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(counter->fds); i++) {
		if (counter->fds[i] >= 0)
			close(counter->fds[i]);
		counter->fds[i] = -1;
	}
}

void gputap_counter_destroy(struct gputap_counter *counter)
{
	if (!counter)
		return;
	if (counter->started)
		counter->ops->stop(counter);
	close_fds(counter);
	free(counter);
}

const struct gputap_counter_info *gputap_counter_info(const struct gputap_counter *counter)
{
	return &counter->spec.info;
}

int gputap_counter_start(struct gputap_counter *counter)
{
	bool first;
	int err;

	if (!counter)
		return gputap_fail_null();
	if (counter->started)
		return 0;

	first = counter->fds[0] < 0;
	err = first ? counter->ops->open(counter) : 0;
	if (!err)
		err = counter->ops->start(counter);
	if (err && first)
		close_fds(counter);
	counter->started = !err;
	return err;
}

static int check_open(const struct gputap_counter *counter)
{
	if (counter->fds[0] >= 0)
		return 0;
	return gputap_fail(-EBADF, "the counter %s has never been started", counter->spec.name);
}

int gputap_counter_stop(struct gputap_counter *counter)
{
	int err;

	if (!counter)
		return gputap_fail_null();
	err = check_open(counter);
	if (err || !counter->started)
		return err;
	err = counter->ops->stop(counter);
	counter->started = err != 0;
	return err;
}

int gputap_counter_read(struct gputap_counter *counter, struct gputap_reading *reading)
{
	int err;

	if (!counter || !reading)
		return gputap_fail_null();
	err = check_open(counter);
	if (err)
		return err;
	return counter->ops->read(counter, reading);
}

int gputap_counter_read_total(struct gputap_counter *counter, uint64_t *total)
{
	struct gputap_reading reading;
	int err = gputap_counter_read(counter, &reading);

	if (!err)
		*total = counter->totals.value;
	return err;
}

/* A total that has fallen was restarted from 0. */
static uint64_t increase(uint64_t from, uint64_t to)
{
	return to < from ? to : to - from;
}

/* The same for a total that never restarts. It can fall even below the 0 at which it began. */
static uint64_t increase_or_zero(uint64_t from, uint64_t to)
{
	return MAX((int64_t)(to - from), 0);
}

void counter_set_totals(struct gputap_counter *counter, const struct gputap_reading *totals)
{
	if (counter_spec_can_fall_back(&counter->spec))
		counter->pending.value += increase_or_zero(counter->totals.value, totals->value);
	else
		counter->pending.value += increase(counter->totals.value, totals->value);
	counter->pending.base += increase(counter->totals.base, totals->base);
	counter->pending.enabled_ns += increase(counter->totals.enabled_ns, totals->enabled_ns);
	counter->pending.running_ns += increase(counter->totals.running_ns, totals->running_ns);
	counter->totals = *totals;
}

int counter_take_pending(struct gputap_counter *counter, struct gputap_reading *reading)
{
	*reading = counter->pending;
	counter->pending = (struct gputap_reading){};
	return 0;
}

int gputap_reading_convert(const struct gputap_reading *reading, enum gputap_conversion conversion,
			   double scale, double *value)
{
	double factor;

	if (!reading || !value)
		return gputap_fail_null();
	if (conversion < GPUTAP_CONVERT_TOTAL || conversion > GPUTAP_CONVERT_MEAN)
		return gputap_fail(-EINVAL, "unknown conversion %u", conversion);
	if (!reading->running_ns || (conversion >= GPUTAP_CONVERT_RATIO && !reading->base))
		return gputap_fail(-ENODATA, "the counter did not run in this time");

	if (conversion == GPUTAP_CONVERT_TOTAL)
		factor = (double)reading->enabled_ns / (double)reading->running_ns;
	else if (conversion == GPUTAP_CONVERT_RATE)
		factor = NSEC_PER_SEC / (double)reading->running_ns;
	else
		factor = 1 / (double)reading->base;
	*value = scale * (double)reading->value * factor;
	return 0;
}
