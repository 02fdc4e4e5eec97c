// SPDX-License-Identifier: MIT
/*
 * The counters of the xe driver. Its perf PMU has a few events, which take the GT and the engine as
 * terms, so this file makes a counter of each combination.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/counters.h"
#include "driver/xe.h"

#define ACTIVE_EVENT "engine-active-ticks"
#define TOTAL_EVENT "engine-total-ticks"
#define ENGINE_TERMS ",gt=%u,engine_class=%u,engine_instance=%u%s"

/* By XE_ENGINE_*. */
static const char *const engine_classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };

/* Each pattern is the name of a perf event. Without its "gt-", it is the counter's name. */
static const struct counter_template gt_templates[] = {
	{ "gt-actual-frequency", "The frequency, as the mean of one sample for each read",
	  GPUTAP_COUNTERS_GT, "MHz", 1, GPUTAP_CONVERT_MEAN, GPUTAP_COUNTER_DEFAULT },
	{ "gt-requested-frequency", "The frequency that was asked for, sampled likewise",
	  GPUTAP_COUNTERS_GT, "MHz", 1, GPUTAP_CONVERT_MEAN, 0 },
	{ "gt-c6-residency", SLEEP_DESCRIPTION "; any other counter of the GT keeps it awake",
	  GPUTAP_COUNTERS_GT, "%", 0.1, GPUTAP_CONVERT_RATE, 0 },
};

/* While virtual functions are enabled, xe counts each function apart. The physical one is 0. */
static struct counter_template busy_template(uint32_t function, uint32_t virtual_functions)
{
	struct counter_template busy = busy_ticks_template;

	if (function) {
		busy.description =
			"The share of this virtual function's time on the engine in which it runs work";
		busy.flags = 0;
	} else if (virtual_functions) {
		busy.description =
			"The share of the host's time on the engine in which it runs work; virtual functions are left out";
		busy.flags |= GPUTAP_COUNTER_HOST_ONLY;
	}
	return busy;
}

static int add_engine(struct counter_list *list, const struct pmu *pmu,
		      const struct xe_engine_id *id, const struct xe_gt *gt)
{
	const uint32_t virtual_functions = gpu_sysfs_number(list->gpu, "sriov_numvfs");
	char name[PMU_NAME_BYTES], active[PMU_TEXT_BYTES], total[PMU_TEXT_BYTES];
	char gt_suffix[16] = "", function_suffix[16] = "", function_term[24] = "";
	uint32_t function;
	int err = 0;

	if (gt->tile_id)
		snprintf(gt_suffix, sizeof(gt_suffix), "-gt%u", gt->gt_id);
	for (function = 0; function <= virtual_functions && !err; function++) {
		const struct counter_template busy = busy_template(function, virtual_functions);

		if (function) {
			snprintf(function_suffix, sizeof(function_suffix), "-vf%u", function);
			snprintf(function_term, sizeof(function_term), ",function=%u", function);
		}
		snprintf(name, sizeof(name), "%s%u-busy%s%s", engine_classes[id->engine_class],
			 id->engine_instance, gt_suffix, function_suffix);
		snprintf(active, sizeof(active), ACTIVE_EVENT ENGINE_TERMS, id->gt_id,
			 id->engine_class, id->engine_instance, function_term);
		snprintf(total, sizeof(total), TOTAL_EVENT ENGINE_TERMS, id->gt_id,
			 id->engine_class, id->engine_instance, function_term);
		err = counter_list_add_pair(list, name, &busy, pmu, active, total);
	}
	return err;
}

static int add_engines(struct counter_list *list, const struct pmu *pmu,
		       const struct xe_engine_list *engines, const struct xe_gt *gt)
{
	uint32_t i;
	int err = 0;

	/* Older firmware of the GuC (the GPU's scheduler) does not report engine activity. */
	if (!pmu_has_event(pmu, ACTIVE_EVENT))
		return 0;
	for (i = 0; i < engines->num_engines && !err; i++) {
		const struct xe_engine_id *id = &engines->engines[i].instance;

		if (id->gt_id == gt->gt_id && id->engine_class < ARRAY_SIZE(engine_classes))
			err = add_engine(list, pmu, id, gt);
	}
	return err;
}

