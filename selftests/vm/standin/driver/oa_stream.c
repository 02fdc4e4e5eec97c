// SPDX-License-Identifier: GPL-2.0
/* The OA stream: DRM_IOCTL_I915_PERF_OPEN without the stall flag, and the file that it gives. */
#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/drm_drv.h>
#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define FORMAT_A24U40 12
#define PRELIM_FORMAT_A24U40 129
#define MAX_EXPONENT 31
#define MAX_PROPERTIES 12

enum prelim_property {
	PRELIM_BUFFER_BYTES = 0x10001,
	PRELIM_ENGINE_CLASS,
	PRELIM_ENGINE_INSTANCE,
	PRELIM_WAIT_REPORTS,
};

struct buffer_info {
	u32 type, flags;
	u64 size, offset, reserved;
};

#define PRELIM_IOCTL_BUFFER_INFO _IOWR('i', 0x80, struct buffer_info)

struct oa_settings {
	bool one_context, sample, has_format;
	u64 config;
	u64 period; /* in ticks; 0 for no timer */
	u64 poll_ns;
	u64 buffer_bytes;
	u8 class, instance;
	u32 wait_reports;
};

/* Report N is that of the tick N * period. All is under the tile's lock, but what the timer sets. */
struct oa_stream {
	struct drm_device *drm;
	struct tile *tile;
	struct oa_settings settings;
	bool enabled;
	u64 next; /* the first report that was not read */
	u64 seen; /* the first that the timer has not seen */
	bool pollin;
	struct hrtimer timer;
	wait_queue_head_t readers;
};

static u64 next_due(const struct oa_stream *stream)
{
	const u64 period = stream->settings.period;

	return period ? standin_oa_ticks(stream->tile, ktime_get_ns()) / period + 1 : 0;
}

static enum hrtimer_restart oa_tick(struct hrtimer *timer)
{
	struct oa_stream *stream = container_of(timer, struct oa_stream, timer);
	const u64 seen = next_due(stream);

	if (drm_dev_is_unplugged(stream->drm))
		return HRTIMER_NORESTART;
	WRITE_ONCE(stream->seen, seen);
	if (seen - READ_ONCE(stream->next) >= stream->settings.wait_reports) {
		WRITE_ONCE(stream->pollin, true);
		wake_up(&stream->readers);
	}
	hrtimer_forward_now(timer, ns_to_ktime(stream->settings.poll_ns));
	return HRTIMER_RESTART;
}

/* Starting empties the buffer. */
static void oa_enable(struct oa_stream *stream, bool enable)
{
	if (stream->enabled == enable)
		return;
	WRITE_ONCE(stream->enabled, enable);
	if (!enable) {
		hrtimer_cancel(&stream->timer);
		return;
	}
	stream->next = next_due(stream);
	stream->seen = stream->next;
	stream->pollin = false;
	hrtimer_start(&stream->timer, ns_to_ktime(stream->settings.poll_ns), HRTIMER_MODE_REL);
}

/* The driver tells of the loss, and restarts the unit. */
static ssize_t put_overflow(struct oa_stream *stream, char __user *to, size_t room)
{
	const struct drm_i915_perf_record_header header = {
		.type = DRM_I915_PERF_RECORD_OA_BUFFER_LOST,
		.size = sizeof(header),
	};

	if (room < sizeof(header))
		return -ENOSPC;
	if (copy_to_user(to, &header, sizeof(header)))
		return -EFAULT;
	stream->tile->oa_overflow = 0;
	oa_enable(stream, false);
	oa_enable(stream, true);
	return sizeof(header);
}

static ssize_t put_reports(struct oa_stream *stream, char __user *to, size_t room)
{
	struct {
		struct drm_i915_perf_record_header header;
		u32 report[OA_REPORT_BYTES / 4];
	} record = { .header = { .type = DRM_I915_PERF_RECORD_SAMPLE, .size = sizeof(record) } };
	ssize_t done = 0;
	u64 seen;

	guard(mutex)(&stream->tile->lock);
	if (!stream->enabled)
		return -EIO;
	seen = READ_ONCE(stream->seen);
	if (stream->tile->oa_overflow ||
	    seen - stream->next > stream->settings.buffer_bytes / OA_REPORT_BYTES)
		return put_overflow(stream, to, room);

	for (; stream->next < seen; done += sizeof(record)) {
		/* Poll stays ready, since reports are left. */
		if (room - done < sizeof(record))
			return done ?: -ENOSPC;
		standin_oa_report(stream->tile, stream->next * stream->settings.period,
				  record.report);
		if (copy_to_user(to + done, &record, sizeof(record)))
			return done ?: -EFAULT;
		WRITE_ONCE(stream->next, stream->next + 1);
	}
	WRITE_ONCE(stream->pollin, false);
	return done ?: -EAGAIN;
}

