// SPDX-License-Identifier: MIT
/*
 * The timers of each command list. An immediate list has those whose time is yet to be read. A regular
 * list keeps its timers until it is reset, and each run overwrites their events. So it ends with a
 * barrier that signals one more event, `done`, and a new run waits until the last one has been read.
 */
#include <stdlib.h>
#include <utlist.h>

#include "base/map.h"
#include "level-zero-timing.h"

/* A run may wait for something that the program does only after the call that waits for that run. */
#define MAX_WAIT_NS (2 * NSEC_PER_SEC)

#define IN_GRAPH NO_TIME("they are in a graph")
#define OVERRUN NO_TIME("their command list was executed again while it ran")
#define NO_EVENT NO_TIME("the runtime gave the shim no event for them")

enum run_state {
	RUN_NONE,
	RUN_IS_SUBMITTED, /* the call has not returned */
	RUN_IS_ACCEPTED,
	RUN_IS_WAITED_FOR, /* by a thread, so no other may reset `done` */
};

struct list {
	struct list *prev, *next; /* among the busy ones */
	bool is_busy; /* it has times to be read */
	struct list_traits traits;
	struct timed_gpu *gpu;
	struct stock *stock, *plain_stock;
	struct timer *timers; /* in the order of their appends */
	struct backlog backlog;

	/* The rest is for a regular list, up to its next reset. */
	enum run_state run;
	ze_event_handle_t done;
	const char *gap; /* why some of its launches have no timer; else NULL */
	const char *spoiled; /* why its events no longer tell which run they are of; else NULL */
};

static struct map lists; /* by handle; only those of Intel's GPUs */
static struct map queue_numbers; /* from the handle of a queue or an immediate list */
static struct list *busy_lists;

static struct list *find_list(const void *handle)
{
	return map_find(&lists, &handle, sizeof(handle));
}

static uint32_t number_of_queue(const void *handle)
{
	uint32_t *number;
	const int added = map_add(&queue_numbers, &handle, sizeof(handle), sizeof(*number),
				  &number);

	if (added > 0)
		*number = timing_number_queue();
	return added < 0 ? 0 : *number;
}

void timers_forget_queue(const void *queue)
{
	uint32_t *number = map_find(&queue_numbers, &queue, sizeof(queue));

	if (number)
		map_remove(&queue_numbers, number);
}

static void set_busy(struct list *list, bool is_busy)
{
	if (is_busy && !list->is_busy)
		DL_APPEND(busy_lists, list);
	else if (!is_busy && list->is_busy)
		DL_DELETE(busy_lists, list);
	list->is_busy = is_busy;
}

/* An event that the GPU may yet signal is not used again. It ends with its context. */
static void free_timer(struct list *list, struct timer *timer, bool gpu_is_done)
{
	if (!timer->is_borrowed && timer->event && gpu_is_done)
		stock_give_back(list->stock, timer->event);
	if (timer->kernel && launches_lock()) {
		kernel_release(timer->kernel);
		launches_unlock();
	}
	free(timer);
}

/*
 * Collecting
 */

/* Launches end nearly in order, so unless it @sweeps, it stops at the first that has not. */
static void collect_immediate(struct list *list, bool sweeps)
{
	struct timer *timer, *next;

	DL_FOREACH_SAFE(list->timers, timer, next) {
		if (timer_read(timer)) {
			DL_DELETE(list->timers, timer);
			list->backlog.count--;
			free_timer(list, timer, true);
		} else if (!sweeps) {
			break;
		}
	}
	set_busy(list, list->timers);
}

static void end_run(struct list *list, const char *cause)
{
	struct timer *timer;

	DL_FOREACH(list->timers, timer)
		timer_abandon(timer, cause);
	list->run = RUN_NONE;
	set_busy(list, false);
}

static void spoil(struct list *list, const char *cause)
{
	list->spoiled = cause;
	end_run(list, cause);
}

