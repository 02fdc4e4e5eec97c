// SPDX-License-Identifier: MIT
/* The counters of the i915 driver: each event of its perf PMU, and a few that are made of two. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "driver/counters.h"

/* An integrated GPU's PMU has the driver's bare name. */
#define INTEGRATED_PMU "i915"

#define SHARE_OF_NS "%", 1e-7, GPUTAP_CONVERT_RATE
#define MEGAHERTZ "MHz", 1, GPUTAP_CONVERT_RATE

/* The ends of the names of an engine's events under Intel's out-of-tree driver. */
#define BUSY_TICKS "-busy-ticks"
#define TOTAL_TICKS "-total-active-ticks"

#define PLAIN_COUNT "", 1, GPUTAP_CONVERT_TOTAL

static const struct counter_template templates[] = {
	/* Only the out-of-tree driver has the events of the first six. */
	{ "error*--*", "Errors of this kind", GPUTAP_COUNTERS_GT, PLAIN_COUNT, 0 },
	{ "*-group-busy-ticks*", "Ticks in which any engine of the group runs work",
	  GPUTAP_COUNTERS_GT, PLAIN_COUNT, 0 },
	{ "*-group-busy*", "The share of time in which any engine of the group runs work",
	  GPUTAP_COUNTERS_GT, SHARE_OF_NS, 0 },
	{ "total-active-ticks*", "Ticks of the GT's clock", GPUTAP_COUNTERS_GT, PLAIN_COUNT, 0 },
	{ "*" BUSY_TICKS, "Ticks in which the engine runs work", GPUTAP_COUNTERS_ENGINE,
	  PLAIN_COUNT, 0 },
	{ "*" TOTAL_TICKS, "Ticks in which the engine could run work", GPUTAP_COUNTERS_ENGINE,
	  PLAIN_COUNT, 0 },
	{ "*-busy", BUSY_DESCRIPTION, GPUTAP_COUNTERS_ENGINE, SHARE_OF_NS, GPUTAP_COUNTER_DEFAULT },
	{ "*-wait", "The share of time in which the engine waits for an event",
	  GPUTAP_COUNTERS_ENGINE, SHARE_OF_NS, 0 },
	{ "*-sema", "The share of time in which the engine waits for a semaphore",
	  GPUTAP_COUNTERS_ENGINE, SHARE_OF_NS, 0 },
	{ "actual-frequency*", "The mean frequency, with 0 for time asleep", GPUTAP_COUNTERS_GT,
	  MEGAHERTZ, GPUTAP_COUNTER_DEFAULT },
	{ "requested-frequency*", "The mean frequency that was asked for, with 0 for time asleep",
	  GPUTAP_COUNTERS_GT, MEGAHERTZ, 0 },
	{ "rc6-residency*", SLEEP_DESCRIPTION, GPUTAP_COUNTERS_GT, SHARE_OF_NS,
	  GPUTAP_COUNTER_DEFAULT },
	{ "software-gt-awake-time*", "The share of time in which the driver keeps the GT awake",
	  GPUTAP_COUNTERS_GT, SHARE_OF_NS, 0 },
	{ "interrupts", "Interrupts that the GPU raised", GPUTAP_COUNTERS_GT, PLAIN_COUNT, 0 },
	{ "*", UNKNOWN_DESCRIPTION, GPUTAP_COUNTERS_GT, NULL, 1, GPUTAP_CONVERT_TOTAL, 0 },
};

static void find_pmu(const struct gpu *gpu, char name[PMU_NAME_BYTES])
{
	gpu_pmu_name(gpu, name);
	if (!pmu_exists(name))
		memcpy(name, INTEGRATED_PMU, sizeof(INTEGRATED_PMU));
}

/*
 * With SR-IOV, the out-of-tree driver has no "-busy" events, so make them of those in ticks. These
 * count the work of all functions.
 */
static int add_busy_from_ticks(const struct pmu *pmu, const char *event, void *list)
{
	char name[PMU_TEXT_BYTES], total[PMU_TEXT_BYTES];
	const int engine_length = (int)strcspn(event, "-");

	if (strcmp(event + engine_length, BUSY_TICKS) != 0)
		return 0;
	snprintf(name, sizeof(name), "%.*s-busy", engine_length, event);
	snprintf(total, sizeof(total), "%.*s" TOTAL_TICKS, engine_length, event);
	if (pmu_has_event(pmu, name) || !pmu_has_event(pmu, total))
		return 0;
	return counter_list_add_pair(list, name, &busy_ticks_template, pmu, event, total);
}

static int list_counters(struct counter_list *list)
{
	char name[PMU_NAME_BYTES];
	struct pmu pmu;
	int err;

	find_pmu(list->gpu, name);
	if (!pmu_exists(name))
		return gputap_fail(
			-EOPNOTSUPP,
			"%s: i915 has registered no PMU for this GPU; the kernel needs CONFIG_PERF_EVENTS, and its log may say more",
			list->gpu->address.text);
	err = pmu_init(name, &pmu);
	if (!err)
		err = pmu_walk_events(&pmu, add_busy_from_ticks, list);
	if (err)
		return err;
	return counter_list_add_pmu(list, name, COUNTER_EVENT, templates);
}

static bool owns_pmu(const struct gpu *gpu, const char *pmu)
{
	char name[PMU_NAME_BYTES];

	find_pmu(gpu, name);
	return !strcmp(name, pmu);
}

const struct counter_driver i915_counters = { .name = "i915",
					      .list = list_counters,
					      .owns_pmu = owns_pmu };
