// SPDX-License-Identifier: GPL-2.0
/* The EU stall stream: DRM_IOCTL_I915_PERF_OPEN with the PRELIM flag, and the file that it gives. */
#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include <drm/drm_drv.h>
#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define FLAG_EU_STALL BIT(16)
#define KNOWN_FLAGS                                                                         \
	(I915_PERF_FLAG_FD_CLOEXEC | I915_PERF_FLAG_FD_NONBLOCK | I915_PERF_FLAG_DISABLED | \
	 FLAG_EU_STALL)
#define PERIOD_UNIT_CYCLES 251

enum property {
	PROPERTY_BUFFER = 1001,
	PROPERTY_RATE,
	PROPERTY_POLL_PERIOD,
	PROPERTY_ENGINE_CLASS,
	PROPERTY_ENGINE_INSTANCE,
	PROPERTY_WAIT_COUNT,
	PROPERTY_END
};

struct settings {
	u32 xecore_bytes;
	u32 multiplier;
	u64 poll_ns;
	u16 class, instance;
	u32 wait_records;
};

/* Under its tile's lock. */
struct stream {
	struct drm_device *drm;
	struct tile *tile;
	struct settings settings;
	struct unit unit;
	struct hrtimer timer;
	struct work_struct look;
	wait_queue_head_t readers;
	bool pollin;
};

static void stream_look(struct work_struct *work)
{
	struct stream *stream = container_of(work, struct stream, look);
	struct xecore *xecores = stream->unit.xecores, *xecore;
	u64 bytes = 0;

	guard(mutex)(&stream->tile->lock);
	if (!stream->unit.enabled)
		return;
	unit_advance(stream->tile);
	for (xecore = xecores; xecore < xecores + STANDIN_XECORES; xecore++) {
		xecore->seen = xecore->written;
		xecore->overflow_seen |= xecore->overflow;
		bytes += xecore->seen - xecore->read;
	}
	if (bytes && bytes / RECORD_BYTES >= stream->settings.wait_records) {
		WRITE_ONCE(stream->pollin, true);
		wake_up(&stream->readers);
	}
}

static enum hrtimer_restart stream_tick(struct hrtimer *timer)
{
	struct stream *stream = container_of(timer, struct stream, timer);

	schedule_work(&stream->look);
	hrtimer_forward_now(timer, ns_to_ktime(stream->settings.poll_ns));
	return HRTIMER_RESTART;
}

/* Unlike xe's, it keeps the records that were left unread. */
static void stream_enable(struct stream *stream)
{
	struct tile *tile = stream->tile;

	if (stream->unit.enabled)
		return;
	WRITE_ONCE(stream->unit.enabled, true);
	stream->unit.last_ns = ktime_get_ns();
	if (tile->unit == &stream->unit) {
		tile->next_seq = 0;
		tile->dropped = 0;
	}
	hrtimer_start(&stream->timer, ns_to_ktime(stream->settings.poll_ns), HRTIMER_MODE_REL);
}

/* An overflow that the timer has not seen yet is forgotten. */
static void stream_disable(struct stream *stream)
{
	int i;

	unit_advance(stream->tile);
	WRITE_ONCE(stream->unit.enabled, false);
	hrtimer_cancel(&stream->timer);
	for (i = 0; i < STANDIN_XECORES; i++)
		stream->unit.xecores[i].overflow = false;
}

/* Marks the records that begin in the next @bytes, and in the one that a short read has split. */
static void mark_records(struct unit *unit, u16 index, size_t bytes)
{
	const struct xecore *xecore = &unit->xecores[index];
	u16 marks[] = { index, xecore->overflow_seen ? STANDIN_FLAG_OVERFLOW : 0 };
	u64 at;

	for (at = round_down(xecore->read, RECORD_BYTES); at < xecore->read + bytes;
	     at += RECORD_BYTES)
		memcpy(xecore->buffer + (at & (unit->xecore_bytes - 1)) +
			       STANDIN_RECORD_CORE_OFFSET,
		       marks, sizeof(marks));
}