static void collect_run(struct list *list, bool sweeps)
{
	const bool is_done = !ze.EventQueryStatus(list->done);
	struct timer *timer;

	if (!is_done && !sweeps)
		return;
	DL_FOREACH(list->timers, timer) {
		timer_read(timer);
		if (is_done && !timer->is_borrowed)
			ze.EventHostReset(timer->event);
	}
	if (!is_done)
		return;
	ze.EventHostReset(list->done);
	end_run(list, NO_TIME("the program reset their events before they were read"));
}

static void collect(struct list *list, bool sweeps)
{
	if (list->traits.is_immediate)
		collect_immediate(list, sweeps);
	else if (list->run == RUN_IS_ACCEPTED)
		collect_run(list, sweeps);
}

static void collect_all(bool sweeps)
{
	struct list *list, *next;

	DL_FOREACH_SAFE(busy_lists, list, next)
		collect(list, sweeps);
}

void timers_collect(void)
{
	collect_all(false);
	timing_flush_soon();
}

static void collect_at_exit(void)
{
	if (!timing_lock())
		return;
	collect_all(true);
	timing_begin_exit();
	timing_unlock();
}

/* Reads the last run of a regular list, and waits for it if need be. */
static void finish_run(struct list *list)
{
	ze_event_handle_t done = list->done;

	if (list->run == RUN_IS_ACCEPTED) {
		list->run = RUN_IS_WAITED_FOR;
		timing_unlock();
		ze.EventHostSynchronize(done, MAX_WAIT_NS);
		timing_lock();
		if (!list->spoiled)
			collect_run(list, true);
		timing_flush_soon();
	}
	if (list->run != RUN_NONE)
		spoil(list, OVERRUN);
}

/*
 * The life of a list
 */

static void clear(struct list *list)
{
	/* A list that is reset has ended, but for the barrier, which the program knows nothing of. */
	const bool gpu_is_done = !list->traits.is_immediate && !list->spoiled;
	struct timer *timer, *next;

	end_run(list, NO_TIME("their command list was destroyed before they ended"));
	DL_FOREACH_SAFE(list->timers, timer, next)
		free_timer(list, timer, gpu_is_done);
	if (list->done && gpu_is_done)
		stock_give_back(list->plain_stock, list->done);
	list->timers = NULL;
	list->done = NULL;
	list->gap = NULL;
	list->spoiled = NULL;
}

void timers_reset_list(ze_command_list_handle_t handle)
{
	struct list *list = find_list(handle);

	if (!list || list->traits.is_immediate)
		return;
	finish_run(list);
	clear(list);
}

static void remove_list(struct list *list)
{
	collect(list, true);
	clear(list);
	timers_forget_queue(*(const void *const *)map_key(list));
	map_remove(&lists, list);
}

void timers_destroy_list(ze_command_list_handle_t handle)
{
	struct list *list = find_list(handle);

	if (!list)
		return;
	finish_run(list);
	remove_list(list);
	timing_flush_soon();
}

void timers_destroy_context(ze_context_handle_t context)
{
	struct list *list, *next;

	for (list = map_first(&lists); list; list = next) {
		next = map_next(list);
		if (list->traits.context == context)
			remove_list(list);
	}
	stocks_destroy(context);
	timing_flush();
}

static bool read_clock(void *device, uint64_t *ticks)
{
	uint64_t host_ns;

	return !ze.DeviceGetGlobalTimestamps(device, &host_ns, ticks);
}

/* NULL unless it is one of Intel's GPUs. */
static struct timed_gpu *add_gpu(ze_device_handle_t device)
{
	/* With this type, the timer's resolution is in Hz. */
	ze_device_properties_t properties = { .stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 };
	struct timed_gpu gpu = { .handle = device, .read_clock = read_clock };
	uint32_t bits;

