// SPDX-License-Identifier: MIT
/* OpenCL, whose loader takes the shim as a layer. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "timing/opencl-timing.h"

/* From CL/cl_layer.h, which RHEL 9's headers lack. */
#define CL_LAYER_API_VERSION 0x4240
#define CL_LAYER_API_VERSION_100 100

SHIM_EXPORT cl_int clGetLayerInfo(cl_uint param_name, size_t param_value_size, void *param_value,
				  size_t *param_value_size_ret);
SHIM_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
			       cl_uint *num_entries_ret,
			       const cl_icd_dispatch **layer_dispatch_ret);

/* While the process exits, the runtime takes releases and no other call. */
static _Atomic bool exiting;

static __attribute__((destructor)) void note_exit(void)
{
	exiting = true;
}

/*
 * A callback can release the program before the build returns, and a program from a binary is best
 * asked late, for the reason below. The first launch loads both.
 */
static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
			    const char *options, void (*notify)(cl_program, void *), void *data)
{
	const bool from_binary = opencl_is_from_binary(program);
	const bool was_known = modules_know(program);
	cl_int result;

	/* The runtime refuses to build a program that has kernels. */
	if (modules_have_kernels(program))
		return next_layer.clBuildProgram(program, count, devices, options, notify, data);

	modules_release(program);
	/* The runtime makes the loaded form of a given binary once, and keeps it when the code moves. */
	if (from_binary && was_known)
		modules_miss(
			program,
			"an OpenCL program from a binary was built again after a launch, and the runtime does not tell where its code is now");
	result = next_layer.clBuildProgram(program, count, devices, options, notify, data);
	if (!notify && !from_binary)
		opencl_load_program(program, false);
	return result;
}

static cl_int release_program(cl_program program)
{
	cl_uint references = 0;

	if (!exiting && modules_know(program))
		next_layer.clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof(references),
					    &references, NULL);
	if (references == 1)
		modules_release(program);
	return next_layer.clReleaseProgram(program);
}

/*
 * A program can end unseen, and a new one get its handle. These two can be launched with no build
 * from source, which would show that.
 */
static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
				     const size_t *lengths, const unsigned char **binaries,
				     cl_int *statuses, cl_int *error)
{
	cl_program program = next_layer.clCreateProgramWithBinary(context, count, devices, lengths,
								  binaries, statuses, error);

	modules_release(program);
	return program;
}

static cl_program link_program(cl_context context, cl_uint device_count,
			       const cl_device_id *devices, const char *options, cl_uint count,
			       const cl_program *inputs, void (*notify)(cl_program, void *),
			       void *data, cl_int *error)
{
	cl_program program = next_layer.clLinkProgram(context, device_count, devices, options,
						      count, inputs, notify, data, error);

	modules_release(program);
	return program;
}

static cl_int release_kernel(cl_kernel kernel)
{
	cl_uint references = 0;

	if (!exiting && kernels_know(kernel))
		next_layer.clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof(references),
					   &references, NULL);
	if (references == 1)
		kernels_forget(kernel);
	return next_layer.clReleaseKernel(kernel);
}

/* A bad handle is left for the runtime to refuse. */
static void add_kernel(cl_kernel handle)
{
	cl_program program;
	size_t bytes = 0;
	char *name;

	if (next_layer.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program,
				       NULL))
		return;
	opencl_load_program(program, true);
	next_layer.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes);
	name = calloc(1, bytes + 1);
	if (name && !next_layer.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, bytes, name, NULL))
		kernels_add(handle, program, name);
	free(name);
}

/* The sizes of a launch, as the program gives them. */
struct sizes {
	cl_uint dimensions;
	const size_t *global, *local; /* either may be NULL */
	bool counts_groups; /* `global` does so, in place of items */
};

static struct gputap_shape shape_of(struct sizes sizes)
{
	struct gputap_shape shape = {};
	cl_uint i;

	for (i = 0; i < 3 && sizes.global && sizes.dimensions <= 3; i++) {
		if (sizes.local)
			shape.group_items[i] = i < sizes.dimensions ? sizes.local[i] : 1;
		shape.items[i] = i < sizes.dimensions ? sizes.global[i] : 1;
		if (sizes.counts_groups)
			shape.items[i] *= shape.group_items[i];
	}
	return shape;
}

/* Returns the launch's counter, or NULL if it is not to be counted. */
static _Atomic uint64_t *begin_launch(cl_command_queue queue, cl_kernel handle, struct sizes sizes)
{
	const struct address_space *space = opencl_space_of_queue(queue);
	const struct gputap_shape shape = shape_of(sizes);
	_Atomic uint64_t *counter;

	if (!space)
		return NULL;
	stacks_take();
	counter = kernels_before_launch(handle, space, &shape);
	if (counter)
		return counter;
	add_kernel(handle);
	return kernels_before_launch(handle, space, &shape);
}

