// SPDX-License-Identifier: MIT
/*
 * Usage: shim-bench ZEBIN KERNEL [timing|stacks]
 *
 * Prints the nanoseconds that a launch takes through the real loaders: on an immediate list of Level
 * Zero, on a regular one, in a replay of that, and in OpenCL. shim-bench.sh runs it on Intel's
 * runtime, with the shim and without.
 *
 * With "timing", it prints those of a launch on an immediate list with no event and with one, and by
 * how many KiB the process grew in further launches. With "stacks", it prints the first and the last
 * of these, for a launch with 20 frames of the program.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/ze_ddi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

#define KERNELS 200
#define ROUNDS 100
/* The calls around these bring a stack to at least 20 frames. */
#define NESTED_CALLS 18

#define check(call)                                                    \
	do {                                                           \
		int result_ = (call);                                  \
		if (result_)                                           \
			errx(EXIT_FAILURE, "%s: %#x", #call, result_); \
	} while (0)

#define ze(name) ((typeof(ze##name) *)find("libze_loader.so.1", "ze" #name))
#define cl(name) ((typeof(cl##name) *)find("libOpenCL.so.1", "cl" #name))

static unsigned char zebin[1 << 20];
static size_t zebin_bytes;
static void *kernels[KERNELS];

static void *find(const char *library, const char *name)
{
	void *loader = dlopen(library, RTLD_LAZY);
	void *function = loader ? dlsym(loader, name) : NULL;

	if (!function)
		errx(EXIT_FAILURE, "%s", dlerror());
	return function;
}

static struct {
	ze_pfnCommandListAppendLaunchKernel_t append;
	ze_pfnCommandListReset_t reset;
	ze_pfnCommandListClose_t close;
	ze_pfnCommandQueueExecuteCommandLists_t execute;
	ze_pfnEventHostSignal_t signal;
	ze_command_queue_handle_t queue;
	ze_event_handle_t event, spare_event;
} level_zero;

static void append_kernels(ze_command_list_handle_t list)
{
	const ze_group_count_t groups = { 1, 1, 1 };
	int i;

	for (i = 0; i < KERNELS; i++)
		check(level_zero.append(list, kernels[i], &groups, level_zero.event, 0, NULL));
}

static void launch_immediate(void *list)
{
	int round;

	for (round = 0; round < ROUNDS; round++)
		append_kernels(list);
}

static void launch_regular(void *handle)
{
	ze_command_list_handle_t list = handle;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		check(level_zero.reset(list));
		append_kernels(list);
		check(level_zero.close(list));
		check(level_zero.execute(level_zero.queue, 1, &list, NULL));
	}
}

static void replay(void *handle)
{
	ze_command_list_handle_t list = handle;
	int round;

	for (round = 0; round < ROUNDS; round++)
		check(level_zero.execute(level_zero.queue, 1, &list, NULL));
}

static void print_time(void (*launch)(void *target), void *target)
{
	printf("%.0f ", measure(launch, target, ROUNDS * KERNELS).best_ns);
}

/*
 * A simulated launch never ends, so this tracer, which comes after the shim's, signals its event. It
 * signals a spare one if the shim has given none, which costs the same.
 */
static void end_launch(ze_command_list_append_launch_kernel_params_t *params,
		       ze_result_t result __attribute__((unused)),
		       void *data __attribute__((unused)), void **instance __attribute__((unused)))
{
	const bool is_replaced = *params->phSignalEvent != level_zero.event;

	check(level_zero.signal(is_replaced ? *params->phSignalEvent : level_zero.spare_event));
}

static ze_event_handle_t create_event(ze_context_handle_t context, ze_event_pool_flags_t flags)
{
	const ze_event_pool_desc_t for_pool = { .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
						.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
						.count = 1 };
	const ze_event_desc_t for_event = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC };
	ze_event_pool_handle_t pool;
	ze_event_handle_t event;

	check(ze(EventPoolCreate)(context, &for_pool, 0, NULL, &pool));
	check(ze(EventCreate)(pool, &for_event, &event));
	return event;
}

/* Not the peak, which the runtime's start may have set so high that it hides any growth. */
static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	char line[128];

	if (!file || !fgets(line, sizeof(line), file))
		err(EXIT_FAILURE, "cannot read /proc/self/statm");
	fclose(file);
	return strtol(strchrnul(line, ' '), NULL, 10) * (getpagesize() >> 10);
}

