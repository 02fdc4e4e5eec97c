// SPDX-License-Identifier: MIT
/* Builds the list of a GPU's counters, with the help of its driver's file. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/counters.h"

static const struct counter_driver *const drivers[] = { &xe_counters, &i915_counters,
							&amdgpu_counters };

static const struct counter_driver *find_driver(const struct gpu *gpu)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(gpu->driver, drivers[i]->name))
			return drivers[i];
	return NULL;
}

void counter_spec_fix_pointers(struct counter_spec *spec)
{
	spec->info.size = sizeof(spec->info);
	spec->info.name = spec->name;
	spec->info.description = spec->description;
	spec->info.event = spec->perf_syntax;
	spec->info.unit = spec->unit ?: spec->events[0].unit;
}

struct counter_spec *counter_list_add(struct counter_list *list, const char *name,
				      const struct counter_template *template)
{
	struct counter_spec spec = {
		.info = {
			.group = template->group,
			.device = list->gpu->address,
			.flags = template->flags,
			.conversion = template->conversion,
			.scale = template->scale,
		},
		.unit = template->unit,
	};

	snprintf(spec.name, sizeof(spec.name), "%s", name);
	snprintf(spec.description, sizeof(spec.description), "%s", template->description);
	if (vector_push(&list->specs, &spec))
		return NULL;
	return vector_at(&list->specs, vector_count(&list->specs) - 1);
}

int counter_spec_encode(struct counter_spec *spec, const struct pmu *pmu, const char *terms)
{
	int err = pmu_encode(pmu, terms, &spec->events[0]);

	spec->pmu = *pmu;
	snprintf(spec->perf_syntax, sizeof(spec->perf_syntax), "%s/%s/", pmu->name, terms);
	if (!spec->unit)
		spec->info.scale = spec->events[0].scale;
	return err;
}

const struct counter_template busy_ticks_template = {
	.description = BUSY_DESCRIPTION,
	.group = GPUTAP_COUNTERS_ENGINE,
	.unit = "%",
	.scale = 100,
	.conversion = GPUTAP_CONVERT_RATIO,
	.flags = GPUTAP_COUNTER_DEFAULT,
};

int counter_list_add_pair(struct counter_list *list, const char *name,
			  const struct counter_template *template, const struct pmu *pmu,
			  const char *dividend, const char *divisor)
{
	struct counter_spec *spec = counter_list_add(list, name, template);
	size_t length;
	int err;

	if (!spec)
		return gputap_fail_memory();
	spec->kind = COUNTER_PAIR;
	err = counter_spec_encode(spec, pmu, dividend);
	if (err)
		return err;
	length = strlen(spec->perf_syntax);
	snprintf(spec->perf_syntax + length, sizeof(spec->perf_syntax) - length, ",%s/%s/",
		 pmu->name, divisor);
	return pmu_encode(pmu, divisor, &spec->events[1]);
}

struct walk {
	struct counter_list *list;
	enum counter_kind kind;
	const struct counter_template *templates;
};

static int add_event(const struct pmu *pmu, const char *name, void *context)
{
	const struct walk *walk = context;
	const struct counter_template *template = walk->templates;
	struct counter_spec *spec;

	while (fnmatch(template->pattern, name, 0))
		template ++;
	spec = counter_list_add(walk->list, name, template);
	if (!spec)
		return gputap_fail_memory();
	spec->kind = walk->kind;
	return counter_spec_encode(spec, pmu, name);
}

int counter_list_add_pmu(struct counter_list *list, const char *name, enum counter_kind kind,
			 const struct counter_template *templates)
{
	struct walk walk = { list, kind, templates };
	struct pmu pmu;
	int err;

	err = pmu_init(name, &pmu);
	if (err)
		return err;
	return pmu_walk_events(&pmu, add_event, &walk);
}

void gpu_pmu_name(const struct gpu *gpu, char name[PMU_NAME_BYTES])
{
	char *colon;

	snprintf(name, PMU_NAME_BYTES, "%.16s_%s", gpu->driver, gpu->address.text);
	while ((colon = strchr(name, ':')))
		*colon = '_';
}

/* xe extrapolates the total of an engine until the firmware tells it that the engine has stopped. */
bool counter_spec_can_fall_back(const struct counter_spec *spec)
{
	return !strncmp(spec->pmu.name, "xe_", strlen("xe_"));
}

int gpu_list_counters(const struct gpu *gpu, struct counter_list *list)
{
	const struct counter_driver *driver = find_driver(gpu);
	struct counter_spec *spec;
	int err;

	*list = (struct counter_list){ .gpu = gpu };
	if (gpu_is_virtual_function(gpu))
		return gpu_fail_virtual_function(gpu);
	if (!gpu->driver[0])
		return gpu_fail_no_driver(gpu);
	if (!driver)
		return gputap_fail(-EOPNOTSUPP, "%s: gputap knows no counters of the %s driver",
				   gpu->address.text, gpu->driver);

	err = driver->list(list);
	if (!err && !vector_count(&list->specs))
		err = gputap_fail(-EOPNOTSUPP, "%s: the %s driver offers no counter for this GPU",
				  gpu->address.text, gpu->driver);
	if (err) {
		vector_free(&list->specs);
		*list = (struct counter_list){};
		return err;
	}
	vector_for_each(spec, &list->specs)
		counter_spec_fix_pointers(spec);
	return 0;
}

/*
 * If the counter's PMU belongs to a GPU, record that GPU and let its driver classify the counter.
 */
static int find_owning_gpu(struct counter_spec *spec)
{
	const struct gpu *gpu;
	struct vector gpus;
	int err;

	err = gpu_discover(&gpus);
	if (err)
		return err;
	vector_for_each(gpu, &gpus) {
		const struct counter_driver *driver = find_driver(gpu);

		if (!driver || !driver->owns_pmu(gpu, spec->pmu.name))
			continue;
		spec->info.device = gpu->address;
		if (driver->classify)
			driver->classify(spec);
	}
	vector_free(&gpus);
	return 0;
}

int counter_spec_parse(const char *name, const char *terms, struct counter_spec *spec)
{
	struct pmu pmu;
	int err;

	*spec = (struct counter_spec){ .info = { .group = "",
						 .conversion = GPUTAP_CONVERT_TOTAL } };
	err = pmu_init(name, &pmu);
	if (err)
		return err;
	err = counter_spec_encode(spec, &pmu, terms);
	if (err)
		return err;
	return find_owning_gpu(spec);
}