	if (ze.DeviceGetProperties(device, &properties) || properties.type != ZE_DEVICE_TYPE_GPU ||
	    properties.vendorId != INTEL_VENDOR_ID || !properties.timerResolution)
		return NULL;
	bits = MIN(properties.timestampValidBits, properties.kernelTimestampValidBits);
	gpu.space = level_zero_space_of(device);
	gpu.hz = properties.timerResolution;
	gpu.tick_mask = bits < 64 ? (1ULL << bits) - 1 : UINT64_MAX;
	return timing_add_gpu(&gpu);
}

static void reset_in_child(void)
{
	lists = (struct map){};
	queue_numbers = (struct map){};
	busy_lists = NULL;
	events_reset_in_child();
	stocks_reset_in_child();
}

/* The runtime is loaded by now, and so is torn down only after the handler has run. */
static void watch_process(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
	atexit(collect_at_exit);
}

void timers_add_list(ze_command_list_handle_t handle, const struct list_traits *traits)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct list made = { .traits = *traits }, *list = find_list(handle);

	pthread_once(&once, watch_process);
	if (list)
		remove_list(list);
	made.gpu = timing_find_gpu(traits->device) ?: add_gpu(traits->device);
	if (!made.gpu)
		return;
	made.stock = stock_find(traits->context, traits->device, true);
	made.plain_stock = stock_find(traits->context, traits->device, false);
	if (made.stock && made.plain_stock &&
	    map_add(&lists, &handle, sizeof(ze_command_list_handle_t), sizeof(*list), &list) >= 0)
		*list = made;
	else
		timing_miss(made.gpu, NO_MEMORY_FOR_TIME);
}

void timers_close_list(ze_command_list_handle_t handle)
{
	struct list *list = find_list(handle);

	if (!list || list->traits.is_immediate || !list->timers || list->done || list->traits.cause)
		return;
	list->done = stock_take(list->plain_stock);
	if (!list->done || ze.CommandListAppendBarrier(handle, list->done, 0, NULL))
		list->spoiled = NO_EVENT;
}

/*
 * Appending
 */

/* What is appended to a regular list is missed only when it runs. */
static void miss(struct list *list, const char *cause)
{
	if (list->traits.is_immediate)
		timing_miss(list->gpu, cause);
	else
		list->gap = cause;
}

static uint32_t counter_of(const struct list *list, const struct timer *timer)
{
	uint32_t number;

	if (timer->kind != WORK_KERNEL)
		return timing_copy_counter(list->gpu, timer->kind);
	if (!timer->kernel || !launches_lock())
		return 0;
	number = kernel_counter_number(timer->kernel, NULL, timer->stack);
	launches_unlock();
	return number;
}

/* Just before it goes to the GPU. Returns whether it is awaited. */
static bool submit(struct list *list, struct timer *timer, uint32_t queue)
{
	if (timer->use != USE_TIMES_LAUNCH) {
		events_use(timer->event, timer->use);
		return false;
	}
	if (!list->spoiled &&
	    timing_submit(&timer->submission, list->gpu, counter_of(list, timer), queue))
		return timer_await(timer, list->traits.is_immediate);
	events_use(timer->event, USE_SIGNALS);
	return false;
}

void timers_note_append(ze_command_list_handle_t handle, ze_event_handle_t event,
			enum event_use use, const char *cause)
{
	struct list *list = find_list(handle);
	struct timer *timer = NULL;

	if (list && cause)
		miss(list, cause);
	if (!event || events_kind(event) != EVENT_WITH_TIMESTAMPS)
		return;
	if (list && !list->traits.cause && !lists_is_capturing(handle)) {
		if (list->traits.is_immediate) {
			events_use(event, use);
			return;
		}
		timer = malloc(sizeof(*timer));
	}
	if (!timer) {
		/* The shim cannot follow when this runs, and so must never borrow the event. */
		events_forget(event);
		return;
	}
	*timer = (struct timer){ .use = use, .event = event, .is_borrowed = true };
	DL_APPEND(list->timers, timer);
}

