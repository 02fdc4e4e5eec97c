// SPDX-License-Identifier: GPL-2.0
/* Recognises a GPU driver's files without linking to it, or to the DRM core. */
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>

#include "driver.h"

static const struct gputap_driver *const drivers[] = {
	&gputap_xe_stall,
	&gputap_xe_oa,
	&gputap_i915_stall,
	&gputap_i915_oa,
};

int gputap_driver_ioctl(struct file *stream, unsigned int command, void __user *arg)
{
	return stream->f_op->unlocked_ioctl(stream, command, (unsigned long)arg);
}

/*
 * Whether the unit and record size in @desc are possible for this kind of stream file. The drivers
 * do not report an OA stream's format, so a wrong OA record size is found only later: a read that
 * is not a whole number of records ends the stream.
 */
bool gputap_driver_accepts(const struct gputap_driver *driver,
			   const struct gputap_stream_desc *desc)
{
	if (desc->unit != driver->unit)
		return false;
	if (desc->unit == GPUTAP_DESC_UNIT_STALL)
		return desc->record_bytes == GPUTAP_STALL_RECORD_BYTES;
	return desc->record_bytes && IS_ALIGNED(desc->record_bytes, GPUTAP_OA_RECORD_STEP) &&
	       desc->record_bytes <= GPUTAP_OA_MAX_RECORD_BYTES;
}

/* The GPUTAP_FEATURE_* bits of all supported kinds of stream file. */
u32 gputap_driver_features(void)
{
	u32 features = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		features |= drivers[i]->feature;
	return features;
}

/*
 * Identify @stream by its file name and its owning module. Returns NULL for any other file,
 * including that of a built-in driver, which has no owning module.
 */
const struct gputap_driver *gputap_driver_find(struct file *stream)
{
	const struct file_operations *ops = stream->f_op;
	size_t i;

	if (file_inode(stream)->i_sb->s_magic != ANON_INODE_FS_MAGIC || !ops->owner || !ops->read ||
	    !ops->unlocked_ioctl)
		return NULL;

	/* An anonymous file cannot be renamed, so its name can be read without a lock. */
	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(stream->f_path.dentry->d_name.name, drivers[i]->file_name) &&
		    !strcmp(ops->owner->name, drivers[i]->module))
			return drivers[i];
	return NULL;
}

/*
 * Return the PCI GPU that @drm was opened on, or NULL unless @drm is a DRM file of the driver that
 * owns @stream. The result is valid while @drm is open. If the driver has several GPUs, the module
 * cannot check that @stream samples this one.
 */
struct drm_device *gputap_driver_device(struct file *stream, struct file *drm)
{
	struct inode *inode = file_inode(drm);
	struct drm_file *client;

	if (!S_ISCHR(inode->i_mode) || imajor(inode) != DRM_MAJOR ||
	    drm->f_op->owner != stream->f_op->owner)
		return NULL;

	client = drm->private_data;
	return dev_is_pci(client->minor->dev->dev) ? client->minor->dev : NULL;
}
