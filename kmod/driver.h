/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of stream file that the module can drain. A stream file is what a GPU driver returns
 * for an EU (execution unit) stall sampler or an OA (observation architecture) counter unit.
 */
#ifndef GPUTAP_DRIVER_H
#define GPUTAP_DRIVER_H

#include <linux/gputap.h>
#include <linux/ioctl.h>
#include <linux/types.h>

struct device;
struct drm_device;
struct file;

/* The ioctls that start and stop sampling. xe and i915 use the same numbers. */
#define GPUTAP_DRIVER_ENABLE _IO('i', 0x0)
#define GPUTAP_DRIVER_DISABLE _IO('i', 0x1)

#define GPUTAP_STALL_RECORD_BYTES 64
#define GPUTAP_OA_RECORD_STEP 64
#define GPUTAP_OA_MAX_RECORD_BYTES 1024

/**
 * struct gputap_drain - the state of one drain, which empties the driver's buffer into the ring
 * @file: the driver's stream file
 * @data: where the records go, as a kernel address
 * @user: the same memory as a user address, which the driver's read() needs
 * @record_bytes: the size of a record
 * @overflows: out: how many times the hardware dropped records
 * @lost_buffers: out: how many of @overflows lost a whole OA buffer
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
 * @open_request: the DRM ioctl that opens it
 * @feature: its GPUTAP_FEATURE_* bit
 * @unit: GPUTAP_DESC_UNIT_*
 * @no_samples_error: what read() fails with if the stream was opened for queries only; 0 if every
 *                    stream of this kind gives samples
 * @replays_twice: after a reset, a second read() can give the same stall records again
 * @handle_eio: optional; called when read() fails with -EIO. Counts the loss that the error
 *              reports, and returns 0 if reading can continue.
 * @extract_records: optional; called with the bytes that read() returned. Counts the loss that they
 *                   report, strips any headers in place, and returns the bytes that remain.
 */
struct gputap_driver {
	const char *module;
	const char *file_name;
	u32 open_request;
	u32 feature;
	u32 unit;
	int no_samples_error;
	bool replays_twice;
	int (*handle_eio)(struct gputap_drain *drain);
	ssize_t (*extract_records)(struct gputap_drain *drain, size_t bytes);
};

extern const struct gputap_driver gputap_xe_stall, gputap_xe_oa;
extern const struct gputap_driver gputap_i915_stall, gputap_i915_oa;

int gputap_driver_ioctl(struct file *stream, unsigned int command, void __user *arg);
bool gputap_driver_swap_nonblock(struct file *stream, bool nonblock);
int gputap_driver_check_samples(const struct gputap_driver *driver, struct file *stream);
bool gputap_driver_accepts(const struct gputap_driver *driver,
			   const struct gputap_stream_desc *desc);
u32 gputap_driver_features(void);
const struct gputap_driver *gputap_driver_find(struct file *stream);
const struct gputap_driver *gputap_driver_for_open(struct file *drm, u32 request, u32 unit);
struct drm_device *gputap_driver_device(const struct gputap_driver *driver, struct file *drm);
const struct device *gputap_driver_gpu(int drm_fd);
struct file *gputap_driver_open(const struct gputap_driver *driver, struct file *drm, u64 argument,
				int *driver_error);

#endif /* GPUTAP_DRIVER_H */
