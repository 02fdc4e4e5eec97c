/* SPDX-License-Identifier: GPL-2.0 */
/* The stream files of GPU drivers, and how they differ. */
#ifndef GPUTAP_DRIVER_H
#define GPUTAP_DRIVER_H

#include <linux/gputap.h>
#include <linux/ioctl.h>
#include <linux/types.h>

struct drm_device;
struct file;

/* xe and i915 agree on these two. */
#define GPUTAP_DRIVER_ENABLE _IO('i', 0x0)
#define GPUTAP_DRIVER_DISABLE _IO('i', 0x1)

#define GPUTAP_STALL_RECORD_BYTES 64
#define GPUTAP_OA_RECORD_STEP 64
#define GPUTAP_OA_MAX_RECORD_BYTES 1024

/**
 * struct gputap_drain - one pass over a driver's stream
 * @file: the stream
 * @data: where the records go, as the kernel sees it
 * @user: the same place, as the driver must be given it
 * @record_bytes: the size of a record
 * @overflows: the times that the hardware dropped records
 * @lost_buffers: those of them that lost a whole OA buffer
 */
struct gputap_drain {
	struct file *file;
	void *data;
	void __user *user;
	u32 record_bytes;
	u32 overflows;
	u32 lost_buffers;
};

/**
 * struct gputap_driver - one kind of stream file
 * @module: the driver that owns it
 * @file_name: the name of its anonymous inode
 * @feature: its GPUTAP_FEATURE_* bit
 * @unit: GPUTAP_DESC_UNIT_*
 * @recover: optional; read() gave EIO: note the loss that this tells of, and return 0 to read on
 * @unwrap: optional; note the loss that the data tells of, leave bare records, return their bytes
 */
struct gputap_driver {
	const char *module;
	const char *file_name;
	u32 feature;
	u32 unit;
	int (*recover)(struct gputap_drain *drain);
	ssize_t (*unwrap)(struct gputap_drain *drain, size_t bytes);
};

extern const struct gputap_driver gputap_xe_stall, gputap_xe_oa;
extern const struct gputap_driver gputap_i915_stall, gputap_i915_oa;

int gputap_driver_ioctl(struct file *stream, unsigned int command, void __user *arg);
bool gputap_driver_fits(const struct gputap_driver *driver, const struct gputap_stream_desc *desc);
u32 gputap_driver_features(void);
const struct gputap_driver *gputap_driver_find(struct file *stream);
struct drm_device *gputap_driver_device(struct file *stream, struct file *drm);

#endif /* GPUTAP_DRIVER_H */
