// SPDX-License-Identifier: GPL-2.0
/* The stream files of the i915 driver. Only Intel's out-of-tree build has a stall stream. */
#include <linux/errno.h>
#include <linux/string.h>

#include "driver.h"
#include "protocol/i915_abi.h"

static_assert(sizeof(struct i915_stall_record) == GPUTAP_STALL_RECORD_BYTES);

/*
 * The driver flags every record that it reads from an XeCore whose buffer overflowed, so
 * consecutive flagged records of one core count as one overflow.
 */
static ssize_t i915_stall_extract_records(struct gputap_drain *drain, size_t bytes)
{
	const struct i915_stall_record *record, *end = drain->data + bytes;
	int flagged_core = -1;

	for (record = drain->data; record + 1 <= end; record++) {
		int core = record->flags & I915_STALL_OVERFLOW_DROP ? record->core : -1;

		if (core >= 0 && core != flagged_core)
			drain->overflows++;
		flagged_core = core;
	}
	return bytes;
}

const struct gputap_driver gputap_i915_stall = {
	.module = "i915",
	.file_name = "[i915_eu_stall]",
	.open_request = DRM_IOCTL_I915_PERF_OPEN,
	.feature = GPUTAP_FEATURE_I915_STALL,
	.unit = GPUTAP_DESC_UNIT_STALL,
	.extract_records = i915_stall_extract_records,
};

/*
 * i915 puts a header before each report, and reports a loss as a header with no payload. After an
 * overflow it restarts the unit itself.
 */
static ssize_t i915_oa_extract_records(struct gputap_drain *drain, size_t bytes)
{
	struct drm_i915_perf_record_header header;
	size_t in, out = 0;

	for (in = 0; in + sizeof(header) <= bytes; in += header.size) {
		memcpy(&header, drain->data + in, sizeof(header));
		if (header.size < sizeof(header) || header.size > bytes - in)
			return -EPROTO;

		switch (header.type) {
		case DRM_I915_PERF_RECORD_SAMPLE:
			if (header.size != sizeof(header) + drain->record_bytes)
				return -EPROTO;
			memmove(drain->data + out, drain->data + in + sizeof(header),
				drain->record_bytes);
			out += drain->record_bytes;
			break;
		case DRM_I915_PERF_RECORD_OA_BUFFER_LOST:
			/*
			 * The driver sends this before any report. A batch cannot describe a gap in
			 * its middle.
			 */
			if (out)
				return -EPROTO;
			drain->lost_buffers++;
			fallthrough;
		case DRM_I915_PERF_RECORD_OA_REPORT_LOST:
			drain->overflows++;
			break;
		}
	}
	return in == bytes ? out : -EPROTO;
}

const struct gputap_driver gputap_i915_oa = {
	.module = "i915",
	.file_name = "[i915_perf]",
	.open_request = DRM_IOCTL_I915_PERF_OPEN,
	.feature = GPUTAP_FEATURE_I915_OA,
	.unit = GPUTAP_DESC_UNIT_OA,
	.no_samples_error = -EIO,
	.extract_records = i915_oa_extract_records,
};
