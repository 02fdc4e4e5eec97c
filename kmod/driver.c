// SPDX-License-Identifier: GPL-2.0
/* Recognises a GPU driver's files without linking to it, or to the DRM core. */
#include <linux/device.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/security.h>

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>

#include "compat.h"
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

/* Set or clear O_NONBLOCK, and return whether it was set. */
bool gputap_driver_swap_nonblock(struct file *stream, bool nonblock)
{
	bool was_set;

	spin_lock(&stream->f_lock);
	was_set = stream->f_flags & O_NONBLOCK;
	stream->f_flags = (stream->f_flags & ~O_NONBLOCK) | (nonblock ? O_NONBLOCK : 0);
	spin_unlock(&stream->f_lock);
	return was_set;
}

/*
 * Returns -ENODATA for an OA stream that was opened for queries, which the drivers allow with no
 * check of rights. Only read() tells it apart, and only while the stream is enabled: some drivers
 * refuse to read any disabled stream, and xe reads out of bounds in one that was never enabled. An
 * OA stream is left disabled.
 */
int gputap_driver_check_samples(const struct gputap_driver *driver, struct file *stream)
{
	bool was_nonblock;
	loff_t pos = 0;
	int ret;

	if (!driver->no_samples_error)
		return 0;
	ret = gputap_driver_ioctl(stream, GPUTAP_DRIVER_ENABLE, NULL);
	if (ret)
		return ret;

	was_nonblock = gputap_driver_swap_nonblock(stream, true);
	if (stream->f_op->read(stream, NULL, 0, &pos) == driver->no_samples_error)
		ret = -ENODATA;
	gputap_driver_swap_nonblock(stream, was_nonblock);
	gputap_driver_ioctl(stream, GPUTAP_DRIVER_DISABLE, NULL);
	return ret;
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

/* Whether @driver's module owns @file. A built-in driver's files have no owner. */
static bool driver_owns(const struct gputap_driver *driver, const struct file *file)
{
	return file->f_op->owner && !strcmp(file->f_op->owner->name, driver->module);
}

/* Identify @stream by its file name and its owning module. Returns NULL for any other file. */
const struct gputap_driver *gputap_driver_find(struct file *stream)
{
	const struct file_operations *ops = stream->f_op;
	size_t i;

	if (file_inode(stream)->i_sb->s_magic != ANON_INODE_FS_MAGIC || !ops->read ||
	    !ops->unlocked_ioctl)
		return NULL;

	/* An anonymous file cannot be renamed, so its name can be read without a lock. */
	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(stream->f_path.dentry->d_name.name, drivers[i]->file_name) &&
		    driver_owns(drivers[i], stream))
			return drivers[i];
	return NULL;
}

/* The kind of stream file that the ioctl @request on @drm opens for @unit, or NULL. */
const struct gputap_driver *gputap_driver_for_open(struct file *drm, u32 request, u32 unit)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i]->open_request == request && drivers[i]->unit == unit &&
		    driver_owns(drivers[i], drm))
			return drivers[i];
	return NULL;
}

/* The device that @file was opened on, or NULL unless it is a DRM file. */
static struct drm_device *drm_device_of(struct file *file)
{
	struct inode *inode = file_inode(file);
	struct drm_file *client = file->private_data;

	return S_ISCHR(inode->i_mode) && imajor(inode) == DRM_MAJOR ? client->minor->dev : NULL;
}

/*
 * Return the PCI GPU that @drm was opened on, or NULL unless @drm is a DRM file of @driver. The
 * result is valid while @drm is open. If the driver has several GPUs, ATTACH cannot check that its
 * stream file samples this one.
 */
struct drm_device *gputap_driver_device(const struct gputap_driver *driver, struct file *drm)
{
	struct drm_device *device = driver_owns(driver, drm) ? drm_device_of(drm) : NULL;

	return device && dev_is_pci(device->dev) ? device : NULL;
}

/* The GPU that @drm_fd was opened on, or NULL. It has no reference, so only compare it. */
const struct device *gputap_driver_gpu(int drm_fd)
{
	struct file *file = fget(drm_fd);
	const struct device *gpu;
	struct drm_device *drm;

	if (!file)
		return NULL;
	drm = drm_device_of(file);
	gpu = drm ? drm->dev : NULL;
	fput(file);
	return gpu;
}

/*
 * Make the ioctl that opens a stream, as the caller would and with the caller's rights, and take
 * the new file out of the caller's descriptors. An error of the ioctl is also put in @driver_error.
 */
struct file *gputap_driver_open(const struct gputap_driver *driver, struct file *drm, u64 argument,
				int *driver_error)
{
	const struct gputap_driver *opened;
	struct file *stream;
	long ret;

	ret = security_file_ioctl(drm, driver->open_request, argument);
	if (!ret)
		ret = drm->f_op->unlocked_ioctl(drm, driver->open_request, argument);
	if (ret < 0) {
		*driver_error = ret;
		return ERR_PTR(ret);
	}

	/* The argument can also ask for another unit, or for an operation that opens nothing. */
	stream = fget(ret);
	if (!stream)
		return ERR_PTR(-EMEDIUMTYPE);
	opened = gputap_driver_find(stream);
	if (opened)
		close_fd(ret);
	if (opened == driver)
		return stream;
	__fput_sync(stream);
	return ERR_PTR(-EMEDIUMTYPE);
}
