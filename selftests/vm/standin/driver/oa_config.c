// SPDX-License-Identifier: GPL-2.0
/* Metric sets: the ioctls that load and remove them, and the card's folder "metrics". */
#include <linux/capability.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/uaccess.h>
#include <linux/uuid.h>
#include <linux/xarray.h>

#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define IDS XA_LIMIT(2, INT_MAX)

/* The registers are checked and then dropped, since the counters do not depend on them. */
struct config {
	char uuid[UUID_STRING_LEN + 1];
	u32 id;
	struct kobj_attribute file;
	struct attribute *files[2];
	struct attribute_group folder;
};

/* A list of these ends with zeros. */
struct register_range {
	u32 first, last;
};

static const struct register_range mux_registers[] = { { 0xd00, 0xd04 },   { 0xd0c, 0xd2c },
						       { 0x20cc, 0x20cc }, { 0x9840, 0x9840 },
						       { 0x9884, 0x9888 }, {} };

static const struct register_range boolean_registers[] = {
	{ 0x2b2c, 0x2b2c }, { 0xd900, 0xd97c }, { 0xdc00, 0xdc48 }, { 0xdd00, 0xdd48 }, {}
};

static const struct register_range flex_registers[] = {
	{ 0xe458, 0xe45c }, { 0xe558, 0xe55c }, { 0xe658, 0xe65c }, { 0xe758, 0xe758 }, {}
};

static DEFINE_MUTEX(configs_lock); /* guards the next two, and is taken after a tile's lock */
static DEFINE_XARRAY_ALLOC(configs);
static struct kobject *metrics; /* NULL while there is no OA */

static ssize_t id_show(struct kobject *kobj, struct kobj_attribute *file, char *buf)
{
	return sysfs_emit(buf, "%u\n", container_of(file, struct config, file)->id);
}

static bool is_allowed(u32 address, const struct register_range *range)
{
	for (; range->last; range++)
		if (address >= range->first && address <= range->last)
			return true;
	return false;
}

static int check_registers(u64 address, u32 count, const struct register_range *allowed)
{
	const u32 __user *pairs = u64_to_user_ptr(address);
	u32 pair[2];

	for (; count; count--, pairs += 2) {
		if (copy_from_user(pair, pairs, sizeof(pair)))
			return -EFAULT;
		if (!is_allowed(pair[0], allowed))
			return -EINVAL;
	}
	return 0;
}

static int check_config(const struct drm_i915_perf_oa_config *args)
{
	int ret;

	if (!(args->n_mux_regs || args->n_boolean_regs || args->n_flex_regs) ||
	    !uuid_is_valid(args->uuid))
		return -EINVAL;
	ret = check_registers(args->mux_regs_ptr, args->n_mux_regs, mux_registers);
	if (!ret)
		ret = check_registers(args->boolean_regs_ptr, args->n_boolean_regs,
				      boolean_registers);
	if (!ret)
		ret = check_registers(args->flex_regs_ptr, args->n_flex_regs, flex_registers);
	return ret;
}

static int check_rights(void)
{
	if (!standin_has_oa())
		return -EOPNOTSUPP;
	return READ_ONCE(standin_paranoid) && !perfmon_capable() ? -EACCES : 0;
}

/* Returns its id. */
static int insert_config(struct config *config)
{
	const struct config *other;
	unsigned long id;
	int ret;

	guard(mutex)(&configs_lock);
	if (!metrics)
		return -EINVAL;
	xa_for_each(&configs, id, other) {
		if (!strcmp(other->uuid, config->uuid))
			return -EADDRINUSE;
	}
	ret = xa_alloc(&configs, &config->id, config, IDS, GFP_KERNEL);
	if (ret)
		return ret;
	ret = sysfs_create_group(metrics, &config->folder);
	if (ret)
		xa_erase(&configs, config->id);
	return ret ?: (int)config->id;
}

int standin_add_config_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_i915_perf_oa_config *args = data;
	struct config *config;
	int ret = check_rights();

	if (!ret)
		ret = check_config(args);
	if (ret)
		return ret;
	config = kzalloc_obj(*config, GFP_KERNEL);
	if (!config)
		return -ENOMEM;

	memcpy(config->uuid, args->uuid, sizeof(args->uuid));
	config->file = (struct kobj_attribute)__ATTR_RO(id);
	sysfs_attr_init(&config->file.attr);
	config->files[0] = &config->file.attr;
	config->folder = (struct attribute_group){ .name = config->uuid, .attrs = config->files };
	ret = insert_config(config);
	if (ret < 0)
		kfree(config);
	return ret;
}

static void remove_config(struct config *config)
{
	sysfs_remove_group(metrics, &config->folder);
	xa_erase(&configs, config->id);
	kfree(config);
}

int standin_remove_config_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct config *config;
	int ret = check_rights();

	if (ret)
		return ret;
	guard(mutex)(&configs_lock);
	config = xa_load(&configs, *(u64 *)data);
	if (!config)
		return -ENOENT;
	remove_config(config);
	return 0;
}

bool standin_has_config(u64 id)
{
	guard(mutex)(&configs_lock);
	return xa_load(&configs, id);
}

int standin_configs_init(struct kobject *card)
{
	guard(mutex)(&configs_lock);
	metrics = kobject_create_and_add("metrics", card);
	return metrics ? 0 : -ENOMEM;
}

void standin_configs_exit(void)
{
	struct config *config;
	unsigned long id;

	guard(mutex)(&configs_lock);
	xa_for_each(&configs, id, config)
		remove_config(config);
	kobject_put(metrics);
	metrics = NULL;
}