static ssize_t oa_read(struct file *file, char __user *to, size_t room, loff_t *position)
{
	struct oa_stream *stream = file->private_data;
	ssize_t ret;

	if (file->f_flags & O_NONBLOCK)
		return put_reports(stream, to, room);
	if (!READ_ONCE(stream->enabled) || !stream->settings.period)
		return -EIO;
	do {
		ret = wait_event_interruptible(stream->readers, READ_ONCE(stream->pollin));
		if (!ret)
			ret = put_reports(stream, to, room);
	} while (ret == -EAGAIN);
	return ret;
}

static __poll_t oa_poll(struct file *file, poll_table *wait)
{
	struct oa_stream *stream = file->private_data;

	guard(mutex)(&stream->tile->lock);
	poll_wait(file, &stream->readers, wait);
	return READ_ONCE(stream->pollin) ? EPOLLIN : 0;
}

static int put_buffer_info(const struct oa_stream *stream, struct buffer_info __user *to)
{
	struct buffer_info info;

	if (READ_ONCE(standin_paranoid) && !perfmon_capable())
		return -EACCES;
	if (copy_from_user(&info, to, sizeof(info)))
		return -EFAULT;
	if (info.type || info.flags || info.reserved)
		return -EINVAL;
	info.size = stream->settings.buffer_bytes;
	info.offset = PAGE_SIZE;
	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

static long oa_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct oa_stream *stream = file->private_data;
	u64 config = argument;

	guard(mutex)(&stream->tile->lock);
	switch (command) {
	case I915_PERF_IOCTL_ENABLE:
	case I915_PERF_IOCTL_DISABLE:
		oa_enable(stream, command == I915_PERF_IOCTL_ENABLE);
		return 0;
	case I915_PERF_IOCTL_CONFIG:
		if (!standin_has_config(config))
			return -EINVAL;
		swap(config, stream->settings.config);
		return config;
	case PRELIM_IOCTL_BUFFER_INFO:
		return put_buffer_info(stream, (void __user *)argument);
	default:
		return -EINVAL;
	}
}

static int oa_release(struct inode *inode, struct file *file)
{
	struct oa_stream *stream = file->private_data;
	struct tile *tile = stream->tile;

	mutex_lock(&tile->lock);
	oa_enable(stream, false);
	if (tile->oa == stream)
		tile->oa = NULL;
	mutex_unlock(&tile->lock);
	drm_dev_put(stream->drm);
	kfree(stream);
	return 0;
}

static const struct file_operations oa_fops = {
	.owner = THIS_MODULE,
	.read = oa_read,
	.poll = oa_poll,
	.unlocked_ioctl = oa_ioctl,
	.compat_ioctl = oa_ioctl,
	.release = oa_release,
};

static int set_exponent(struct oa_settings *settings, u64 exponent)
{
	if (exponent > MAX_EXPONENT)
		return -EINVAL;
	settings->period = 2ULL << exponent;
	if (STANDIN_OA_HZ / settings->period > READ_ONCE(standin_max_rate) && !perfmon_capable())
		return -EACCES;
	return 0;
}