#define LAUNCH_BY_GROUPS "clEnqueueNDCountKernelINTEL"

/* Intel's launch by a count of groups, which has the parameters of a launch by a range. */
static void *_Atomic next_launch_by_groups;

#define DEFINE_LAUNCH(name, next, counts_groups)                                            \
	static cl_int name(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,    \
			   const size_t *offset, const size_t *global, const size_t *local, \
			   cl_uint wait_count, const cl_event *waits, cl_event *event)      \
	{                                                                                   \
		const struct sizes sizes = { dimensions, global, local, counts_groups };    \
		_Atomic uint64_t *counter = begin_launch(queue, handle, sizes);             \
		struct opencl_timer *timer = opencl_time_launch(queue, handle, &event);     \
		cl_int result = (next)(queue, handle, dimensions, offset, global, local,    \
				       wait_count, waits, event);                           \
                                                                                            \
		if (!result)                                                                \
			count_launch(counter);                                              \
		return opencl_timer_end(timer, event, result);                              \
	}

DEFINE_LAUNCH(launch_range, next_layer.clEnqueueNDRangeKernel, false)
DEFINE_LAUNCH(launch_by_groups, (typeof(clEnqueueNDRangeKernel) *)next_launch_by_groups, true)

/* A call through an extension's address passes no layer. Only one runtime's can be wrapped. */
static void *wrap_extension(const char *name, void *function)
{
	if (function && !strcmp(name, LAUNCH_BY_GROUPS) &&
	    claim_wrapper(&next_launch_by_groups, function))
		return launch_by_groups;
	return function && timing_is_wanted() ? opencl_timing_wrap(name, function) : function;
}

static void *get_extension(const char *name)
{
	return wrap_extension(name, next_layer.clGetExtensionFunctionAddress(name));
}

static void *get_platform_extension(cl_platform_id platform, const char *name)
{
	return wrap_extension(name,
			      next_layer.clGetExtensionFunctionAddressForPlatform(platform, name));
}

static cl_int launch_task(cl_command_queue queue, cl_kernel handle, cl_uint wait_count,
			  const cl_event *waits, cl_event *event)
{
	static const size_t one = 1;
	_Atomic uint64_t *counter = begin_launch(queue, handle,
						 (struct sizes){ 1, &one, &one, false });
	struct opencl_timer *timer = opencl_time_launch(queue, handle, &event);
	cl_int result = next_layer.clEnqueueTask(queue, handle, wait_count, waits, event);

	if (!result)
		count_launch(counter);
	return opencl_timer_end(timer, event, result);
}

/* The loader passes on each call for which a layer has no entry. */
static cl_icd_dispatch layer = {
	.clCreateProgramWithBinary = create_with_binary,
	.clLinkProgram = link_program,
	.clBuildProgram = build_program,
	.clReleaseProgram = release_program,
	.clReleaseKernel = release_kernel,
	.clEnqueueNDRangeKernel = launch_range,
	.clGetExtensionFunctionAddress = get_extension,
	.clGetExtensionFunctionAddressForPlatform = get_platform_extension,
	.clEnqueueTask = launch_task,
};

SHIM_EXPORT cl_int clGetLayerInfo(cl_uint param_name, size_t param_value_size, void *param_value,
				  size_t *param_value_size_ret)
{
	const cl_uint version = CL_LAYER_API_VERSION_100;

	if (param_name != CL_LAYER_API_VERSION ||
	    (param_value && param_value_size < sizeof(version)))
		return CL_INVALID_VALUE;
	if (param_value)
		memcpy(param_value, &version, sizeof(version));
	if (param_value_size_ret)
		*param_value_size_ret = sizeof(version);
	return CL_SUCCESS;
}

/*
 * A process can have several loaders, as when a Python package brings its own. Each passes a call
 * to the runtime that owns its handles, so the latest serves for all, and must then stay loaded.
 */
SHIM_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
			       cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
	const size_t needed = offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform) +
			      sizeof(void *);
	const size_t bytes = MIN(num_entries * sizeof(void *), sizeof(layer));

	if (bytes < needed)
		return CL_INVALID_VALUE;
	if (next_layer.clEnqueueTask)
		open_library_at(target_dispatch->clEnqueueTask, RTLD_NODELETE);
	memcpy(&next_layer, target_dispatch, bytes);
	if (timing_is_wanted())
		opencl_timing_add_calls(&layer);
	*num_entries_ret = bytes / sizeof(void *);
	*layer_dispatch_ret = &layer;
	stacks_attach();
	modules_attach(RUNTIME_OPENCL);
	/* Too many of its calls can copy for the shim to watch them all. */
	modules_expect_copies(RUNTIME_OPENCL);
	return CL_SUCCESS;
}
