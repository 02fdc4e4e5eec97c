// SPDX-License-Identifier: GPL-2.0
/* The stream files of the xe driver. */
#include <linux/gputap.h>

#include "driver.h"

const struct gputap_driver gputap_xe_stall = {
	.module = "xe",
	.file_name = "[xe_eu_stall]",
	.feature = GPUTAP_FEATURE_XE_STALL,
	.unit = GPUTAP_DESC_UNIT_STALL,
	.record_bytes = GPUTAP_STALL_RECORD_BYTES,
	.eio_is_overflow = true,
};
