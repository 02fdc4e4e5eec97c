// SPDX-License-Identifier: MIT
/* The steps for OpenCL, in one context of all GPUs. Each waits for its GPU work. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"

#define THREADS 4

#define cl(name) function_of(loader, cl##name)

#ifdef OPENED
static void *loader;
#endif
static cl_platform_id platform;
static cl_uint device_count;
static cl_device_id devices[MAX_GPUS];
static cl_context context;
static cl_command_queue queues[MAX_GPUS];
static cl_program program;
static cl_kernel kept_kernel;
static pthread_barrier_t barrier;
static cl_int error;
static const size_t items = GROUP_ITEMS;

static void start(char **arguments __attribute__((unused)))
{
#ifdef OPENED
	loader = open_loader("libOpenCL.so.1");
#endif
	check(cl(GetPlatformIDs)(1, &platform, NULL));
	check(cl(GetDeviceIDs)(platform, CL_DEVICE_TYPE_GPU, MAX_GPUS, devices, &device_count));
	context = cl(CreateContext)(NULL, device_count, devices, NULL, NULL, &error);
	check(error);
}

static void split_into_tiles(char **arguments __attribute__((unused)))
{
	const cl_device_partition_property how[] = { CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
						     CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0 };

	check(cl(CreateSubDevices)(devices[0], how, MAX_GPUS, devices, &device_count));
	context = cl(CreateContext)(NULL, device_count, devices, NULL, NULL, &error);
	check(error);
}

static cl_command_queue get_queue(void)
{
	if (!queues[gpu]) {
		queues[gpu] = cl(CreateCommandQueueWithProperties)(context, devices[gpu], NULL,
								   &error);
		check(error);
	}
	return queues[gpu];
}

static void build(char **arguments __attribute__((unused)))
{
	check(cl(BuildProgram)(program, 1, &devices[gpu], "-g", NULL, NULL));
}

static void try_build(char **arguments __attribute__((unused)))
{
	printf("build: %d\n", cl(BuildProgram)(program, 1, &devices[gpu], "-g", NULL, NULL));
}

static void create_with_binary(const char *path, cl_uint count, const cl_device_id *list)
{
	const struct file zebin = map_file(path);

	program = cl(CreateProgramWithBinary)(context, count, list,
					      (size_t[]){ zebin.bytes, zebin.bytes },
					      (const unsigned char *[]){ zebin.data, zebin.data },
					      NULL, &error);
	check(error);
}

static void load(char **arguments)
{
	create_with_binary(arguments[0], 1, &devices[gpu]);
	build(NULL);
}

static void take_binary(char **arguments)
{
	create_with_binary(arguments[0], device_count, devices);
}

static void take_source(char **arguments)
{
	program = cl(CreateProgramWithSource)(context, 1, (const char **)arguments, NULL, &error);
	check(error);
}

static void compile_and_link(char **arguments)
{
	cl_program object = program;

	check(cl(CompileProgram)(object, 1, &devices[gpu], "-g", 0, NULL, NULL, NULL, NULL));
	program = cl(LinkProgram)(context, 1, &devices[gpu], arguments[0], 1, &object, NULL, NULL,
				  &error);
	printf("link: %d\n", error);
	check(cl(ReleaseProgram)(object));
}

static void print_binary(char **arguments __attribute__((unused)))
{
	size_t sizes[MAX_GPUS] = {};

	check(cl(GetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, NULL));
	printf("binaries: %zu %zu\n", sizes[0], sizes[1]);
}

/* A pointer is null, and an integer is 1. */
static cl_kernel create_kernel(const char *name)
{
	cl_kernel kernel = cl(CreateKernel)(program, name, &error);
	const cl_int one = 1;
	cl_uint i;

	check(error);
	for (i = 0; error != CL_INVALID_ARG_INDEX; i++) {
		error = cl(SetKernelArg)(kernel, i, sizeof(cl_mem), NULL);
		if (error)
			error = cl(SetKernelArg)(kernel, i, sizeof(one), &one);
	}
	return kernel;
}

static cl_kernel launch(const char *name, unsigned long times, cl_uint wait_count,
			const cl_event *waits)
{
	cl_kernel kernel = create_kernel(name);

	while (times--)
		check(cl(EnqueueNDRangeKernel)(get_queue(), kernel, 1, NULL, &items, &items,
					       wait_count, waits, NULL));
	return kernel;
}

static void run(char **arguments)
{
	cl_kernel kernel = launch(arguments[0], strtoul(arguments[1], NULL, 10), 0, NULL);

	check(cl(Finish)(get_queue()));
	check(cl(ReleaseKernel)(kernel));
}

