// SPDX-License-Identifier: MIT
/* The calls of OpenCL that only timing takes: those that make queues, show profiling, copy and wait. */
#include <string.h>

#include "opencl-timing.h"

#define PROFILING ((cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE)

typedef cl_command_queue (*create_queue_fn)(cl_context context, cl_device_id device,
					    const cl_queue_properties *properties, cl_int *error);

enum extension_call {
	CREATE_QUEUE,
	COPY_MEMORY,
	FILL_MEMORY,
	EXTENSION_CALL_COUNT,
};

/* Only one runtime's functions can be wrapped. */
static void *_Atomic extension_calls[EXTENSION_CALL_COUNT];

/*
 * Queues. One that cannot have profiling is made as the program asked, which also gives its error.
 */

static cl_command_queue create_queue(cl_context context, cl_device_id device,
				     cl_command_queue_properties flags, cl_int *error)
{
	const struct disguise disguise = {};
	cl_command_queue queue = NULL;

	opencl_timers_start();
	if (!(flags & PROFILING) && device && opencl_space_of(device))
		queue = next_layer.clCreateCommandQueue(context, device, flags | PROFILING, error);
	if (queue) {
		opencl_timers_add_queue(queue, &disguise);
		return queue;
	}
	queue = next_layer.clCreateCommandQueue(context, device, flags, error);
	opencl_timers_add_queue(queue, NULL);
	return queue;
}

/* Fills @disguise with the @given properties, and @changed with profiling too. False if it cannot. */
static bool add_profiling(const cl_queue_properties *given, struct disguise *disguise,
			  struct disguise *changed)
{
	cl_queue_properties *flags = changed->properties;
	size_t count = 0;

	for (; given && given[count]; count += 2)
		if (count + 5 > ARRAY_SIZE(changed->properties))
			return false;
	if (count + 3 > ARRAY_SIZE(changed->properties))
		return false;
	*disguise = (struct disguise){ .bytes = given ? (count + 1) * sizeof(*given) : 0 };
	if (given)
		memcpy(disguise->properties, given, disguise->bytes);
	*changed = *disguise;
	while (*flags && *flags != CL_QUEUE_PROPERTIES)
		flags += 2;
	if (flags[1] & (PROFILING | CL_QUEUE_ON_DEVICE))
		return false;
	flags[0] = CL_QUEUE_PROPERTIES;
	flags[1] |= PROFILING;
	return true;
}

static cl_command_queue create_with(create_queue_fn create, cl_context context, cl_device_id device,
				    const cl_queue_properties *properties, cl_int *error)
{
	struct disguise disguise, changed;
	cl_command_queue queue = NULL;

	opencl_timers_start();
	if (device && opencl_space_of(device) && add_profiling(properties, &disguise, &changed))
		queue = create(context, device, changed.properties, error);
	if (queue) {
		opencl_timers_add_queue(queue, &disguise);
		return queue;
	}
	queue = create(context, device, properties, error);
	opencl_timers_add_queue(queue, NULL);
	return queue;
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
					       const cl_queue_properties *properties, cl_int *error)
{
	return create_with(next_layer.clCreateCommandQueueWithProperties, context, device,
			   properties, error);
}

static cl_command_queue create_by_extension(cl_context context, cl_device_id device,
					    const cl_queue_properties *properties, cl_int *error)
{
	return create_with(extension_calls[CREATE_QUEUE], context, device, properties, error);
}

/*
 * What the program sees
 */

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
			     void *value, size_t *bytes)
{
	struct disguise disguise;
	cl_int result;

	if ((name != CL_QUEUE_PROPERTIES && name != CL_QUEUE_PROPERTIES_ARRAY) ||
	    !opencl_queue_has_disguise(queue, &disguise))
		return next_layer.clGetCommandQueueInfo(queue, name, capacity, value, bytes);
	if (name == CL_QUEUE_PROPERTIES) {
		result = next_layer.clGetCommandQueueInfo(queue, name, capacity, value, bytes);
		if (!result && value)
			*(cl_command_queue_properties *)value &= ~PROFILING;
		return result;
	}
	if (value && capacity < disguise.bytes)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, disguise.properties, disguise.bytes);
	if (bytes)
		*bytes = disguise.bytes;
	return CL_SUCCESS;
}

