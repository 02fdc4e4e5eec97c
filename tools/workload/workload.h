/* SPDX-License-Identifier: MIT */
/* What the files of the workload share. A function that fails tells gputap why, and exits. */
#ifndef GPUTAP_WORKLOAD_H
#define GPUTAP_WORKLOAD_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_icd.h>
#include <stdbool.h>

#include "validate/protocol.h"

/* The loader is opened at run time, so that gputap can be installed without it. */
#define OPENCL_FUNCTIONS(each)                    \
	each(clBuildProgram);                     \
	each(clCreateBuffer);                     \
	each(clCreateCommandQueueWithProperties); \
	each(clCreateContext);                    \
	each(clCreateKernel);                     \
	each(clCreateProgramWithSource);          \
	each(clEnqueueNDRangeKernel);             \
	each(clFlush);                            \
	each(clGetDeviceIDs);                     \
	each(clGetDeviceInfo);                    \
	each(clGetEventInfo);                     \
	each(clGetPlatformIDs);                   \
	each(clGetPlatformInfo);                  \
	each(clGetProgramBuildInfo);              \
	each(clReleaseEvent);                     \
	each(clSetKernelArg);                     \
	each(clWaitForEvents)
#define DECLARE_FUNCTION(name) typeof (&(name))(name)

extern struct opencl {
	OPENCL_FUNCTIONS(DECLARE_FUNCTION);
} cl;

/* What gputap is sent next. */
extern struct workload_status status;

/* report.c */
void report_to(int fd);
void report_status(void);
/* Answers gputap if it has asked. Returns false once it has closed the socket. */
bool answer_request(void);
_Noreturn void fail(enum workload_problem problem);
void check(cl_int error, const char *call);
#define CALL(function, ...) check(cl.function(__VA_ARGS__), #function)

/* devices.c */
void load_opencl(void);
/* Stores the devices at the PCI @address, and returns their number. Each tile may be one. */
unsigned int find_devices(const char *address, cl_device_id *devices, unsigned int capacity);

/* layer.c: from now on, calls of @platform's runtime go through the shim, if that is loaded. */
void add_shim_as_layer(cl_platform_id platform);

/* kernel.c: the kernel on one device. */
struct runner {
	cl_command_queue queue;
	cl_kernel kernel;
	size_t work_items;
};

void runner_init(struct runner *runner, cl_device_id device);
/* Submits a launch, and returns its event. */
cl_event runner_launch(const struct runner *runner, cl_uint trips);

#endif /* GPUTAP_WORKLOAD_H */