static void unload(char **arguments __attribute__((unused)))
{
	check(cl(ReleaseProgram)(program));
}

static void run_by_groups(char **arguments)
{
	typeof(clEnqueueNDRangeKernel) *launch_groups =
		cl(GetExtensionFunctionAddressForPlatform)(platform, "clEnqueueNDCountKernelINTEL");

	check(launch_groups(get_queue(), create_kernel(arguments[0]), 1, NULL, &(size_t){ 1 },
			    &items, 0, NULL, NULL));
	check(cl(Finish)(get_queue()));
}

static void keep_kernel(char **arguments)
{
	kept_kernel = launch(arguments[0], 1, 0, NULL);
	check(cl(Finish)(get_queue()));
}

static void release_kernel(char **arguments __attribute__((unused)))
{
	check(cl(ReleaseKernel)(kept_kernel));
}

static void *launch_at_once(void *kernel)
{
	pthread_barrier_wait(&barrier);
	check(cl(EnqueueNDRangeKernel)(get_queue(), kernel, 1, NULL, &items, &items, 0, NULL,
				       NULL));
	return NULL;
}

static void run_in_threads(char **arguments)
{
	pthread_t threads[THREADS];
	int i;

	get_queue();
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (i = 0; i < THREADS; i++)
		check(pthread_create(&threads[i], NULL, launch_at_once,
				     create_kernel(arguments[0])));
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	check(cl(Finish)(get_queue()));
}

static void run_after_release(char **arguments)
{
	cl_event gate = cl(CreateUserEvent)(context, &error);

	check(error);
	check(cl(ReleaseKernel)(launch(arguments[0], 1, 1, &gate)));
	unload(NULL);
	check(cl(SetUserEventStatus)(gate, CL_COMPLETE));
	check(cl(Finish)(get_queue()));
}

static void run_and_unload(cl_program built __attribute__((unused)), void *kernel_name)
{
	run((char *[]){ kernel_name, "1" });
	unload(NULL);
}

static void build_with_callback(char **arguments)
{
	check(cl(BuildProgram)(program, 1, &devices[gpu], "-g", run_and_unload, arguments[0]));
}

static void copy_and_fill(char **arguments __attribute__((unused)))
{
	const cl_uint pattern = 7;
	cl_mem from, to;

	from = cl(CreateBuffer)(context, 0, BUFFER_BYTES, NULL, &error);
	check(error);
	to = cl(CreateBuffer)(context, 0, BUFFER_BYTES, NULL, &error);
	check(error);
	check(cl(EnqueueFillBuffer)(get_queue(), from, &pattern, sizeof(pattern), 0, BUFFER_BYTES,
				    0, NULL, NULL));
	check(cl(EnqueueCopyBuffer)(get_queue(), from, to, 0, 0, BUFFER_BYTES, 0, NULL, NULL));
	check(cl(Finish)(get_queue()));
}

static void create_queue(char **arguments)
{
	const cl_queue_properties properties[] = { CL_QUEUE_PROPERTIES,
						   strtoul(arguments[0], NULL, 0), 0 };

	queues[gpu] = cl(CreateCommandQueueWithProperties)(context, devices[gpu], properties,
							   &error);
	check(error);
}

static void run_with_event(char **arguments)
{
	const size_t all_items = items * strtoul(arguments[1], NULL, 10);
	cl_queue_properties properties[8] = {};
	cl_command_queue_properties flags;
	cl_ulong start_ns = 0, end_ns = 0;
	cl_event event, gate;
	cl_uint references;
	size_t bytes;

	gate = cl(CreateUserEvent)(context, &error);
	check(cl(EnqueueNDRangeKernel)(get_queue(), create_kernel(arguments[0]), 1, NULL,
				       &all_items, &items, 1, &gate, &event));
	check(cl(GetEventInfo)(event, CL_EVENT_REFERENCE_COUNT, sizeof(references), &references,
			       NULL));
	check(cl(SetUserEventStatus)(gate, CL_COMPLETE));
	check(cl(WaitForEvents)(1, &event));
	cl(GetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, sizeof(start_ns), &start_ns,
				  NULL);
	error = cl(GetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof(end_ns), &end_ns,
					  NULL);
	check(cl(ReleaseEvent)(event));
	check(cl(GetCommandQueueInfo)(get_queue(), CL_QUEUE_PROPERTIES, sizeof(flags), &flags,
				      NULL));
	check(cl(GetCommandQueueInfo)(get_queue(), CL_QUEUE_PROPERTIES_ARRAY, sizeof(properties),
				      properties, &bytes));
	printf("profiling: %d, %lu us; references: %u; flags: %#lx; properties: %zu bytes, %#lx\n",
	       error, (end_ns - start_ns + 500) / 1000, references, flags, bytes, properties[1]);
}

