// SPDX-License-Identifier: MIT
/*
 * The kernel. Each work item follows links through a table, so each load needs the one before it,
 * and no compiler can shorten the chain. The whole loop is on one source line, and has hundreds of
 * instructions. So a sample that the hardware places a few instructions late stays on that line.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "workload.h"

/* 1 MiB: too much for an XeCore's own cache, and little enough for the GPU's. */
#define LINKS 262144
/* Enough to fill every thread of an EU more than once. */
#define WORK_ITEMS_PER_EU 512
#define HOT_LINE 5

enum {
	TABLE_ARGUMENT,
	ENDS_ARGUMENT,
	TRIPS_ARGUMENT
};

static const char *source[] = {
	"#define TIMES_4(x) x x x x\n",
	("kernel void " WORKLOAD_KERNEL
	 "(global const uint *next, global uint *ends, uint trips)\n"),
	"{\n",
	"	uint at = get_global_id(0) % LINKS;\n",
	[HOT_LINE - 1] = "	while (trips--) { TIMES_4(TIMES_4(TIMES_4(at = next[at];))) }\n",
	"	ends[get_global_id(0)] = at;\n",
	"}\n",
};

static void print_build_log(cl_program program, cl_device_id device)
{
	static char log[65536];

	cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log) - 1, log, NULL);
	fputs(log, stderr);
}

static cl_kernel build(cl_context context, cl_device_id device)
{
	cl_program program;
	cl_kernel kernel;
	char options[32];
	cl_int error;

	program = cl.clCreateProgramWithSource(context, ARRAY_SIZE(source), source, NULL, &error);
	check(error, "clCreateProgramWithSource");
	snprintf(options, sizeof(options), "-g -D LINKS=%d", LINKS);
	error = cl.clBuildProgram(program, 1, &device, options, NULL, NULL);
	if (error)
		print_build_log(program, device);
	check(error, "clBuildProgram");
	kernel = cl.clCreateKernel(program, WORKLOAD_KERNEL, &error);
	check(error, "clCreateKernel");
	return kernel;
}

/* No two links lead to the same place, so the work items never fall into step. */
static cl_uint *make_table(void)
{
	static cl_uint next[LINKS];
	cl_uint i;

	for (i = 0; i < LINKS; i++)
		next[i] = (i * 40501 + 12345) % LINKS;
	return next;
}

/* @content may be NULL. */
static void give_buffer(cl_context context, cl_kernel kernel, cl_uint argument, size_t count,
			cl_uint *content)
{
	cl_int error;
	cl_mem buffer = cl.clCreateBuffer(context, content ? CL_MEM_COPY_HOST_PTR : 0,
					  count * sizeof(*content), content, &error);

	check(error, "clCreateBuffer");
	CALL(clSetKernelArg, kernel, argument, sizeof(cl_mem), &buffer);
}

void runner_init(struct runner *runner, cl_device_id device)
{
	cl_context context;
	cl_int error;
	cl_uint eus;

	CALL(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(eus), &eus, NULL);
	runner->work_items = (size_t)eus * WORK_ITEMS_PER_EU;
	context = cl.clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "clCreateContext");
	runner->queue = cl.clCreateCommandQueueWithProperties(context, device, NULL, &error);
	check(error, "clCreateCommandQueueWithProperties");
	runner->kernel = build(context, device);
	give_buffer(context, runner->kernel, TABLE_ARGUMENT, LINKS, make_table());
	give_buffer(context, runner->kernel, ENDS_ARGUMENT, runner->work_items, NULL);
	status.work_items = runner->work_items;
	status.hot_line = HOT_LINE;
}

cl_event runner_launch(const struct runner *runner, cl_uint trips)
{
	cl_event event;

	CALL(clSetKernelArg, runner->kernel, TRIPS_ARGUMENT, sizeof(trips), &trips);
	CALL(clEnqueueNDRangeKernel, runner->queue, runner->kernel, 1, NULL, &runner->work_items,
	     NULL, 0, NULL, &event);
	CALL(clFlush, runner->queue);
	return event;
}