/* NULL if it can be timed. */
static const char *find_obstacle(struct list *list, ze_command_list_handle_t handle,
				 ze_event_handle_t event)
{
	if (list->traits.cause)
		return list->traits.cause;
	if (event && events_kind(event) == EVENT_UNKNOWN)
		return NO_TIME(
			"they signal an event that is shared, or that the shim does not know");
	return lists_is_capturing(handle) ? IN_GRAPH : NULL;
}

/* NULL if there is no memory or no event. */
static struct timer *make_timer(struct list *list, enum work_kind kind, const void *kernel,
				ze_event_handle_t event)
{
	struct timer *timer = calloc(1, sizeof(*timer));

	if (!timer)
		return NULL;
	timer->kind = kind;
	timer->is_borrowed = event && events_kind(event) == EVENT_WITH_TIMESTAMPS;
	timer->event = timer->is_borrowed ? event : stock_take(list->stock);
	timer->replaced = timer->is_borrowed ? NULL : event;
	if (!timer->event) {
		free(timer);
		return NULL;
	}
	if (kernel && launches_lock()) {
		timer->stack = stacks_latest();
		timer->kernel = kernel_find(kernel);
		if (timer->kernel)
			kernel_hold(timer->kernel);
		launches_unlock();
	}
	return timer;
}

struct timer *timers_before_append(ze_command_list_handle_t handle, enum work_kind kind,
				   const void *kernel, ze_event_handle_t *event)
{
	struct list *list = find_list(handle);
	const char *cause = list ? find_obstacle(list, handle, *event) : NULL;
	struct timer *timer = NULL;

	if (list && !cause && !backlog_has_room(&list->backlog, list->gpu)) {
		collect(list, false);
	} else if (list && !cause) {
		timer = make_timer(list, kind, kernel, *event);
		cause = timer ? NULL : NO_EVENT;
	}
	if (!timer) {
		timers_note_append(handle, *event, USE_SIGNALS, cause);
		return NULL;
	}
	if (list->traits.is_immediate && !submit(list, timer, number_of_queue(handle))) {
		free_timer(list, timer, true);
		return NULL;
	}
	*event = timer->event;
	return timer;
}

void timers_after_append(ze_command_list_handle_t handle, struct timer *timer, bool is_accepted)
{
	struct list *list = find_list(handle);

	if (!list)
		return;
	/* A list joins a capture by the very append that waits for a captured event. */
	if (!is_accepted || lists_is_capturing(handle)) {
		timer_abandon(timer, is_accepted ? IN_GRAPH : NULL);
		if (is_accepted && timer->is_borrowed)
			events_forget(timer->event);
		free_timer(list, timer, !is_accepted);
		return;
	}
	DL_APPEND(list->timers, timer);
	if (!list->traits.is_immediate)
		return;
	set_busy(list, true);
	if (backlog_add(&list->backlog) || list->traits.is_synchronous) {
		collect(list, false);
		timing_flush_soon();
	}
}

/*
 * Executing
 */

void timers_before_execute(const void *queue, ze_command_list_handle_t handle)
{
	struct list *list = find_list(handle);
	struct timer *timer;
	uint32_t number;

	if (!list || list->traits.is_immediate)
		return;
	finish_run(list);
	if (list->timers && !list->spoiled && (!list->done || lists_is_capturing(queue)))
		list->spoiled = list->done ? IN_GRAPH : NO_EVENT;
	if (list->gap || list->spoiled)
		timing_miss(list->gpu, list->gap ?: list->spoiled);

	number = number_of_queue(queue);
	DL_FOREACH(list->timers, timer)
		submit(list, timer, number);
	if (list->timers && !list->spoiled)
		list->run = RUN_IS_SUBMITTED;
}

void timers_after_execute(ze_command_list_handle_t handle, bool is_accepted)
{
	struct list *list = find_list(handle);

	if (!list || list->run != RUN_IS_SUBMITTED)
		return;
	if (!is_accepted) {
		end_run(list, NULL);
		return;
	}
	list->run = RUN_IS_ACCEPTED;
	set_busy(list, true);
}
