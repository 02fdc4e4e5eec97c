// SPDX-License-Identifier: MIT
/*
 * Holds the event of each OpenCL command until it has ended. The runtime runs the program's callbacks
 * from within a query of an event, so none is made under the lock. Nor is one made before the runtime
 * has run them itself: they may need a lock that the program holds while it launches or waits.
 */
#include <stdlib.h>
#include <utlist.h>

#include "base/map.h"
#include "opencl-timing.h"

struct opencl_timer {
	struct opencl_timer *prev, *next;
	struct queue *queue;
	struct submission submission;
	cl_event event;
	bool has_callbacks; /* which the runtime has yet to run */
};

/* It stays until another has its handle, since the program can ask about events that outlive it. */
struct queue {
	struct queue *prev, *next; /* among the busy ones, while it has timers */
	struct timed_gpu *gpu; /* NULL unless it is one of Intel's */
	const struct address_space *space;
	bool has_profiling;
	bool has_disguise;
	struct disguise disguise;
	uint32_t number;
	struct opencl_timer *timers; /* the oldest first */
	struct backlog backlog;
};

static _Atomic bool is_started;
static struct map queues; /* by handle */
static struct map held_events; /* from each to a pointer to its timer */
static struct queue *busy_queues;

static bool read_clock(void *device, uint64_t *ticks)
{
	cl_ulong host_ns;

	return next_layer.clGetDeviceAndHostTimer &&
	       !next_layer.clGetDeviceAndHostTimer(device, ticks, &host_ns);
}

static void describe(struct queue *queue, cl_command_queue handle)
{
	struct timed_gpu gpu = { .hz = NSEC_PER_SEC,
				 .tick_mask = UINT64_MAX,
				 .read_clock = read_clock };
	cl_command_queue_properties flags = 0;

	queue->gpu = NULL;
	queue->space = opencl_space_of_queue(handle);
	if (!queue->space ||
	    next_layer.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(gpu.handle),
					     &gpu.handle, NULL))
		return;
	gpu.space = *queue->space;
	queue->gpu = timing_find_gpu(gpu.handle) ?: timing_add_gpu(&gpu);
	next_layer.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof(flags), &flags, NULL);
	queue->has_profiling = flags & CL_QUEUE_PROFILING_ENABLE;
	queue->number = timing_number_queue();
}

/* NULL if there is no memory. A queue from an unknown extension is first seen at its first command. */
static struct queue *find_or_add_queue(cl_command_queue handle, bool is_new)
{
	struct queue *queue;
	const int added = map_add(&queues, &handle, sizeof(cl_command_queue), sizeof(*queue),
				  &queue);

	if (added < 0)
		return NULL;
	if (added || is_new)
		describe(queue, handle);
	return queue;
}

void opencl_timers_add_queue(cl_command_queue handle, const struct disguise *disguise)
{
	struct queue *queue;

	if (!handle || !timing_lock())
		return;
	queue = find_or_add_queue(handle, true);
	if (queue)
		queue->has_disguise = disguise;
	if (queue && disguise)
		queue->disguise = *disguise;
	timing_unlock();
}

bool opencl_queue_has_disguise(cl_command_queue handle, struct disguise *disguise)
{
	const struct queue *queue;
	bool found;

	if (!timing_lock())
		return false;
	queue = map_find(&queues, &handle, sizeof(cl_command_queue));
	found = queue && queue->has_disguise;
	if (found)
		*disguise = queue->disguise;
	timing_unlock();
	return found;
}

static struct opencl_timer **find_held(cl_event event)
{
	return map_find(&held_events, &event, sizeof(cl_event));
}

bool opencl_timers_hold_event(cl_event event)
{
	bool is_held;

	if (!timing_lock())
		return false;
	is_held = find_held(event);
	timing_unlock();
	return is_held;
}

