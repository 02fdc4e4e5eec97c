// SPDX-License-Identifier: MIT
/* The parts of a request for a stream that mean the same under every driver. */
#include <errno.h>

#include "request.h"

#define MAX_OA_EXPONENT 31

int request_set_oa(const struct gpu *gpu, struct stream_request *request,
		   const struct oa_unit *unit, uint64_t config_id, int exponent)
{
	struct sampler *sampler = &request->sampler;

	if (exponent > MAX_OA_EXPONENT || !gpu_config_uuid(gpu, config_id, request->config.uuid) ||
	    !parse_uuid(request->config.uuid, request->metric_set))
		return -EINVAL;

	*sampler = oa_sampler(&request->oa_caps, unit, &request->config);
	sampler->period_cycles = exponent < 0 ? 0 : 2ULL << exponent;
	if (request->unshareable)
		return 0;

	/*
	 * Intel's Metrics Library serves queries with a stream whose period is some seconds. It maps
	 * the driver's buffer and changes the metric set, and a shared stream allows neither.
	 */
	if (!sampler->period_cycles || sampler->period_cycles > sampler->clock_hz)
		request->unshareable =
			"reports that come less often than once a second, as queries do";
	else if (!request->config.format ||
		 (unit->kind == OA_UNIT_MAIN) ==
			 (request->config.format == GPUTAP_OA_MPEC8U32_B8_C8))
		request->unshareable = "a report format that gputap does not know";
	return 0;
}

int request_set_stalls(struct stream_request *request, const struct stall_caps *caps,
		       const struct stall_tile *tile, uint64_t multiplier)
{
	if (!multiplier || multiplier > STALL_PERIOD_STEPS || !request->wait_records ||
	    request->wait_records > tile->buffer_bytes / GPUTAP_STALL_RECORD_BYTES)
		return -EINVAL;

	request->sampler = stall_sampler(caps, tile);
	request->sampler.period_cycles = multiplier * STALL_PERIOD_STEP;
	return 0;
}
