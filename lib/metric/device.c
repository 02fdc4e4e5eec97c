// SPDX-License-Identifier: MIT
/* A device handle: its sources, its groups, and which of them are active. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "metric/model.h"

#define DEVICE_UNITS (DEVICE_SOURCES * OA_UNIT_KINDS)

int list_begin(uint32_t *count, const void *items, uint32_t total)
{
	if (!count || (*count && !items))
		return gputap_fail(-EINVAL, "a list needs a count, and room unless that is 0");

	if (!*count) {
		*count = total;
		return 0;
	}
	*count = MIN(*count, total);
	return (int)*count;
}

int gputap_device_list(uint32_t *count, struct gputap_address *addresses)
{
	const struct gpu *sorted;
	struct vector gpus;
	int wanted, err, i;

	err = gpu_discover(&gpus);
	if (err)
		return err;

	sorted = vector_items(&gpus);
	wanted = list_begin(count, addresses, vector_count(&gpus));
	for (i = 0; i < wanted; i++)
		addresses[i] = sorted[i].address;
	vector_free(&gpus);
	return MIN(wanted, 0);
}

static uint32_t count_tiles(const struct gputap_device *device)
{
	const struct oa_caps *oa = oa_source_caps(device->sources[DEVICE_OA]);
	uint32_t tiles = MAX(device->stall.caps.tile_count, 1), i;

	for (i = 0; i < oa->unit_count; i++)
		tiles = MAX(tiles, oa->units[i].tile + 1);
	return tiles;
}

int gputap_device_open(const char *name, struct gputap_device **device)
{
	return gputap_device_open_opts(name, NULL, device);
}

int gputap_device_open_opts(const char *name, const struct gputap_device_opts *opts,
			    struct gputap_device **device)
{
	struct gputap_device_opts copy;
	struct gputap_device *created;
	int err;

	if (!name || !device)
		return gputap_fail_null();
	err = gputap_copy_sized(&copy, sizeof(copy), opts, "gputap_device_opts");
	if (err)
		return err;

	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();
	err = gpu_init(name, &created->gpu);
	if (err) {
		free(created);
		return err;
	}

	pthread_mutex_init(&created->lock, NULL);
	stall_source_init(created);
	created->sources[DEVICE_STALL] = &created->stall.source;
	created->sources[DEVICE_OA] = oa_source_create(created, copy.metrics_dir);
	if (!created->sources[DEVICE_OA]) {
		gputap_device_close(created);
		return gputap_fail_memory();
	}
	created->info = (struct gputap_device_info){
		.size = sizeof(created->info),
		.address = created->gpu.address,
		.name = created->gpu.family->name,
		.driver = created->gpu.driver,
		.node = created->gpu.node,
		.pci_id = created->gpu.pci_id,
		.tiles = count_tiles(created),
	};
	*device = created;
	return 0;
}

void gputap_device_close(struct gputap_device *device)
{
	if (!device)
		return;

	if (device->sources[DEVICE_OA])
		oa_source_free(device->sources[DEVICE_OA]);
	vector_free(&device->counters.specs);
	gpu_fini(&device->gpu);
	pthread_mutex_destroy(&device->lock);
	free(device);
}

const struct gputap_device_info *gputap_device_info(const struct gputap_device *device)
{
	return &device->info;
}

int gputap_device_sources(struct gputap_device *device, uint32_t *count,
			  struct gputap_source **sources)
{
	int wanted, i;

	if (!device)
		return gputap_fail_null();

	wanted = list_begin(count, sources, DEVICE_SOURCES);
	for (i = 0; i < wanted; i++)
		sources[i] = device->sources[i];
	return MIN(wanted, 0);
}

int gputap_device_find_source(struct gputap_device *device, const char *name,
			      struct gputap_source **source)
{
	size_t i;

	if (!device || !name || !source)
		return gputap_fail_null();

	for (i = 0; i < DEVICE_SOURCES; i++) {
		const struct gputap_source_info *info = &device->sources[i]->info;

		if (strcmp(info->name, name) != 0)
			continue;
		if (info->status)
			return gputap_fail(info->status, "%s", info->problem);
		*source = device->sources[i];
		return 0;
	}
	return gputap_fail(-ENOENT, "there is no source '%s'; 'gputap list' shows them", name);
}

/* Returns group number @index, counting through all sources in turn, or NULL past the last. */
static struct gputap_group *group_at(struct gputap_device *device, uint32_t index)
{
	size_t i;

