// SPDX-License-Identifier: MIT
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "app.h"

#define KERNEL_ADDRESS 0x10010

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int error;

void api_start(void)
{
	cl_platform_id platform;

	check(clGetPlatformIDs(1, &platform, NULL));
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error);
	queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
	check(error);
}

void api_load(const unsigned char *zebin, size_t bytes)
{
	program = clCreateProgramWithBinary(context, 1, &device, &bytes, &zebin, NULL, &error);
	check(error);
	check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
}

/* Each argument is a pointer. Nothing is waited for, as a simulated launch never ends. */
uint64_t api_launch(const char *name, unsigned int times)
{
	cl_kernel kernel = clCreateKernel(program, name, &error);
	const size_t items = 64;
	uint64_t address;
	cl_uint i = 0;

	check(error);
	while (!clSetKernelArg(kernel, i++, sizeof(cl_mem), NULL))
		;
	while (times--)
		check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL,
					     NULL));
	check(clGetKernelInfo(kernel, KERNEL_ADDRESS, sizeof(address), &address, NULL));
	check(clReleaseKernel(kernel));
	return address;
}

void api_unload(void)
{
	check(clReleaseProgram(program));
}