static int add_gt_counter(struct counter_list *list, const struct pmu *pmu,
			  const struct counter_template *template, const struct xe_gt *gt,
			  bool only_gt)
{
	char name[PMU_NAME_BYTES], terms[PMU_TEXT_BYTES];
	struct counter_spec *spec;

	if (!pmu_has_event(pmu, template->pattern))
		return 0;
	snprintf(name, sizeof(name), only_gt ? "%s" : "%s-gt%u", template->pattern + strlen("gt-"),
		 gt->gt_id);
	snprintf(terms, sizeof(terms), "%s,gt=%u", template->pattern, gt->gt_id);
	spec = counter_list_add(list, name, template);
	if (!spec)
		return gputap_fail_memory();
	spec->kind = template->conversion == GPUTAP_CONVERT_MEAN ? COUNTER_SAMPLE : COUNTER_EVENT;
	return counter_spec_encode(spec, pmu, terms);
}

static int add_gts(struct counter_list *list, const struct pmu *pmu, const struct xe_gt_list *gts,
		   const struct xe_engine_list *engines)
{
	uint32_t i, j;
	int err = 0;

	for (i = 0; i < gts->num_gt && !err; i++)
		err = add_engines(list, pmu, engines, &gts->gt_list[i]);
	for (i = 0; i < gts->num_gt; i++)
		for (j = 0; j < ARRAY_SIZE(gt_templates) && !err; j++)
			err = add_gt_counter(list, pmu, &gt_templates[j], &gts->gt_list[i],
					     gts->num_gt == 1);
	return err;
}

static int list_counters(struct counter_list *list)
{
	struct xe_answer gts = {}, engines = {};
	const struct gpu *gpu = list->gpu;
	char name[PMU_NAME_BYTES];
	struct pmu pmu;
	int err;

	gpu_pmu_name(gpu, name);
	/* The PMU came with Linux 6.15, and its frequency events a release later. */
	if (!pmu_exists(name)) {
		gpu_fail_old_kernel(gpu, "PMU", "6.16");
		return -EOPNOTSUPP;
	}
	if (gpu->fd < 0)
		return gpu_fail_node(gpu);

	err = xe_query_gts(gpu, &gts);
	if (!err)
		err = xe_query_engines(gpu, &engines);
	if (err) {
		gpu_fail_call(gpu, err, "list the engines");
		goto out;
	}
	err = pmu_init(name, &pmu);
	if (!err)
		err = add_gts(list, &pmu, gts.data, engines.data);
out:
	free(gts.data);
	free(engines.data);
	return err;
}

static bool owns_pmu(const struct gpu *gpu, const char *pmu)
{
	char name[PMU_NAME_BYTES];

	gpu_pmu_name(gpu, name);
	return !strcmp(name, pmu);
}

/* The total of a frequency event depends on how often it was read, so only a mean makes sense. */
static void classify(struct counter_spec *spec)
{
	struct pmu_format id;
	struct pmu_event known;
	size_t i;

	if (pmu_read_format(&spec->pmu, "event", &id))
		return;
	for (i = 0; i < ARRAY_SIZE(gt_templates); i++) {
		if (gt_templates[i].conversion != GPUTAP_CONVERT_MEAN ||
		    pmu_encode(&spec->pmu, gt_templates[i].pattern, &known) ||
		    (known.config[id.field] ^ spec->events[0].config[id.field]) & id.mask)
			continue;
		spec->kind = COUNTER_SAMPLE;
		spec->unit = gt_templates[i].unit;
		spec->info.conversion = GPUTAP_CONVERT_MEAN;
	}
}

const struct counter_driver xe_counters = {
	.name = "xe",
	.list = list_counters,
	.owns_pmu = owns_pmu,
	.classify = classify,
};