/* NULL if it has none. */
static cl_command_queue queue_of(cl_event event)
{
	cl_command_queue queue = NULL;

	next_layer.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
				  NULL);
	return queue;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t capacity,
				 void *value, size_t *bytes)
{
	struct disguise disguise;

	if (opencl_queue_has_disguise(queue_of(event), &disguise))
		return CL_PROFILING_INFO_NOT_AVAILABLE;
	return next_layer.clGetEventProfilingInfo(event, name, capacity, value, bytes);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t capacity, void *value,
			     size_t *bytes)
{
	const cl_int result = next_layer.clGetEventInfo(event, name, capacity, value, bytes);

	if (!result && value && name == CL_EVENT_REFERENCE_COUNT && opencl_timers_hold_event(event))
		--*(cl_uint *)value;
	return result;
}

static void after_callbacks(cl_event event, cl_int status __attribute__((unused)),
			    void *data __attribute__((unused)))
{
	opencl_timers_set_has_callbacks(event, false);
}

/* The runtime takes all callbacks of an event at once, so one of the shim's tells when it has. */
static cl_int set_event_callback(cl_event event, cl_int status,
				 void (*callback)(cl_event, cl_int, void *), void *data)
{
	if (opencl_timers_set_has_callbacks(event, true) &&
	    next_layer.clSetEventCallback(event, CL_COMPLETE, after_callbacks, NULL))
		opencl_timers_set_has_callbacks(event, false);
	return next_layer.clSetEventCallback(event, status, callback, data);
}

/*
 * Waits and releases
 */

static cl_int collect_after(cl_int result)
{
	opencl_timers_collect();
	return result;
}

