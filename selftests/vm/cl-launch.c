// SPDX-License-Identifier: MIT
/*
 * An ordinary OpenCL program, for tests of the model. It launches the kernel `reduce` of pair.cl
 * with three groups, reads a buffer back, and prints the launch's start and end in nanoseconds.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>

#define GROUP_SIZE 64
#define ITEMS (3UL * GROUP_SIZE)

static void check(cl_int error, const char *step)
{
	if (error != CL_SUCCESS)
		errx(1, "cannot %s: OpenCL error %d", step, error);
}

static cl_kernel load_kernel(cl_context context, cl_device_id device, const char *path)
{
	static unsigned char zebin[1 << 20];
	const unsigned char *binary = zebin;
	FILE *file = fopen(path, "r");
	cl_program program;
	cl_kernel kernel;
	cl_int error;
	size_t bytes;

	if (!file)
		err(1, "cannot open %s", path);
	bytes = fread(zebin, 1, sizeof(zebin), file);
	fclose(file);
	program = clCreateProgramWithBinary(context, 1, &device, &bytes, &binary, NULL, &error);
	check(error, "load the binary");
	check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build");
	kernel = clCreateKernel(program, "reduce", &error);
	check(error, "find the kernel");
	return kernel;
}

static cl_ulong get_time(cl_event event, cl_profiling_info which)
{
	cl_ulong ns;

	check(clGetEventProfilingInfo(event, which, sizeof(ns), &ns, NULL), "get a time");
	return ns;
}

int main(int argc, char **argv)
{
	const cl_queue_properties profiling[] = { CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE,
						  0 };
	const size_t items = ITEMS, group_size = GROUP_SIZE;
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	float sums[ITEMS];
	cl_kernel kernel;
	cl_event event;
	cl_mem buffer;
	cl_int error;

	if (argc != 2)
		errx(2, "usage: cl-launch ZEBIN");
	check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "find a GPU");
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "make a context");
	queue = clCreateCommandQueueWithProperties(context, device, profiling, &error);
	check(error, "make a queue");
	buffer = clCreateBuffer(context, 0, sizeof(sums), NULL, &error);
	check(error, "make a buffer");

	kernel = load_kernel(context, device, argv[1]);
	check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "set the output");
	check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffer), "set the input");
	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group_size, 0, NULL, &event),
	      "launch");
	check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(sums), sums, 0, NULL, NULL),
	      "read");
	printf("%lu %lu\n", get_time(event, CL_PROFILING_COMMAND_START),
	       get_time(event, CL_PROFILING_COMMAND_END));
	return 0;
}
