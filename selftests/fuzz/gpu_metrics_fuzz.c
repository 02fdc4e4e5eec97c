// SPDX-License-Identifier: MIT
/* amdgpu's gpu_metrics file. */
#include "decode/gpu-metrics.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct gpu_metrics metrics;

	forget_error();
	if (succeeded(gpu_metrics_parse(data, bytes, "file", &metrics)))
		require(metrics.links[XGMI_READ] <= GPU_METRICS_MAX_LINKS &&
			metrics.links[XGMI_WRITE] <= GPU_METRICS_MAX_LINKS);
	return 0;
}
