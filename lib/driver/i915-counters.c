// SPDX-License-Identifier: MIT
/* The counters of the i915 driver. Each is one event of its perf PMU. */
#include <string.h>

#include "base/error.h"
#include "driver/counters.h"

/* An integrated GPU's PMU has the driver's bare name. */
#define INTEGRATED_PMU "i915"

#define SHARE_OF_NS "%", 1e-7, GPUTAP_CONVERT_RATE
#define MEGAHERTZ "MHz", 1, GPUTAP_CONVERT_RATE

static const struct counter_template templates[] = {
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
	{ "interrupts", "Interrupts that the GPU raised", GPUTAP_COUNTERS_GT, "", 1,
	  GPUTAP_CONVERT_TOTAL, 0 },
	{ "*", UNKNOWN_DESCRIPTION, GPUTAP_COUNTERS_GT, NULL, 1, GPUTAP_CONVERT_TOTAL, 0 },
};

static void find_pmu(const struct gpu *gpu, char name[PMU_NAME_BYTES])
{
	gpu_pmu_name(gpu, name);
	if (!pmu_exists(name))
		memcpy(name, INTEGRATED_PMU, sizeof(INTEGRATED_PMU));
}

static int list_counters(struct counter_list *list)
{
	char name[PMU_NAME_BYTES];

	find_pmu(list->gpu, name);
	if (!pmu_exists(name))
		return gputap_fail(
			-EOPNOTSUPP,
			"%s: i915 has registered no PMU for this GPU; the kernel needs CONFIG_PERF_EVENTS, and its log may say more",
			list->gpu->address.text);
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
