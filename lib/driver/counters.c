// SPDX-License-Identifier: MIT
/* Lists of counters, whatever the driver. */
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

void counter_spec_settle(struct counter_spec *spec)
{
	spec->info.size = sizeof(spec->info);
	spec->info.name = spec->name;
	spec->info.description = spec->description;
	spec->info.event = spec->spelling;
	spec->info.unit = spec->unit ?: spec->events[0].unit;
}

struct counter_spec *counter_list_add(struct counter_list *list, const char *name,
				      const struct counter_style *style)
{
	struct counter_spec *spec = reallocarray(list->specs, list->count + 1, sizeof(*spec));

	if (!spec)
		return NULL;
	list->specs = spec;
	spec += list->count++;
	*spec = (struct counter_spec){
		.info = {
			.group = style->group,
			.device = list->gpu->address,
			.flags = style->flags,
			.conversion = style->conversion,
			.scale = style->scale,
		},
		.unit = style->unit,
	};
	snprintf(spec->name, sizeof(spec->name), "%s", name);
	snprintf(spec->description, sizeof(spec->description), "%s", style->description);
	return spec;
}

int counter_spec_encode(struct counter_spec *spec, const struct pmu *pmu, const char *terms)
{
	int err = pmu_encode(pmu, terms, &spec->events[0]);

	spec->pmu = *pmu;
	snprintf(spec->spelling, sizeof(spec->spelling), "%s/%s/", pmu->name, terms);
	if (!spec->unit)
		spec->info.scale = spec->events[0].scale;
	return err;
}

struct listing {
	struct counter_list *list;
	enum counter_kind kind;
	const struct counter_style *styles;
};

static int add_event(const struct pmu *pmu, const char *name, void *context)
{
	const struct listing *listing = context;
	const struct counter_style *style = listing->styles;
	struct counter_spec *spec;

	while (fnmatch(style->pattern, name, 0))
		style++;
	spec = counter_list_add(listing->list, name, style);
	if (!spec)
		return gputap_fail_memory();
	spec->kind = listing->kind;
	return counter_spec_encode(spec, pmu, name);
}

int counter_list_add_pmu(struct counter_list *list, const char *name, enum counter_kind kind,
			 const struct counter_style *styles)
{
	struct listing listing = { list, kind, styles };
	struct pmu pmu;

	return pmu_init(name, &pmu) ?: pmu_walk_events(&pmu, add_event, &listing);
}

void gpu_pmu_name(const struct gpu *gpu, char name[PMU_NAME_BYTES])
{
	char *colon;

	snprintf(name, PMU_NAME_BYTES, "%.16s_%s", gpu->driver, gpu->address.text);
	while ((colon = strchr(name, ':')))
		*colon = '_';
}

int gpu_list_counters(const struct gpu *gpu, struct counter_list *list)
{
	const struct counter_driver *driver = find_driver(gpu);
	uint32_t i;
	int err;

	*list = (struct counter_list){ .gpu = gpu };
	if (gpu_sysfs_exists(gpu, "physfn"))
		return gpu_fail_virtual_function(gpu);
	if (!gpu->driver[0])
		return gpu_fail_no_driver(gpu);
	if (!driver)
		return gputap_fail(-EOPNOTSUPP, "%s: gputap knows no counters of the %s driver",
				   gpu->address.text, gpu->driver);

	err = driver->list(list);
	if (!err && !list->count)
		err = gputap_fail(-EOPNOTSUPP, "%s: the %s driver offers no counter for this GPU",
				  gpu->address.text, gpu->driver);
	if (err) {
		free(list->specs);
		*list = (struct counter_list){};
		return err;
	}
	for (i = 0; i < list->count; i++)
		counter_spec_settle(&list->specs[i]);
	return 0;
}

/* Tie the counter to the GPU whose PMU it is of, if there is one. */
static int find_owner(struct counter_spec *spec)
{
	struct gpu *gpus;
	int count = gpu_discover(&gpus), i;

	if (count < 0)
		return count;
	for (i = 0; i < count; i++) {
		const struct counter_driver *driver = find_driver(&gpus[i]);

		if (!driver || !driver->owns(&gpus[i], spec->pmu.name))
			continue;
		spec->info.device = gpus[i].address;
		if (driver->classify)
			driver->classify(spec);
	}
	free(gpus);
	return 0;
}

int counter_spec_spell(const char *name, const char *terms, struct counter_spec *spec)
{
	struct pmu pmu;

	*spec = (struct counter_spec){ .info = { .group = "",
						 .conversion = GPUTAP_CONVERT_TOTAL } };
	return pmu_init(name, &pmu) ?: counter_spec_encode(spec, &pmu, terms) ?: find_owner(spec);
}