	for (i = 0; i < DEVICE_SOURCES; i++) {
		if (index < device->sources[i]->group_count)
			return device->sources[i]->groups[index];
		index -= device->sources[i]->group_count;
	}
	return NULL;
}

int gputap_device_groups(struct gputap_device *device, uint32_t *count,
			 struct gputap_group **groups)
{
	uint32_t total = 0;
	int wanted, i;

	if (!device)
		return gputap_fail_null();

	/* A source whose file cannot be read adds none, like one that is unavailable. */
	for (i = 0; i < DEVICE_SOURCES; i++)
		if (source_load(device->sources[i]) == -ENOMEM)
			return -ENOMEM;
	while (group_at(device, total))
		total++;
	wanted = list_begin(count, groups, total);
	for (i = 0; i < wanted; i++)
		groups[i] = group_at(device, i);
	return MIN(wanted, 0);
}

int gputap_device_find_group(struct gputap_device *device, const char *name, uint32_t sampling,
			     struct gputap_group **group)
{
	struct gputap_source *source;
	int err;

	if (!device || !name || !group)
		return gputap_fail_null();

	source = device->sources[strcmp(name, GPUTAP_STALL_GROUP) ? DEVICE_OA : DEVICE_STALL];
	err = gputap_source_find_group(source, name, sampling, group);
	if (err && source->info.status)
		return gputap_fail(-ENOENT, "no group '%.64s': %s", name, source->info.problem);
	return err;
}

static int check_owner(const struct gputap_device *device, const struct gputap_group *group)
{
	if (!group)
		return gputap_fail_null();
	if (group->source->device != device)
		return gputap_fail(-EINVAL, "the group %s does not come from this device handle",
				   group->info.name);
	return 0;
}

/* Returns unit number @index, counting through all sources in turn. */
static struct source_unit *unit_at(struct gputap_device *device, uint32_t index)
{
	return &device->sources[index / OA_UNIT_KINDS]->units[index % OA_UNIT_KINDS];
}

/* Pick from the list the one group of @unit, or none. */
static int pick_group(const struct source_unit *unit, uint32_t count,
		      struct gputap_group *const *groups, struct gputap_group **picked)
{
	uint32_t i;

	*picked = NULL;
	for (i = 0; i < count; i++) {
		if (group_unit(groups[i]) != unit)
			continue;
		if (*picked)
			return gputap_fail(-EINVAL,
					   "%s and %s are of one domain, so only one can be active",
					   (*picked)->info.name, groups[i]->info.name);
		if (group_check_closed(groups[i]))
			return -EAGAIN;
		*picked = groups[i];
	}
	if (unit->claimed && *picked != unit->active)
		return gputap_fail(-EBUSY,
				   "a streamer or a query uses the group %s; close it first",
				   unit->active ? unit->active->info.name : "that is loaded");
	return 0;
}

int gputap_device_activate(struct gputap_device *device, uint32_t count,
			   struct gputap_group *const *groups)
{
	struct gputap_group *picked[DEVICE_UNITS];
	int err = 0;
	uint32_t i;

	if (!device || (count && !groups))
		return gputap_fail_null();
	for (i = 0; i < count; i++)
		if (check_owner(device, groups[i]))
			return -EINVAL;

	pthread_mutex_lock(&device->lock);
	for (i = 0; i < DEVICE_UNITS && !err; i++)
		err = pick_group(unit_at(device, i), count, groups, &picked[i]);
	for (i = 0; i < DEVICE_UNITS && !err; i++)
		unit_at(device, i)->active = picked[i];
	pthread_mutex_unlock(&device->lock);
	return err;
}
