// SPDX-License-Identifier: GPL-2.0
/* The stream files of the xe driver. It reports lost records by failing one read with EIO. */
#include <linux/errno.h>

#include "driver.h"
#include "protocol/xe_abi.h"

static int xe_stall_handle_eio(struct gputap_drain *drain)
{
	drain->overflows++;
	return 0;
}

const struct gputap_driver gputap_xe_stall = {
	.module = "xe",
	.file_name = "[xe_eu_stall]",
	.open_request = XE_IOCTL_OBSERVATION,
	.feature = GPUTAP_FEATURE_XE_STALL,
	.unit = GPUTAP_DESC_UNIT_STALL,
	.replays_twice = true,
	.handle_eio = xe_stall_handle_eio,
};

/*
 * The status ioctl needs a user address for its answer. The place of the next records serves, since
 * no reader uses those bytes yet.
 */
static int xe_oa_handle_eio(struct gputap_drain *drain)
{
	const struct xe_oa_answer *status = drain->data;
	int ret;

	ret = gputap_driver_ioctl(drain->file, XE_OA_IOCTL_STATUS, drain->user);
	if (ret)
		return ret;
	if (status->value & XE_OA_REPORT_LOST)
		drain->overflows++;
	if (!(status->value & XE_OA_BUFFER_OVERFLOW))
		return 0;

	/* The buffer now mixes old and new reports, and only a restart of the unit clears it. */
	drain->overflows++;
	drain->lost_buffers++;
	ret = gputap_driver_ioctl(drain->file, GPUTAP_DRIVER_DISABLE, NULL);
	if (ret)
		return ret;
	return gputap_driver_ioctl(drain->file, GPUTAP_DRIVER_ENABLE, NULL);
}

const struct gputap_driver gputap_xe_oa = {
	.module = "xe",
	.file_name = "[xe_oa]",
	.open_request = XE_IOCTL_OBSERVATION,
	.feature = GPUTAP_FEATURE_XE_OA,
	.unit = GPUTAP_DESC_UNIT_OA,
	.no_samples_error = -EINVAL,
	.handle_eio = xe_oa_handle_eio,
};
