// SPDX-License-Identifier: MIT
/* The counters of a device. */
#include <string.h>

#include "base/near.h"
#include "base/util.h"
#include "counter/counter.h"
#include "metric/model.h"

/* List the device's counters on first use. The list never changes afterwards. */
static int load_counters(struct gputap_device *device)
{
	int err = 0;

	if (!device)
		return gputap_fail_null();
	pthread_mutex_lock(&device->lock);
	if (!vector_count(&device->counters.specs))
		err = gpu_list_counters(&device->gpu, &device->counters);
	pthread_mutex_unlock(&device->lock);
	return err;
}

static bool is_in_group(const struct counter_spec *spec, const char *group)
{
	return !group || !strcasecmp(spec->info.group, group);
}

int gputap_device_counters(struct gputap_device *device, const char *group, uint32_t *count,
			   const struct gputap_counter_info **counters)
{
	const struct counter_spec *spec;
	int wanted, filled = 0, err;
	uint32_t total = 0;

	err = load_counters(device);
	if (err)
		return err;
	vector_for_each(spec, &device->counters.specs)
		total += is_in_group(spec, group);
	if (!total)
		return gputap_fail(
			-EOPNOTSUPP,
			"%s: the %s driver offers no counters of the group '%.64s' for this GPU",
			device->info.address.text, device->info.driver, group);

	wanted = list_begin(count, counters, total);
	vector_for_each(spec, &device->counters.specs)
		if (filled < wanted && is_in_group(spec, group))
			counters[filled++] = &spec->info;
	return MIN(wanted, 0);
}

/* Where a GPU has several GTs, a name with no "-gtN" means the first, which is a main one. */
static bool is_called(const struct counter_spec *spec, const char *name)
{
	const size_t length = strlen(name);

	return !strncasecmp(spec->name, name, length) &&
	       (!spec->name[length] || !strcmp(spec->name + length, "-gt0"));
}

int gputap_device_find_counter(struct gputap_device *device, const char *name,
			       const struct gputap_counter_info **counter)
{
	struct near_names near = { .wanted = name };
	const struct counter_spec *spec;
	int err;

	if (!name || !counter)
		return gputap_fail_null();
	err = load_counters(device);
	if (err)
		return err;
	vector_for_each(spec, &device->counters.specs) {
		*counter = &spec->info;
		if (is_called(spec, name))
			return 0;
		near_offer(&near, (*counter)->name);
	}
	*counter = NULL;
	return gputap_fail(-ENOENT, "%s: there is no counter '%.*s'%s", device->info.address.text,
			   NEAR_NAME_BYTES, name, near_advice(&near, "; 'gputap list' shows them"));
}

int gputap_device_check_counters(struct gputap_device *device)
{
	const struct counter_spec *first;
	struct gputap_counter *counter;
	int err = load_counters(device);

	if (err)
		return err;
	first = vector_items(&device->counters.specs);
	err = gputap_counter_create(device, first->name, &counter);
	if (err)
		return err;
	/* The kernel checks permission on open. An open alone disturbs no running counter. */
	err = counter->ops->open(counter);
	gputap_counter_destroy(counter);
	return err;
}

int gputap_device_free_counters(struct gputap_device *device, uint32_t *count)
{
	if (!device || !count)
		return gputap_fail_null();
	return amdgpu_free_counters(&device->info.address, count);
}