static cl_event launch_with_event(cl_kernel kernel)
{
	cl_event event;

	check(cl(EnqueueNDRangeKernel)(get_queue(), kernel, 1, NULL, &items, &items, 0, NULL,
				       &event));
	return event;
}

static __thread bool is_program_thread, is_in_later_call;
static sem_t callback_has_begun, callback_may_end;

/* If the launch has ended already, the call that sets a callback runs it. */
static void hold_thread(cl_event event __attribute__((unused)),
			cl_int status __attribute__((unused)), void *data __attribute__((unused)))
{
	sem_post(&callback_has_begun);
	if (!is_program_thread)
		sem_wait(&callback_may_end);
}

static void print_place(cl_event event __attribute__((unused)),
			cl_int status __attribute__((unused)), void *data __attribute__((unused)))
{
	puts(is_in_later_call ? "callback within a later call" : "callback");
	sem_post(&callback_has_begun);
}

/* The runtime's thread is kept busy, so the second callback is due during the later calls. */
static void run_with_callbacks(char **arguments)
{
	cl_kernel kernel = create_kernel(arguments[0]);

	is_program_thread = true;
	sem_init(&callback_has_begun, 0, 0);
	sem_init(&callback_may_end, 0, 0);
	check(cl(SetEventCallback)(launch_with_event(kernel), CL_COMPLETE, hold_thread, NULL));
	sem_wait(&callback_has_begun);
	check(cl(SetEventCallback)(launch_with_event(kernel), CL_COMPLETE, print_place, NULL));
	is_in_later_call = true;
	run((char *[]){ arguments[0], "1" });
	run((char *[]){ arguments[0], "1" });
	sem_post(&callback_may_end);
	sem_wait(&callback_has_begun);
}

static void print_end_of_context(cl_context ended __attribute__((unused)),
				 void *data __attribute__((unused)))
{
	puts("the context has ended");
}

static void run_and_release_all(char **arguments)
{
	cl_kernel kernel = create_kernel(arguments[0]);
	cl_event event = launch_with_event(kernel);
	cl_int status;

	check(cl(SetContextDestructorCallback)(context, print_end_of_context, NULL));
	do
		check(cl(GetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
				       &status, NULL));
	while (status > CL_COMPLETE && !strcmp(arguments[1], "ended"));
	check(cl(ReleaseEvent)(event));
	check(cl(ReleaseContext)(context));
	check(cl(ReleaseCommandQueue)(get_queue()));
	check(cl(ReleaseKernel)(kernel));
	unload(NULL);
	queues[gpu] = NULL;
}

const struct step opencl_steps[] = {
	{ "start", 0, start },
	{ "tiles", 0, split_into_tiles }, /* those of the first GPU take the place of the GPUs */
	{ "load", 1, load }, /* ZEBIN, for one GPU, and builds it; the earlier programs stay */
	{ "binary", 1, take_binary }, /* ZEBIN, for all GPUs */
	{ "source", 1, take_source }, /* TEXT, for all GPUs */
	{ "build", 0, build },
	{ "try-build", 0, try_build }, /* prints the result */
	{ "build-with-callback", 1, build_with_callback }, /* KERNEL, which the callback runs */
	{ "compile-and-link", 1, compile_and_link }, /* OPTIONS; prints the result */
	{ "print-binary", 0, print_binary },
	{ "run", 2, run }, /* KERNEL TIMES */
	{ "queue", 1, create_queue }, /* FLAGS; it replaces that of the GPU */
	{ "run-with-event", 2,
	  run_with_event }, /* KERNEL GROUPS; prints what event and queue show */
	{ "run-with-callbacks", 1, run_with_callbacks }, /* KERNEL, four times */
	{ "run-and-release-all", 2, run_and_release_all }, /* KERNEL ended|running; it only polls */
	{ "run-by-groups", 1, run_by_groups }, /* KERNEL */
	{ "run-in-threads", 1, run_in_threads }, /* KERNEL, once from each thread */
	{ "run-and-keep", 1, keep_kernel }, /* KERNEL */
	{ "release-kernel", 0, release_kernel }, /* the one that was kept */
	{ "run-after-release", 1, run_after_release }, /* KERNEL */
	{ "copy-and-fill", 0, copy_and_fill },
	{ "unload", 0, unload },
	{},
};