static cl_int finish(cl_command_queue queue)
{
	return collect_after(next_layer.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	return collect_after(next_layer.clWaitForEvents(count, events));
}

static cl_int release_queue(cl_command_queue queue)
{
	opencl_timers_let_go();
	return next_layer.clReleaseCommandQueue(queue);
}

static cl_int release_context(cl_context context)
{
	opencl_timers_let_go();
	return next_layer.clReleaseContext(context);
}

/*
 * Copies and fills. Each has a queue, then @parameters, and then the events.
 */

#define LIST(...) __VA_ARGS__
#define DEFINE_COPY(name, next, kind, is_blocking, parameters, arguments)                      \
	static cl_int name(cl_command_queue queue, LIST parameters, cl_uint wait_count,        \
			   const cl_event *waits, cl_event *event)                             \
	{                                                                                      \
		struct opencl_timer *timer = opencl_time_copy(queue, kind, &event);            \
		const cl_int result = (next)(queue, LIST arguments, wait_count, waits, event); \
                                                                                               \
		opencl_timer_end(timer, event, result);                                        \
		return (is_blocking) ? collect_after(result) : result;                         \
	}

DEFINE_COPY(read_buffer, next_layer.clEnqueueReadBuffer, WORK_COPY, blocks,
	    (cl_mem from, cl_bool blocks, size_t offset, size_t bytes, void *to),
	    (from, blocks, offset, bytes, to))
DEFINE_COPY(write_buffer, next_layer.clEnqueueWriteBuffer, WORK_COPY, blocks,
	    (cl_mem to, cl_bool blocks, size_t offset, size_t bytes, const void *from),
	    (to, blocks, offset, bytes, from))
DEFINE_COPY(copy_buffer, next_layer.clEnqueueCopyBuffer, WORK_COPY, false,
	    (cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t bytes),
	    (from, to, from_offset, to_offset, bytes))
DEFINE_COPY(fill_buffer, next_layer.clEnqueueFillBuffer, WORK_FILL, false,
	    (cl_mem to, const void *pattern, size_t pattern_bytes, size_t offset, size_t bytes),
	    (to, pattern, pattern_bytes, offset, bytes))

#define RECTANGLES                                                                          \
	const size_t *origin, const size_t *other_origin, const size_t *region, size_t row, \
		size_t slice, size_t other_row, size_t other_slice
#define THOSE_RECTANGLES origin, other_origin, region, row, slice, other_row, other_slice

DEFINE_COPY(read_rectangle, next_layer.clEnqueueReadBufferRect, WORK_COPY, blocks,
	    (cl_mem from, cl_bool blocks, RECTANGLES, void *to),
	    (from, blocks, THOSE_RECTANGLES, to))
DEFINE_COPY(write_rectangle, next_layer.clEnqueueWriteBufferRect, WORK_COPY, blocks,
	    (cl_mem to, cl_bool blocks, RECTANGLES, const void *from),
	    (to, blocks, THOSE_RECTANGLES, from))
DEFINE_COPY(copy_rectangle, next_layer.clEnqueueCopyBufferRect, WORK_COPY, false,
	    (cl_mem from, cl_mem to, RECTANGLES), (from, to, THOSE_RECTANGLES))

DEFINE_COPY(read_image, next_layer.clEnqueueReadImage, WORK_COPY, blocks,
	    (cl_mem from, cl_bool blocks, const size_t *origin, const size_t *region, size_t row,
	     size_t slice, void *to),
	    (from, blocks, origin, region, row, slice, to))
DEFINE_COPY(write_image, next_layer.clEnqueueWriteImage, WORK_COPY, blocks,
	    (cl_mem to, cl_bool blocks, const size_t *origin, const size_t *region, size_t row,
	     size_t slice, const void *from),
	    (to, blocks, origin, region, row, slice, from))
DEFINE_COPY(copy_image, next_layer.clEnqueueCopyImage, WORK_COPY, false,
	    (cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
	     const size_t *region),
	    (from, to, from_origin, to_origin, region))
DEFINE_COPY(copy_from_image, next_layer.clEnqueueCopyImageToBuffer, WORK_COPY, false,
	    (cl_mem from, cl_mem to, const size_t *origin, const size_t *region, size_t offset),
	    (from, to, origin, region, offset))
DEFINE_COPY(copy_to_image, next_layer.clEnqueueCopyBufferToImage, WORK_COPY, false,
	    (cl_mem from, cl_mem to, size_t offset, const size_t *origin, const size_t *region),
	    (from, to, offset, origin, region))
DEFINE_COPY(fill_image, next_layer.clEnqueueFillImage, WORK_FILL, false,
	    (cl_mem to, const void *color, const size_t *origin, const size_t *region),
	    (to, color, origin, region))

/* Intel's calls for its own kinds of memory have the parameters of those for shared memory. */
#define DEFINE_MEMORY_CALLS(copy, next_copy, fill, next_fill)                            \
	DEFINE_COPY(copy, (typeof(clEnqueueSVMMemcpy) *)(next_copy), WORK_COPY, blocks,  \
		    (cl_bool blocks, void *to, const void *from, size_t bytes),          \
		    (blocks, to, from, bytes))                                           \
	DEFINE_COPY(fill, (typeof(clEnqueueSVMMemFill) *)(next_fill), WORK_FILL, false,  \
		    (void *to, const void *pattern, size_t pattern_bytes, size_t bytes), \
		    (to, pattern, pattern_bytes, bytes))

DEFINE_MEMORY_CALLS(copy_shared, next_layer.clEnqueueSVMMemcpy, fill_shared,
		    next_layer.clEnqueueSVMMemFill)
DEFINE_MEMORY_CALLS(copy_memory, extension_calls[COPY_MEMORY], fill_memory,
		    extension_calls[FILL_MEMORY])

void opencl_timing_add_calls(cl_icd_dispatch *layer)
{
	layer->clCreateCommandQueue = create_queue;
	layer->clCreateCommandQueueWithProperties = create_with_properties;
	layer->clGetCommandQueueInfo = get_queue_info;
	layer->clGetEventProfilingInfo = get_profiling_info;
	layer->clGetEventInfo = get_event_info;
	layer->clSetEventCallback = set_event_callback;
	layer->clReleaseCommandQueue = release_queue;
	layer->clReleaseContext = release_context;
	layer->clFinish = finish;
	layer->clWaitForEvents = wait_for_events;
	layer->clEnqueueReadBuffer = read_buffer;
	layer->clEnqueueWriteBuffer = write_buffer;
	layer->clEnqueueCopyBuffer = copy_buffer;
	layer->clEnqueueFillBuffer = fill_buffer;
	layer->clEnqueueReadBufferRect = read_rectangle;
	layer->clEnqueueWriteBufferRect = write_rectangle;
	layer->clEnqueueCopyBufferRect = copy_rectangle;
	layer->clEnqueueReadImage = read_image;
	layer->clEnqueueWriteImage = write_image;
	layer->clEnqueueCopyImage = copy_image;
	layer->clEnqueueCopyImageToBuffer = copy_from_image;
	layer->clEnqueueCopyBufferToImage = copy_to_image;
	layer->clEnqueueFillImage = fill_image;
	layer->clEnqueueSVMMemcpy = copy_shared;
	layer->clEnqueueSVMMemFill = fill_shared;
}

void *opencl_timing_wrap(const char *name, void *function)
{
	static const struct {
		const char *name;
		void *function;
	} wrappers[EXTENSION_CALL_COUNT] = {
		[CREATE_QUEUE] = { "clCreateCommandQueueWithPropertiesKHR", create_by_extension },
		[COPY_MEMORY] = { "clEnqueueMemcpyINTEL", copy_memory },
		[FILL_MEMORY] = { "clEnqueueMemFillINTEL", fill_memory },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (!strcmp(name, wrappers[i].name) && claim_wrapper(&extension_calls[i], function))
			return wrappers[i].function;
	return function;
}
