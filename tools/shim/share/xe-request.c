// SPDX-License-Identifier: MIT
/* Reads the properties with which a program opens a stream of xe. */
#include "base/util.h"
#include "driver/xe.h"
#include "request.h"

/* The driver's limits on the length of a chain of properties. */
#define MAX_STALL_PROPERTIES 5
#define MAX_OA_PROPERTIES 16
#define DEFAULT_STALL_MULTIPLIER 4
#define NOT_GIVEN UINT64_MAX

/* Store each property of the chain at its index of @values, which holds the defaults. */
static int read_properties(uint64_t next, size_t max_properties, uint64_t *values, size_t count)
{
	do {
		const struct xe_property *property = (const void *)(uintptr_t)next;

		if (!property || !max_properties-- || property->name || !property->property)
			return -EINVAL;
		if (property->property >= count)
			return -ENOTSUP;
		values[property->property] = property->value;
		next = property->next_extension;
	} while (next);
	return 0;
}

static int read_stall_request(const struct gpu *gpu, uint64_t chain, struct stream_request *request)
{
	uint64_t values[] = {
		[XE_STALL_GT_ID] = NOT_GIVEN,
		[XE_STALL_SAMPLE_RATE] = (uint64_t)DEFAULT_STALL_MULTIPLIER * STALL_PERIOD_STEP,
		[XE_STALL_WAIT_REPORTS] = 1,
	};
	struct stall_caps caps = {};
	uint32_t i;
	int err;

	err = read_properties(chain, MAX_STALL_PROPERTIES, values, ARRAY_SIZE(values));
	if (err)
		return err;
	if (gpu_probe_stall(gpu, &caps))
		return -ENOTSUP;

	request->wait_records = values[XE_STALL_WAIT_REPORTS];
	for (i = 0; i < caps.tile_count; i++)
		if (caps.tiles[i].handle == values[XE_STALL_GT_ID])
			return request_set_stalls(request, &caps, &caps.tiles[i],
						  values[XE_STALL_SAMPLE_RATE] / STALL_PERIOD_STEP);
	return -EINVAL;
}

static int read_oa_request(const struct gpu *gpu, uint64_t chain, struct stream_request *request)
{
	uint64_t values[] = {
		[XE_OA_EXPONENT] = NOT_GIVEN,
		[XE_OA_BUFFER_BYTES] = OA_BUFFER_BYTES,
		[XE_OA_WAIT_REPORTS] = 1,
	};
	const struct oa_caps *caps = &request->oa_caps;
	uint32_t i;
	int err;

	err = read_properties(chain, MAX_OA_PROPERTIES, values, ARRAY_SIZE(values));
	if (err)
		return err;
	if (gpu_probe_oa(gpu, &request->oa_caps))
		return -ENOTSUP;

	request->config.format = xe_oa_format(gpu, values[XE_OA_FORMAT]);
	request->wait_records = MAX((uint32_t)values[XE_OA_WAIT_REPORTS], 1);
	request->buffer_bytes = values[XE_OA_BUFFER_BYTES];
	request->starts_enabled = !values[XE_OA_DISABLED];
	if (values[XE_OA_EXEC_QUEUE] || values[XE_OA_NO_PREEMPT] || !values[XE_OA_SAMPLE])
		request->unshareable = "the counters of one queue";
	else if (values[XE_OA_SYNC_COUNT])
		request->unshareable = "fences around the change of the metric set";

	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].handle == values[XE_OA_UNIT_ID])
			return request_set_oa(gpu, request, &caps->units[i],
					      values[XE_OA_METRIC_SET],
					      (int)values[XE_OA_EXPONENT]);
	return -ENOTSUP;
}

int xe_read_request(const struct gpu *gpu, const void *argument, struct stream_request *request)
{
	const struct xe_observation *observation = argument;

	if (observation->observation_type == XE_OBSERVE_EU_STALL)
		return read_stall_request(gpu, observation->param, request);
	return read_oa_request(gpu, observation->param, request);
}
