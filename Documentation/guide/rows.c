// SPDX-License-Identifier: MIT
/* Sums the rows of a matrix on the first GPU, with rows.cl from the current folder. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define ROWS 8192
#define WIDTH 1024
#define ROUNDS 200

static void check(cl_int error, const char *step)
{
	if (error == CL_SUCCESS)
		return;
	fprintf(stderr, "rows: cannot %s: OpenCL error %d\n", step, error);
	exit(EXIT_FAILURE);
}

static cl_kernel build(cl_context context, cl_device_id device)
{
	const char *source = "#include \"rows.cl\"\n";
	char log[4096] = "";
	cl_program program;
	cl_kernel kernel;
	cl_int error;

	program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
	check(error, "make the program");
	error = clBuildProgram(program, 1, &device, "-g -I .", NULL, NULL);
	clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log), log, NULL);
	fputs(error ? log : "", stderr);
	check(error, "compile rows.cl");
	kernel = clCreateKernel(program, "row_sums", &error);
	check(error, "find row_sums");
	return kernel;
}

static void give_buffer(cl_context context, cl_kernel kernel, cl_uint argument, size_t floats)
{
	cl_int error;
	cl_mem buffer = clCreateBuffer(context, 0, floats * sizeof(float), NULL, &error);

	check(error ?: clSetKernelArg(kernel, argument, sizeof(cl_mem), &buffer), "make a buffer");
}

int main(void)
{
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_kernel kernel;
	cl_int error;
	int round;

	check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "find a GPU");
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "make a context");
	queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
	check(error, "make a queue");

	kernel = build(context, device);
	give_buffer(context, kernel, 0, ROWS * WIDTH);
	give_buffer(context, kernel, 1, ROWS);
	check(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ WIDTH }), "set the width");
	for (round = 0; round < ROUNDS; round++)
		check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ ROWS }, NULL, 0,
					     NULL, NULL),
		      "launch");
	check(clFinish(queue), "finish");
	return 0;
}
