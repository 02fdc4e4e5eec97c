// SPDX-License-Identifier: GPL-2.0
/* Answers a client as i915's stream files do. The sign of a loss is in the data. */
#include <linux/errno.h>
#include <linux/uaccess.h>

#include "i915_abi.h"
#include "protocol.h"

/* The driver's own flags are still in the records. An overrun is flagged in the same way. */
static int i915_stall_put_records(const struct gputap_protocol_state *state, char __user *to,
				  const void *records, size_t count)
{
	struct i915_stall_record __user *first_copy = (void __user *)to;
	const struct i915_stall_record *first = records;

	if (copy_to_user(to, records, count * sizeof(*first)))
		return -EFAULT;
	if (!state->overrun)
		return 0;
	return put_user(first->flags | I915_STALL_OVERFLOW_DROP, &first_copy->flags);
}

const struct gputap_protocol gputap_i915_stall_protocol = {
	.feature = GPUTAP_FEATURE_I915_STALL,
	.disabled_error = -EIO,
	.no_room_error = -EINVAL,
	.signal_error = -EINTR,
	.put_records = i915_stall_put_records,
};

static int i915_oa_put_records(const struct gputap_protocol_state *state, char __user *to,
			       const void *records, size_t count)
{
	const struct drm_i915_perf_record_header header = {
		.type = DRM_I915_PERF_RECORD_SAMPLE,
		.size = sizeof(header) + state->record_bytes,
	};

	for (; count; count--, to += header.size, records += state->record_bytes)
		if (copy_to_user(to, &header, sizeof(header)) ||
		    copy_to_user(to + sizeof(header), records, state->record_bytes))
			return -EFAULT;
	return 0;
}

static ssize_t i915_oa_put_loss(struct gputap_protocol_state *state, char __user *to, u32 flags)
{
	const struct drm_i915_perf_record_header header = {
		.type = flags & GPUTAP_BATCH_BUFFER_LOST ? DRM_I915_PERF_RECORD_OA_BUFFER_LOST :
							   DRM_I915_PERF_RECORD_OA_REPORT_LOST,
		.size = sizeof(header),
	};

	return copy_to_user(to, &header, sizeof(header)) ? -EFAULT : (ssize_t)sizeof(header);
}

/* The offset is for mmap(), which a client cannot use. */
static int i915_oa_put_buffer_info(const struct gputap_protocol_state *state, void __user *arg)
{
	struct i915_oa_buffer_info info;

	if (copy_from_user(&info, arg, sizeof(info)))
		return -EFAULT;
	if (info.type || info.flags || info.reserved)
		return -EINVAL;
	info.size = state->buffer_bytes;
	info.offset = PAGE_SIZE;
	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

static int i915_oa_ioctl(const struct gputap_protocol_state *state, unsigned int command,
			 void __user *arg)
{
	/* Mainline lacks this ioctl, and its clients give no size. */
	if (command == I915_OA_IOCTL_BUFFER_INFO && state->buffer_bytes)
		return i915_oa_put_buffer_info(state, arg);
	/* Another metric set would change what every other reader gets. */
	return command == I915_PERF_IOCTL_CONFIG ? -EOPNOTSUPP : -EINVAL;
}

const struct gputap_protocol gputap_i915_oa_protocol = {
	.feature = GPUTAP_FEATURE_I915_OA,
	.header_bytes = sizeof(struct drm_i915_perf_record_header),
	.disabled_error = -EIO,
	.no_room_error = -ENOSPC,
	.signal_error = -ERESTARTSYS,
	.ends_in_silence = true,
	.put_records = i915_oa_put_records,
	.put_loss = i915_oa_put_loss,
	.ioctl = i915_oa_ioctl,
};
