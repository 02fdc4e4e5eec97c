// SPDX-License-Identifier: MIT
/*
 * Passes the workload's calls through the shim. OpenCL's loader does that for other programs, but
 * only if it has layers, which ocl-icd lacks before 2.3, as in RHEL 9 and Ubuntu 22.04. The checks
 * are of the GPU and not of the loader, so the workload does what a loader would.
 */
#include <dlfcn.h>

#include "workload.h"

void add_shim_as_layer(cl_platform_id platform)
{
	cl_int (*init_layer)(cl_uint count, const cl_icd_dispatch *target, cl_uint *layer_count,
			     const cl_icd_dispatch **layer) = dlsym(RTLD_DEFAULT, "clInitLayer");
	/* Each object of a runtime begins with a pointer to the runtime's functions. */
	const cl_icd_dispatch *runtime = *(const cl_icd_dispatch **)platform, *layer;
	cl_uint count;

	if (!init_layer)
		return;
	check(init_layer(sizeof(*runtime) / sizeof(void *), runtime, &count, &layer),
	      "clInitLayer");
#define TAKE_FROM_LAYER(name) cl.name = layer->name ?: cl.name
	OPENCL_FUNCTIONS(TAKE_FROM_LAYER);
}