static ssize_t read_xecore(struct unit *unit, u16 index, char __user *to, size_t room)
{
	struct xecore *xecore = &unit->xecores[index];
	size_t offset = xecore->read & (unit->xecore_bytes - 1);
	size_t bytes = min_t(u64, room, xecore->seen - xecore->read);
	size_t first = min(bytes, unit->xecore_bytes - offset);

	if (!bytes)
		return 0;
	mark_records(unit, index, bytes);
	if (copy_to_user(to, xecore->buffer + offset, first) ||
	    copy_to_user(to + first, xecore->buffer, bytes - first))
		return -EFAULT;
	xecore->read += bytes;
	if (xecore->overflow_seen) {
		xecore->overflow_seen = false;
		xecore->overflow = false;
	}
	return bytes;
}

static ssize_t read_xecores(struct stream *stream, char __user *to, size_t room)
{
	ssize_t done = 0, ret = 0;
	u16 i;

	guard(mutex)(&stream->tile->lock);
	WRITE_ONCE(stream->pollin, false);
	if (!room)
		return -EINVAL;
	unit_advance(stream->tile);
	for (i = 0; i < STANDIN_XECORES; i++) {
		ret = read_xecore(&stream->unit, i, to + done, room - done);
		if (ret < 0)
			break;
		done += ret;
	}
	return done ?: ret ?: -EAGAIN;
}

static ssize_t stream_read(struct file *file, char __user *to, size_t room, loff_t *position)
{
	struct stream *stream = file->private_data;
	ssize_t ret = standin_fault(stream->tile, STANDIN_READ);

	if (ret)
		return ret;
	if (!READ_ONCE(stream->unit.enabled))
		return -EIO;
	if ((file->f_flags & O_NONBLOCK) && !READ_ONCE(stream->tile->blocking))
		return read_xecores(stream, to, room);
	do {
		if (wait_event_interruptible(stream->readers, READ_ONCE(stream->pollin)))
			return -EINTR;
		ret = read_xecores(stream, to, room);
	} while (ret == -EAGAIN);
	return ret;
}

static __poll_t stream_poll(struct file *file, poll_table *wait)
{
	struct stream *stream = file->private_data;

	/* The real driver takes a mutex here too, which a caller that may not sleep must know. */
	guard(mutex)(&stream->tile->lock);
	poll_wait(file, &stream->readers, wait);
	return stream->pollin ? EPOLLIN : 0;
}

static long stream_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct stream *stream = file->private_data;
	bool enable = command == I915_PERF_IOCTL_ENABLE;
	int ret;

	if (!enable && command != I915_PERF_IOCTL_DISABLE)
		return -EINVAL;
	ret = standin_fault(stream->tile, enable ? STANDIN_ENABLE : STANDIN_DISABLE);
	if (ret)
		return ret;

	guard(mutex)(&stream->tile->lock);
	if (enable)
		stream_enable(stream);
	else
		stream_disable(stream);
	return 0;
}

static void stream_free(struct stream *stream)
{
	unit_free(&stream->unit);
	drm_dev_put(stream->drm);
	kfree(stream);
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct stream *stream = file->private_data;
	struct tile *tile = stream->tile;

	mutex_lock(&tile->lock);
	stream_disable(stream);
	if (tile->unit == &stream->unit)
		tile->unit = NULL;
	mutex_unlock(&tile->lock);
	cancel_work_sync(&stream->look);
	stream_free(stream);
	return 0;
}

static const struct file_operations stream_fops = {
	.owner = THIS_MODULE,
	.read = stream_read,
	.poll = stream_poll,
	.unlocked_ioctl = stream_ioctl,
	.compat_ioctl = stream_ioctl,
	.release = stream_release,
};

