// SPDX-License-Identifier: GPL-2.0
/* Answers a client as xe's stream files do. The sign of a loss is one read() that fails with EIO. */
#include <linux/errno.h>
#include <linux/uaccess.h>

#include "protocol.h"
#include "xe_abi.h"

static ssize_t xe_put_loss(struct gputap_protocol_state *state, char __user *to, u32 flags)
{
	state->status = flags & GPUTAP_BATCH_BUFFER_LOST ? XE_OA_BUFFER_OVERFLOW :
							   XE_OA_REPORT_LOST;
	return -EIO;
}

const struct gputap_protocol gputap_xe_stall_protocol = {
	.feature = GPUTAP_FEATURE_XE_STALL,
	.disabled_error = -EINVAL,
	.no_room_error = -EINVAL,
	.signal_error = -EINTR,
	.put_loss = xe_put_loss,
};

static int xe_oa_ioctl(const struct gputap_protocol_state *state, unsigned int command,
		       void __user *arg)
{
	struct xe_oa_answer answer = {};

	switch (command) {
	case XE_OA_IOCTL_STATUS:
		answer.value = state->status;
		break;
	case XE_OA_IOCTL_INFO:
		answer.value = state->buffer_bytes;
		break;
	case XE_OA_IOCTL_CONFIG:
		/* Another metric set would change what every other reader gets. */
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
	return copy_to_user(arg, &answer, sizeof(answer)) ? -EFAULT : 0;
}

const struct gputap_protocol gputap_xe_oa_protocol = {
	.feature = GPUTAP_FEATURE_XE_OA,
	.no_room_error = -ENOSPC,
	.signal_error = -ERESTARTSYS,
	.ends_in_silence = true,
	.put_loss = xe_put_loss,
	.ioctl = xe_oa_ioctl,
};