bool opencl_timers_set_has_callbacks(cl_event event, bool has_callbacks)
{
	struct opencl_timer **timer;

	if (!timing_lock())
		return false;
	timer = find_held(event);
	if (timer)
		(*timer)->has_callbacks = has_callbacks;
	timing_unlock();
	return timer;
}

static void link_timer(struct opencl_timer *timer, bool is_oldest)
{
	struct queue *queue = timer->queue;

	if (!queue->timers)
		DL_APPEND(busy_queues, queue);
	if (is_oldest)
		DL_PREPEND(queue->timers, timer);
	else
		DL_APPEND(queue->timers, timer);
}

static struct opencl_timer *take_oldest(struct queue *queue)
{
	struct opencl_timer *timer = queue->timers;

	DL_DELETE(queue->timers, timer);
	if (!queue->timers)
		DL_DELETE(busy_queues, queue);
	return timer;
}

static cl_int get_time(cl_event event, cl_profiling_info name, cl_ulong *ns)
{
	return next_layer.clGetEventProfilingInfo(event, name, sizeof(*ns), ns, NULL);
}

enum outcome {
	RUNS,
	HAS_ENDED,
	HAS_FAILED,
};

static enum outcome read_event(cl_event event, cl_ulong *start, cl_ulong *end)
{
	const cl_int result = get_time(event, CL_PROFILING_COMMAND_END, end);
	cl_int status;
	bool has_times;

	if (result == CL_PROFILING_INFO_NOT_AVAILABLE)
		return RUNS;
	has_times = !result && !get_time(event, CL_PROFILING_COMMAND_START, start) &&
		    !next_layer.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
					       sizeof(status), &status, NULL) &&
		    status == CL_COMPLETE;
	return has_times ? HAS_ENDED : HAS_FAILED;
}

/* At the exit the runtime would run them anyway, but too late for the shim. */
static bool awaits_callbacks(const struct opencl_timer *timer)
{
	return timer->has_callbacks && !timing_is_exiting();
}

/* Intel's runtime crashes if a context of several GPUs ends within the release of its last event. */
static void release_event(cl_event event)
{
	cl_context context = NULL;

	if (!next_layer.clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL))
		next_layer.clRetainContext(context);
	next_layer.clReleaseEvent(event);
	if (context)
		next_layer.clReleaseContext(context);
}

/* It drops the lock for a time, since the event's queue and context can end with it. */
static void release(struct opencl_timer *timer)
{
	timer->queue->backlog.count--;
	map_remove(&held_events, find_held(timer->event));
	timing_unlock();
	release_event(timer->event);
	free(timer);
	timing_lock();
}

/* The caller holds the lock, which this drops for a time. It stops at the first that still runs. */
static void collect(struct queue *queue)
{
	struct opencl_timer *timer;
	enum outcome outcome;
	cl_ulong start, end;

	while (queue->timers && !awaits_callbacks(queue->timers)) {
		timer = take_oldest(queue);
		timing_unlock();
		outcome = read_event(timer->event, &start, &end);
		timing_lock();
		if (outcome == RUNS || awaits_callbacks(timer)) {
			link_timer(timer, true);
			break;
		}
		if (outcome == HAS_ENDED)
			timing_add(&timer->submission, start, end);
		else
			timing_miss(timer->submission.gpu, NO_TIME("they failed"));
		release(timer);
	}
	timing_flush_soon();
}

/* The list changes while the lock is dropped, so each queue in turn goes to its end. */
static void collect_all(void)
{
	struct queue *queue;
	size_t count;

	DL_COUNT(busy_queues, queue, count);
	while (count-- && (queue = busy_queues)) {
		DL_DELETE(busy_queues, queue);
		DL_APPEND(busy_queues, queue);
		collect(queue);
	}
}

void opencl_timers_collect(void)
{
	if (!timing_lock())
		return;
	collect_all();
	timing_unlock();
}

