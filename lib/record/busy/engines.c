// SPDX-License-Identifier: MIT
/* Adds up the PMU's counters of the engines that run threads on the EUs. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "counter/total.h"
#include "record/busy/engines.h"

/*
 * Whether @counter is of such an engine, in the unit that the driver gives its clients' times in:
 * ticks under xe, and ns under i915. The counters of xe's virtual functions match too, so that a
 * guest's work shows as somebody else's.
 */
static bool is_wanted(const struct gputap_device *device, const struct gputap_counter_info *counter)
{
	const bool is_xe = !strcmp(gputap_device_info(device)->driver, "xe");

	return !fnmatch("[rc]cs*-busy*", counter->name, 0) &&
	       counter->conversion == (is_xe ? GPUTAP_CONVERT_RATIO : GPUTAP_CONVERT_RATE);
}

static int add_counter(struct engines *engines, struct gputap_device *device, const char *name)
{
	struct gputap_counter *counter;
	int err = gputap_counter_create(device, name, &counter);

	if (err)
		return err;
	err = gputap_counter_start(counter);
	if (!err)
		err = vector_append(&engines->counters, &counter, 1, sizeof(void *));
	if (err)
		gputap_counter_destroy(counter);
	return err;
}

void engines_open(struct engines *engines, struct gputap_device *device)
{
	const struct gputap_counter_info **infos;
	uint32_t count = 0, i;
	int err;

	if (gputap_device_counters(device, GPUTAP_COUNTERS_ENGINE, &count, NULL) || !count)
		return;
	infos = calloc(count, sizeof(void *));
	if (!infos)
		return;
	err = gputap_device_counters(device, GPUTAP_COUNTERS_ENGINE, &count, infos);
	for (i = 0; !err && i < count; i++)
		if (is_wanted(device, infos[i]))
			err = add_counter(engines, device, infos[i]->name);
	free(infos);
	if (err)
		engines_close(engines);
}

void engines_close(struct engines *engines)
{
	struct gputap_counter **counter;

	vector_for_each(counter, &engines->counters)
		gputap_counter_destroy(*counter);
	vector_free(&engines->counters);
}

bool engines_read(struct engines *engines, uint64_t *ticks)
{
	struct gputap_counter **counter;
	uint64_t total;

	*ticks = 0;
	vector_for_each(counter, &engines->counters) {
		if (gputap_counter_read_total(*counter, &total)) {
			engines_close(engines);
			break;
		}
		*ticks += total;
	}
	return vector_count(&engines->counters);
}