static int set_oa_property(struct oa_settings *settings, u64 id, u64 value)
{
	switch (id) {
	case DRM_I915_PERF_PROP_CTX_HANDLE:
		settings->one_context = true;
		return 0;
	case DRM_I915_PERF_PROP_SAMPLE_OA:
		settings->sample |= !!value;
		return 0;
	case DRM_I915_PERF_PROP_OA_METRICS_SET:
		settings->config = value;
		return value ? 0 : -EINVAL;
	case DRM_I915_PERF_PROP_OA_FORMAT:
		settings->has_format = value == FORMAT_A24U40 || value == PRELIM_FORMAT_A24U40;
		return settings->has_format ? 0 : -EINVAL;
	case DRM_I915_PERF_PROP_OA_EXPONENT:
		return set_exponent(settings, value);
	case DRM_I915_PERF_PROP_GLOBAL_SSEU:
		return -ENODEV;
	case DRM_I915_PERF_PROP_POLL_OA_PERIOD:
		settings->poll_ns = value;
		return value >= 100 * NSEC_PER_USEC ? 0 : -EINVAL;
	case PRELIM_BUFFER_BYTES:
		value = value ?: SZ_16M;
		settings->buffer_bytes = value;
		return is_power_of_2(value) && value >= SZ_128K && value <= SZ_128M ? 0 : -EINVAL;
	case PRELIM_ENGINE_CLASS:
		settings->class = value;
		return 0;
	case PRELIM_ENGINE_INSTANCE:
		settings->instance = value;
		return 0;
	case PRELIM_WAIT_REPORTS:
		settings->wait_reports = value;
		return value ? 0 : -EINVAL;
	default:
		/* This includes mainline's properties for the engine, 9 and 10. */
		return -EINVAL;
	}
}

static int read_oa_settings(const struct drm_i915_perf_open_param *param,
			    struct oa_settings *settings)
{
	const u64 __user *from = u64_to_user_ptr(param->properties_ptr);
	u64 id, value;
	int ret = 0;
	u32 left;

	*settings = (struct oa_settings){
		.poll_ns = 5 * NSEC_PER_MSEC,
		.buffer_bytes = SZ_16M,
		.class = I915_ENGINE_CLASS_COMPUTE,
		.wait_reports = 1,
	};
	if (param->num_properties > MAX_PROPERTIES)
		return -EINVAL;
	for (left = param->num_properties; left && !ret; left--, from += 2) {
		if (get_user(id, from) || get_user(value, from + 1))
			return -EFAULT;
		ret = set_oa_property(settings, id, value);
	}
	if (ret)
		return ret;
	if (!settings->has_format || (settings->period && !settings->sample) ||
	    settings->wait_reports > settings->buffer_bytes / OA_REPORT_BYTES)
		return -EINVAL;
	return 0;
}

static int oa_open_on_tile(struct drm_device *drm, struct tile *tile,
			   const struct oa_settings *settings, u32 flags)
{
	struct oa_stream *stream;
	int fd;

	guard(mutex)(&tile->lock);
	if (tile->oa && tile->oa->drm == drm)
		return -EBUSY;
	if (!standin_has_config(settings->config))
		return -EINVAL;
	stream = kzalloc_obj(*stream, GFP_KERNEL);
	if (!stream)
		return -ENOMEM;
	*stream = (struct oa_stream){ .drm = drm, .tile = tile, .settings = *settings };
	hrtimer_setup(&stream->timer, oa_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	init_waitqueue_head(&stream->readers);

	fd = anon_inode_getfd("[i915_perf]", &oa_fops, stream, standin_file_flags(flags));
	if (fd < 0) {
		kfree(stream);
		return fd;
	}
	drm_dev_get(drm);
	tile->oa = stream;
	tile->oa_overflow = 0;
	oa_enable(stream, !(flags & I915_PERF_FLAG_DISABLED));
	return fd;
}

int standin_oa_open(struct drm_device *drm, const struct drm_i915_perf_open_param *param)
{
	struct oa_settings settings;
	struct tile *tile;
	int ret = read_oa_settings(param, &settings);

	if (ret)
		return ret;
	tile = standin_engine_tile(settings.class, settings.instance);
	if (!tile || settings.class != I915_ENGINE_CLASS_COMPUTE)
		return -EINVAL;
	/* Nothing here makes a context. */
	if (settings.one_context)
		return -ENOENT;
	if (READ_ONCE(standin_paranoid) && !perfmon_capable())
		return -EACCES;
	return settings.sample ? oa_open_on_tile(drm, tile, &settings, param->flags) : -EINVAL;
}

static int oa_period_get(void *data, u64 *ticks)
{
	struct tile *tile = data;

	guard(mutex)(&tile->lock);
	*ticks = tile->oa && tile->oa->enabled ? tile->oa->settings.period : 0;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(oa_period_fops, oa_period_get, NULL, "%llu\n");

void standin_oa_add_controls(struct tile *tile, struct dentry *folder)
{
	debugfs_create_file_unsafe("oa_period", 0400, folder, tile, &oa_period_fops);
	debugfs_create_u32("oa_overflow", 0600, folder, &tile->oa_overflow);
}