static void measure_timing(ze_context_handle_t context, ze_command_list_handle_t immediate)
{
	zel_core_callbacks_t callbacks = { .CommandList.pfnAppendLaunchKernelCb = end_launch };
	const zel_tracer_desc_t description = { .stype = ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC,
						.pUserData = &level_zero };
	zel_tracer_handle_t tracer;
	long before_kib;

	level_zero.signal = ze(EventHostSignal);
	level_zero.spare_event = create_event(context, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
	check(ze(lTracerCreate)(&description, &tracer));
	check(ze(lTracerSetPrologues)(tracer, &callbacks));
	check(ze(lTracerSetEnabled)(tracer, true));

	print_time(launch_immediate, immediate);
	level_zero.event = create_event(context, 0);
	before_kib = resident_kib();
	print_time(launch_immediate, immediate);
	printf("%ld", resident_kib() - before_kib);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void measure_stacks(ze_command_list_handle_t immediate, int depth)
{
	long before_kib = 0, growth_kib;
	struct timing timing = {};
	volatile int pass;

	if (depth > 1) {
		measure_stacks(immediate, depth - 1);
		/* So that the call does not become a jump. */
		fflush(stdout);
		return;
	}
	/* Both passes have one call, and so one stack, which only the first has to keep. */
	for (pass = 0; pass < 2; pass++) {
		before_kib = resident_kib();
		timing = measure(launch_immediate, immediate, ROUNDS * KERNELS);
	}
	growth_kib = resident_kib() - before_kib;
	printf("%.0f %ld", timing.best_ns, growth_kib);
}

static void measure_level_zero(const char *name, const char *mode)
{
	const ze_context_desc_t for_context = { .stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	const ze_command_list_desc_t for_list = { .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC };
	const ze_kernel_desc_t for_kernel = { .stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
					      .pKernelName = name };
	const ze_module_desc_t for_module = { .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
					      .format = ZE_MODULE_FORMAT_NATIVE,
					      .inputSize = zebin_bytes,
					      .pInputModule = zebin };
	const ze_command_queue_desc_t for_queue = { .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
						    .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS };
	ze_command_list_handle_t list, immediate;
	ze_context_handle_t context;
	ze_driver_handle_t driver;
	ze_device_handle_t device;
	ze_module_handle_t module;
	uint32_t one = 1, i;

	check(ze(Init)(0));
	check(ze(DriverGet)(&one, &driver));
	check(ze(DeviceGet)(driver, &one, &device));
	check(ze(ContextCreate)(driver, &for_context, &context));
	check(ze(ModuleCreate)(context, device, &for_module, &module, NULL));
	check(ze(CommandListCreate)(context, device, &for_list, &list));
	check(ze(CommandListCreateImmediate)(context, device, &for_queue, &immediate));
	check(ze(CommandQueueCreate)(context, device, &for_queue, &level_zero.queue));
	for (i = 0; i < KERNELS; i++)
		check(ze(KernelCreate)(module, &for_kernel, (ze_kernel_handle_t *)&kernels[i]));
	level_zero.append = ze(CommandListAppendLaunchKernel);
	level_zero.reset = ze(CommandListReset);
	level_zero.close = ze(CommandListClose);
	level_zero.execute = ze(CommandQueueExecuteCommandLists);

	if (!strcmp(mode, "stacks")) {
		measure_stacks(immediate, NESTED_CALLS);
		return;
	}
	if (!strcmp(mode, "timing")) {
		measure_timing(context, immediate);
		return;
	}
	print_time(launch_immediate, immediate);
	print_time(launch_regular, list);
	print_time(replay, list);
}

/* A simulated launch never ends. So these lack their arguments, and the runtime refuses them. */
static void launch_opencl(void *queue)
{
	typeof(clEnqueueNDRangeKernel) *launch = cl(EnqueueNDRangeKernel);
	const size_t items = 64;
	int i;

	for (i = 0; i < ROUNDS * KERNELS; i++)
		check(launch(queue, kernels[i % KERNELS], 1, NULL, &items, NULL, 0, NULL, NULL) !=
		      CL_INVALID_KERNEL_ARGS);
}

static void measure_opencl(const char *name)
{
	const unsigned char *binary = zebin;
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_program program;
	cl_int error, i;

	check(cl(GetPlatformIDs)(1, &platform, NULL));
	check(cl(GetDeviceIDs)(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
	context = cl(CreateContext)(NULL, 1, &device, NULL, NULL, &error);
	check(error);
	queue = cl(CreateCommandQueueWithProperties)(context, device, NULL, &error);
	check(error);
	program = cl(CreateProgramWithBinary)(context, 1, &device, &zebin_bytes, &binary, NULL,
					      &error);
	check(error);
	check(cl(BuildProgram)(program, 1, &device, NULL, NULL, NULL));
	for (i = 0; i < KERNELS; i++) {
		kernels[i] = cl(CreateKernel)(program, name, &error);
		check(error);
	}
	print_time(launch_opencl, queue);
}

int main(int argc, char **argv)
{
	FILE *file = argc >= 3 ? fopen(argv[1], "re") : NULL;

	if (!file)
		errx(EXIT_FAILURE, "usage: shim-bench ZEBIN KERNEL [timing|stacks]");
	zebin_bytes = fread(zebin, 1, sizeof(zebin), file);
	fclose(file);
	measure_level_zero(argv[2], argv[3] ?: "");
	if (argc == 3)
		measure_opencl(argv[2]);
	putchar('\n');
	return EXIT_SUCCESS;
}
