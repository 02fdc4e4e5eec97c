// SPDX-License-Identifier: MIT
/* What the shim adds to a launch, as an OpenCL layer over a runtime that does nothing. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

#define LAUNCHES 2000000
#define KERNELS 200

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		      const size_t *offset, const size_t *global, const size_t *local,
		      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
	(void)queue, (void)kernel, (void)dimensions, (void)offset, (void)global, (void)local;
	(void)wait_count, (void)waits, (void)event;
	return CL_SUCCESS;
}

static cl_int kernel_info(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
			  size_t *bytes)
{
	(void)kernel, (void)name, (void)room, (void)value, (void)bytes;
	return CL_SUCCESS;
}

static void launch_all(void *context)
{
	const cl_icd_dispatch *calls = context;
	static long kernels[KERNELS];
	size_t i;

	for (i = 0; i < LAUNCHES; i++)
		calls->clEnqueueNDRangeKernel(NULL, (cl_kernel)&kernels[i % KERNELS], 1, NULL, NULL,
					      NULL, 0, NULL, NULL);
}

int main(void)
{
	cl_icd_dispatch runtime = { .clEnqueueNDRangeKernel = enqueue,
				    .clGetKernelInfo = kernel_info };
	void *shim = dlopen("$ORIGIN/../lib/gputap/libgputap-shim.so", RTLD_NOW);
	typeof(clInitLayer) *start = shim ? dlsym(shim, "clInitLayer") : NULL;
	const cl_icd_dispatch *layer;
	cl_uint count;

	if (!start || start(sizeof(runtime) / sizeof(void *), &runtime, &count, &layer))
		errx(EXIT_FAILURE, "cannot start the shim: %s", dlerror() ?: "it refuses");
	printf("A launch of one of %d kernels: %.1f ns alone, %.1f ns through the shim\n", KERNELS,
	       measure(launch_all, &runtime, LAUNCHES).median_ns,
	       measure(launch_all, (void *)layer, LAUNCHES).median_ns);
	return EXIT_SUCCESS;
}
