/* SPDX-License-Identifier: GPL-2.0 */
/* The stream files of GPU drivers, and how they differ. */
#ifndef GPUTAP_DRIVER_H
#define GPUTAP_DRIVER_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct drm_device;
struct file;

/* xe and i915 agree on these two. */
#define GPUTAP_DRIVER_ENABLE _IO('i', 0x0)
#define GPUTAP_DRIVER_DISABLE _IO('i', 0x1)

#define GPUTAP_STALL_RECORD_BYTES 64

/**
 * struct gputap_driver - one kind of stream file
 * @module: the driver that owns it
 * @file_name: the name of its anonymous inode
 * @feature: its GPUTAP_FEATURE_* bit
 * @unit: GPUTAP_DESC_UNIT_*
 * @record_bytes: the size of its records
 * @eio_is_overflow: read() fails once with EIO when the hardware has dropped records
 * @count_overflows: if the records themselves tell of loss, count the events in one read's worth
 */
struct gputap_driver {
	const char *module;
	const char *file_name;
	u32 feature;
	u32 unit;
	u32 record_bytes;
	bool eio_is_overflow;
	u32 (*count_overflows)(const void *data, size_t bytes);
};

extern const struct gputap_driver gputap_xe_stall;
extern const struct gputap_driver gputap_i915_stall;

u32 gputap_driver_features(void);
const struct gputap_driver *gputap_driver_find(struct file *stream);
struct drm_device *gputap_driver_device(struct file *stream, struct file *drm);

#endif /* GPUTAP_DRIVER_H */
