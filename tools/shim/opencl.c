// SPDX-License-Identifier: MIT
/* OpenCL, whose loader takes the shim as a layer. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

/* Intel's runtime gives the loaded binary of each device for these. */
#define PROGRAM_DEBUG_INFO 0x4100
#define PROGRAM_DEBUG_INFO_SIZES 0x4101
#define MAX_DEVICES 64

static cl_icd_dispatch next, ours;
/* A program's last reference may be a kernel's, whose release shows no unload. */
static _Atomic bool released_unseen;

static void report_binary(cl_program program, cl_device_id device, const void *data, size_t bytes)
{
	struct pci_address pci;
	bool placed = !next.clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci,
					    NULL);

	shim_send_binary(released_unseen ? CHANNEL_RELOAD : CHANNEL_LOAD, program,
			 placed ? &pci : NULL, data, bytes);
}

/* Another vendor's runtime knows no such query, and its GPU is not sampled. */
static void report_program(cl_program program)
{
	cl_device_id devices[MAX_DEVICES];
	size_t sizes[MAX_DEVICES], count, i;
	void *binaries[MAX_DEVICES];
	bool whole = true;

	if (next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(devices), devices, &count))
		return;
	count /= sizeof(cl_device_id);
	if (next.clGetProgramInfo(program, PROGRAM_DEBUG_INFO_SIZES, count * sizeof(*sizes), sizes,
				  NULL))
		return;

	for (i = 0; i < count; i++) {
		binaries[i] = malloc(sizes[i] + 1);
		whole &= !!binaries[i];
	}
	whole = whole && !next.clGetProgramInfo(program, PROGRAM_DEBUG_INFO,
						count * sizeof(*binaries), binaries, NULL);
	if (!whole)
		shim_send(CHANNEL_NOTE, 0, "OpenCL gave no binary for a program");
	for (i = 0; i < count; i++) {
		if (whole && sizes[i])
			report_binary(program, devices[i], binaries[i], sizes[i]);
		free(binaries[i]);
	}
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
			    const char *options, void (*notify)(cl_program, void *), void *data)
{
	cl_int result = next.clBuildProgram(program, count, devices, options, notify, data);

	if (!result)
		report_program(program);
	return result;
}

static cl_program link_program(cl_context context, cl_uint device_count,
			       const cl_device_id *devices, const char *options, cl_uint count,
			       const cl_program *inputs, void (*notify)(cl_program, void *),
			       void *data, cl_int *error)
{
	cl_program program = next.clLinkProgram(context, device_count, devices, options, count,
						inputs, notify, data, error);

	if (program)
		report_program(program);
	return program;
}

static cl_int release_program(cl_program program)
{
	cl_uint references = 0;

	next.clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof(references), &references,
			      NULL);
	if (references == 1)
		shim_send(CHANNEL_UNLOAD, (uintptr_t)program, "");
	else
		released_unseen = true;
	return next.clReleaseProgram(program);
}

static char *name_of(void *kernel)
{
	size_t bytes = 0;
	char *name = next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes) ?
			     NULL :
			     calloc(1, bytes + 1);

	if (name)
		next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, bytes, name, NULL);
	return name;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local,
		     cl_uint wait_count, const cl_event *waits, cl_event *event)
{
	cl_int result = next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
						    local, wait_count, waits, event);

	if (!result)
		launches_count(kernel, name_of);
	return result;
}

static cl_int release_kernel(cl_kernel kernel)
{
	launches_forget(kernel);
	return next.clReleaseKernel(kernel);
}

SHIM_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
				  void *param_value, size_t *param_value_size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

	if (param_name != CL_LAYER_API_VERSION ||
	    (param_value && param_value_size < sizeof(version)))
		return CL_INVALID_VALUE;
	if (param_value)
		memcpy(param_value, &version, sizeof(version));
	if (param_value_size_ret)
		*param_value_size_ret = sizeof(version);
	return CL_SUCCESS;
}

/* The loader passes on each call for which a layer has no entry. */
SHIM_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
			       cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
	const size_t needed = offsetof(cl_icd_dispatch, clLinkProgram) + sizeof(void *);

	if (num_entries * sizeof(void *) < needed)
		return CL_INVALID_VALUE;
	memcpy(&next, target_dispatch, needed);
	ours.clBuildProgram = build_program;
	ours.clLinkProgram = link_program;
	ours.clReleaseProgram = release_program;
	ours.clEnqueueNDRangeKernel = launch;
	ours.clReleaseKernel = release_kernel;
	*num_entries_ret = needed / sizeof(void *);
	*layer_dispatch_ret = &ours;
	return CL_SUCCESS;
}