static bool set_property(struct settings *settings, u64 id, u64 value)
{
	switch (id) {
	case PROPERTY_BUFFER:
		settings->xecore_bytes = value;
		return value == SZ_128K || value == SZ_256K || value == SZ_512K;
	case PROPERTY_RATE:
		settings->multiplier = value;
		return value >= 1 && value <= 7;
	case PROPERTY_POLL_PERIOD:
		settings->poll_ns = value;
		return value >= 100 * NSEC_PER_USEC;
	case PROPERTY_ENGINE_CLASS:
		settings->class = value;
		return true;
	case PROPERTY_ENGINE_INSTANCE:
		settings->instance = value;
		return true;
	case PROPERTY_WAIT_COUNT:
		settings->wait_records = value;
		return value;
	default:
		/* The real driver passes over an id below its own, such as one of OA's. */
		return id && id < PROPERTY_END;
	}
}

static int read_settings(const struct drm_i915_perf_open_param *param, struct settings *settings)
{
	const u64 __user *pairs = u64_to_user_ptr(param->properties_ptr);
	u64 pair[2];
	size_t i;

	*settings = (struct settings){
		.xecore_bytes = SZ_128K,
		.multiplier = 4,
		.poll_ns = 10 * NSEC_PER_MSEC,
		.class = U16_MAX,
		.instance = U16_MAX,
		.wait_records = 1,
	};
	if (!param->num_properties || param->num_properties >= PROPERTY_END)
		return -EINVAL;
	for (i = 0; i < param->num_properties; i++) {
		if (copy_from_user(pair, pairs + 2 * i, sizeof(pair)))
			return -EFAULT;
		if (!set_property(settings, pair[0], pair[1]))
			return -EINVAL;
	}
	return 0;
}

static struct stream *stream_create(struct drm_device *drm, struct tile *tile,
				    const struct settings *settings)
{
	struct stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL);

	if (!stream || unit_init(&stream->unit, settings->xecore_bytes)) {
		kfree(stream);
		return NULL;
	}
	drm_dev_get(drm);
	stream->drm = drm;
	stream->tile = tile;
	stream->settings = *settings;
	hrtimer_setup(&stream->timer, stream_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&stream->look, stream_look);
	init_waitqueue_head(&stream->readers);
	return stream;
}

int standin_file_flags(u32 open_flags)
{
	return (open_flags & I915_PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0) |
	       (open_flags & I915_PERF_FLAG_FD_NONBLOCK ? O_NONBLOCK : 0);
}

static int open_on_tile(struct drm_device *drm, struct tile *tile, const struct settings *settings,
			u32 flags)
{
	struct stream *stream;
	int fd;

	guard(mutex)(&tile->lock);
	if (drm_dev_is_unplugged(drm))
		return -ENODEV;
	if (tile->unit)
		return -EBUSY;
	if (settings->wait_records > settings->xecore_bytes / RECORD_BYTES * STANDIN_XECORES)
		return -EINVAL;
	stream = stream_create(drm, tile, settings);
	if (!stream)
		return -ENOMEM;

	/* The lock keeps a thread that guesses the fd from closing it under us. */
	fd = anon_inode_getfd("[i915_eu_stall]", &stream_fops, stream, standin_file_flags(flags));
	if (fd < 0) {
		stream_free(stream);
		return fd;
	}
	tile->unit = &stream->unit;
	tile->period_cycles = settings->multiplier * PERIOD_UNIT_CYCLES;
	if (!(flags & I915_PERF_FLAG_DISABLED))
		stream_enable(stream);
	return fd;
}

int standin_open_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_i915_perf_open_param *param = data;
	struct tile *tile = &standin_tiles[0];
	struct settings settings;
	int ret;

	if (standin_vf)
		return -EOPNOTSUPP;
	if (!standin_prelim || (param->flags & ~KNOWN_FLAGS))
		return -EINVAL;
	if (!(param->flags & FLAG_EU_STALL))
		return standin_oa_open(drm, param);
	ret = read_settings(param, &settings);
	if (ret)
		return ret;
	if (settings.class != U16_MAX || settings.instance != U16_MAX)
		tile = standin_engine_tile(settings.class, settings.instance);
	if (!tile)
		return -EINVAL;
	if (!standin_has_unit)
		return -EPERM;
	if (READ_ONCE(standin_paranoid) && !perfmon_capable())
		return -EACCES;
	return standin_fault(tile, STANDIN_OPEN) ?:
						   open_on_tile(drm, tile, &settings, param->flags);
}