/* Late in the exit, the runtime takes releases and no other call. */
void opencl_timers_let_go(void)
{
	if (!timing_lock())
		return;
	if (!timing_is_exiting())
		collect_all();
	timing_unlock();
}

static void collect_at_exit(void)
{
	if (!timing_lock())
		return;
	timing_begin_exit();
	collect_all();
	timing_unlock();
}

static void reset_in_child(void)
{
	queues = (struct map){};
	held_events = (struct map){};
	busy_queues = NULL;
}

/* The runtime is loaded by now, and so is torn down only after the handler has run. */
void opencl_timers_start(void)
{
	if (atomic_exchange(&is_started, true))
		return;
	pthread_atfork(NULL, NULL, reset_in_child);
	open_library_at(next_layer.clGetEventProfilingInfo, RTLD_NODELETE);
	atexit(collect_at_exit);
}

static uint32_t kernel_counter(const struct queue *queue, cl_kernel handle)
{
	struct kernel *kernel;
	uint32_t number;

	if (!launches_lock())
		return 0;
	kernel = kernel_find(handle);
	number = kernel ? kernel_counter_number(kernel, queue->space, stacks_latest()) : 0;
	launches_unlock();
	return number;
}

static struct opencl_timer *make_timer(struct queue *queue, enum work_kind kind, cl_kernel kernel)
{
	struct opencl_timer timer = { .queue = queue }, *copy;
	uint32_t counter;

	if (!queue->has_profiling) {
		timing_miss(queue->gpu, NO_TIME("their OpenCL queue has no profiling"));
		return NULL;
	}
	if (!backlog_has_room(&queue->backlog, queue->gpu)) {
		collect(queue);
		return NULL;
	}
	counter = kind == WORK_KERNEL ? kernel_counter(queue, kernel) :
					timing_copy_counter(queue->gpu, kind);
	if (!timing_submit(&timer.submission, queue->gpu, counter, queue->number))
		return NULL;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = timer;
	else
		timing_miss(queue->gpu, NO_MEMORY_FOR_TIME);
	return copy;
}

static struct opencl_timer *begin(cl_command_queue handle, enum work_kind kind, cl_kernel kernel,
				  cl_event **event)
{
	struct opencl_timer *timer;
	struct queue *queue;

	if (!is_started || !handle || !timing_lock())
		return NULL;
	queue = find_or_add_queue(handle, false);
	timer = queue && queue->gpu ? make_timer(queue, kind, kernel) : NULL;
	timing_unlock();
	if (timer && !*event)
		*event = &timer->event;
	return timer;
}

struct opencl_timer *opencl_time_launch(cl_command_queue handle, cl_kernel kernel, cl_event **event)
{
	return begin(handle, WORK_KERNEL, kernel, event);
}

struct opencl_timer *opencl_time_copy(cl_command_queue handle, enum work_kind kind,
				      cl_event **event)
{
	return begin(handle, kind, NULL, event);
}

/* False if there is no memory. Otherwise @timer may be freed already. */
static bool hold(struct opencl_timer *timer)
{
	struct opencl_timer **entry;

	if (map_add(&held_events, &timer->event, sizeof(cl_event), sizeof(void *), &entry) <= 0) {
		timing_miss(timer->submission.gpu, NO_MEMORY_FOR_TIME);
		return false;
	}
	*entry = timer;
	link_timer(timer, false);
	if (backlog_add(&timer->queue->backlog))
		collect(timer->queue);
	return true;
}

cl_int opencl_timer_end(struct opencl_timer *timer, const cl_event *event, cl_int result)
{
	bool is_held = false;

	if (!timer)
		return result;
	if (!result && event != &timer->event) {
		timer->event = *event;
		next_layer.clRetainEvent(*event);
	}
	if (!result && timing_lock()) {
		is_held = hold(timer);
		timing_unlock();
	}
	if (is_held)
		return result;
	if (!result)
		next_layer.clReleaseEvent(timer->event);
	free(timer);
	return result;
}
