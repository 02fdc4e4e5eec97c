/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs of xe's ABI, because kernels older than the driver lack xe_drm.h. */
#ifndef GPUTAP_XE_ABI_H
#define GPUTAP_XE_ABI_H

#include <linux/bits.h>
#include <linux/ioctl.h>
#include <linux/types.h>

#define XE_IOCTL_OBSERVATION _IOW('d', 0x4b, u64[4])

#define XE_OA_IOCTL_CONFIG _IO('i', 0x2)
#define XE_OA_IOCTL_STATUS _IO('i', 0x3)
#define XE_OA_IOCTL_INFO _IO('i', 0x4)

#define XE_OA_REPORT_LOST BIT(0)
#define XE_OA_BUFFER_OVERFLOW BIT(1)

/* What STATUS and INFO fill in. @value has the bits above, or the size of the buffer. */
struct xe_oa_answer {
	u64 extensions;
	u64 value;
	u64 reserved[3];
};

#endif /* GPUTAP_XE_ABI_H */
