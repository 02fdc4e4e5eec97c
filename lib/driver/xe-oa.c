// SPDX-License-Identifier: MIT
/* The OA streams and metric sets of the xe driver. */
#include <string.h>
#include <sys/ioctl.h>

#include "base/util.h"
#include "driver/xe.h"

/*
 * xe's codes for report formats: bytes of type, counter select and counter size. The GPU decides
 * which of two formats 0x500 means.
 */
static const uint64_t formats[] = {
	[GPUTAP_OA_A32U40_A4U32_B8_C8] = 0x500,
	[GPUTAP_OA_A24U40_A14U32_B8_C8] = 0x500,
	[GPUTAP_OA_MPEC8U32_B8_C8] = 0x204,
	[GPUTAP_OA_PEC64U64] = 0x10105,
};

/* From this graphics version on, 0x500 means the second of its two formats. */
#define FIRST_A24U40_VERSION 1255

enum gputap_oa_format xe_oa_format(const struct gpu *gpu, uint64_t code)
{
	enum gputap_oa_format format;

	if (code == formats[GPUTAP_OA_A32U40_A4U32_B8_C8]) {
		if (!gpu->family->graphics_version)
			return 0;
		return gpu->family->graphics_version < FIRST_A24U40_VERSION ?
			       GPUTAP_OA_A32U40_A4U32_B8_C8 :
			       GPUTAP_OA_A24U40_A14U32_B8_C8;
	}
	for (format = 0; format < ARRAY_SIZE(formats); format++)
		if (formats[format] == code)
			return format;
	return 0;
}

int xe_add_config(const struct gpu *gpu, const struct oa_config *config)
{
	struct xe_oa_config request = {
		.n_regs = oa_config_register_count(config),
		.regs_ptr = (uintptr_t)config->registers,
	};

	memcpy(request.uuid, config->uuid, sizeof(request.uuid));
	return xe_observe(gpu, XE_OBSERVE_OA, XE_OBSERVE_ADD_CONFIG, &request);
}

int xe_remove_config(const struct gpu *gpu, uint64_t id)
{
	return xe_observe(gpu, XE_OBSERVE_OA, XE_OBSERVE_REMOVE_CONFIG, &id);
}

int xe_switch_config(int stream, uint64_t id)
{
	struct xe_property property = { .property = XE_OA_METRIC_SET, .value = id };

	return gpu_ioctl(stream, XE_IOCTL_STREAM_CONFIG, &property) < 0 ? -errno : 0;
}

int xe_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
		      struct clock_sample *sample)
{
	struct xe_engine_cycles cycles = {
		.eci = { unit->engine_class, unit->engine_instance, unit->engine_gt, 0 },
		.clockid = CLOCK_MONOTONIC,
	};
	struct xe_query query = {
		.query = XE_QUERY_ENGINE_CYCLES,
		.size = sizeof(cycles),
		.data = (uintptr_t)&cycles,
	};

	if (gpu_ioctl(gpu->fd, XE_IOCTL_QUERY, &query))
		return -errno;
	*sample = (struct clock_sample){ cycles.engine_cycles, cycles.cpu_timestamp,
					 cycles.cpu_delta };
	return 0;
}

static int open_for_queries(const struct gpu *gpu, const struct sampler *sampler, uint64_t config)
{
	const struct oa_query *query = sampler->query;
	struct xe_property properties[] = {
		{ .property = XE_OA_UNIT_ID, .value = sampler->handle },
		{ .property = XE_OA_SAMPLE, .value = query->fills_buffer },
		{ .property = XE_OA_METRIC_SET, .value = config },
		{ .property = XE_OA_FORMAT, .value = formats[sampler->layout] },
		{ .property = XE_OA_DISABLED, .value = 1 },
		{ .property = XE_OA_EXEC_QUEUE, .value = query->queue },
		{ .property = XE_OA_ENGINE_INSTANCE, .value = query->engine_instance },
	};

	return xe_open_stream(gpu, sampler, properties,
			      ARRAY_SIZE(properties) - (query->trigger ? 2 : 0));
}

static int open_periodic(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
			 uint32_t wait_records)
{
	struct xe_property properties[] = {
		{ .property = XE_OA_UNIT_ID, .value = sampler->handle },
		{ .property = XE_OA_SAMPLE, .value = 1 },
		{ .property = XE_OA_METRIC_SET, .value = config },
		{ .property = XE_OA_FORMAT, .value = formats[sampler->layout] },
		{ .property = XE_OA_EXPONENT, .value = oa_exponent(sampler) },
		{ .property = XE_OA_DISABLED, .value = 1 },
		/*
		 * This property comes last, so that it can be left out for older kernels. Ask for
		 * at most half of the buffer, since a full one has already overflowed.
		 */
		{ .property = XE_OA_WAIT_REPORTS,
		  .value = MIN(wait_records, sampler->buffer_bytes / sampler->record_bytes / 2) },
	};

	return xe_open_stream(gpu, sampler, properties,
			      ARRAY_SIZE(properties) - !sampler->oa->takes_wait_count);
}

static int open_stream(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
		       uint32_t wait_records)
{
	return sampler->query ? open_for_queries(gpu, sampler, config) :
				open_periodic(gpu, sampler, config, wait_records);
}

/* After an overflow the buffer mixes old and new reports, and only a restart clears it. */
static int handle_eio(int stream, struct sampler_loss *loss)
{
	struct xe_oa_status status = {};
	int err;

	if (ioctl(stream, XE_IOCTL_STREAM_STATUS, &status))
		return -errno;
	if (status.oa_status & XE_OA_REPORT_LOST)
		loss->overflows++;
	if (!(status.oa_status & XE_OA_BUFFER_OVERFLOW))
		return 0;

	loss->overflows++;
	loss->lost_buffers++;
	err = stream_enable(stream, false);
	if (err)
		return err;
	return stream_enable(stream, true);
}

const struct stream_ops xe_oa_stream = {
	.file = "anon_inode:[xe_oa]",
	.open = open_stream,
	.handle_eio = handle_eio,
};
