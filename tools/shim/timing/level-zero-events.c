// SPDX-License-Identifier: MIT
/*
 * The program's events. A borrowed event is the program's to reset, reuse or destroy at any time, and
 * until the launch ends it may still show an earlier signal. So the shim takes timestamps from it only
 * if it knows that earlier signal, and sees that both have changed.
 */
#include <utlist.h>

#include "base/map.h"
#include "level-zero-timing.h"

/* ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, which is newer than some headers. */
#define COUNTER_BASED_POOL 0x20014
/* ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP, likewise. */
#define MAPPED_TIMESTAMPS (1 << 3)

#define TAKEN_BACK NO_TIME("the program reset, reused or destroyed their events before they ended")

struct event {
	struct event *prev, *next; /* in its pool */
	struct pool *pool; /* may be NULL */
	enum event_kind kind;
	bool is_counter_based; /* each append to an immediate list then starts it afresh */
	bool is_unsettled; /* it may show, or yet get, a signal that the shim has not read */
	ze_kernel_timestamp_data_t last; /* what the shim read last */
	struct timer *reader; /* which awaits it */
};

struct pool {
	enum event_kind kind;
	bool is_counter_based;
	struct event *events;
};

static struct map pools, events; /* by handle */

void events_reset_in_child(void)
{
	pools = (struct map){};
	events = (struct map){};
}

static struct event *find_event(ze_event_handle_t handle)
{
	return map_find(&events, &handle, sizeof(ze_event_handle_t));
}

enum event_kind events_kind(ze_event_handle_t handle)
{
	const struct event *event = find_event(handle);

	return event ? event->kind : EVENT_UNKNOWN;
}

bool timer_await(struct timer *timer, bool is_immediate)
{
	struct event *event = timer->is_borrowed ? find_event(timer->event) : NULL;

	if (event)
		events_use(timer->event, USE_TIMES_LAUNCH);
	if (event && event->is_counter_based && is_immediate)
		event->is_unsettled = false;
	timer->is_awaited = !timer->is_borrowed || (event && !event->is_unsettled);
	if (!timer->is_awaited)
		timing_miss(
			timer->submission.gpu,
			NO_TIME("the program used their events again with no reset by the host"));
	else if (event)
		event->reader = timer;
	return timer->is_awaited;
}

void timer_abandon(struct timer *timer, const char *cause)
{
	struct event *event;

	if (!timer->is_awaited)
		return;
	timer->is_awaited = false;
	if (cause)
		timing_miss(timer->submission.gpu, cause);
	event = timer->is_borrowed ? find_event(timer->event) : NULL;
	if (event) {
		event->reader = NULL;
		event->is_unsettled = cause;
	}
}

/* The status comes first, since a query of timestamps can wait for them. */
bool timer_read(struct timer *timer)
{
	ze_kernel_timestamp_result_t stamps;
	struct event *event;
	ze_result_t result;

	if (!timer->is_awaited)
		return true;
	result = ze.EventQueryStatus(timer->event);
	if (!result)
		result = ze.EventQueryKernelTimestamp(timer->event, &stamps);
	if (result == ZE_RESULT_NOT_READY)
		return false;
	if (result) {
		timer_abandon(timer, NO_TIME("they failed"));
		return true;
	}

	event = timer->is_borrowed ? find_event(timer->event) : NULL;
	if (event && (stamps.global.kernelStart == event->last.kernelStart ||
		      stamps.global.kernelEnd == event->last.kernelEnd))
		return false;
	if (event) {
		event->last = stamps.global;
		event->reader = NULL;
	}
	timer->is_awaited = false;
	timing_add(&timer->submission, stamps.global.kernelStart, stamps.global.kernelEnd);
	return true;
}

static void take_back(struct event *event)
{
	if (event->reader && !timer_read(event->reader))
		timer_abandon(event->reader, TAKEN_BACK);
}

void events_use(ze_event_handle_t handle, enum event_use use)
{
	struct event *event = find_event(handle);

	if (!event)
		return;
	take_back(event);
	event->is_unsettled |= use == USE_SIGNALS;
}

/* If the signal has not come, it may yet come after the reset. */
void events_reset(ze_event_handle_t handle)
{
	struct event *event = find_event(handle);

	if (!event || event->kind != EVENT_WITH_TIMESTAMPS)
		return;
	take_back(event);
	if (event->is_unsettled && !ze.EventQueryStatus(handle))
		event->is_unsettled = false;
}

static void forget(struct event *event)
{
	take_back(event);
	if (event->pool)
		DL_DELETE(event->pool->events, event);
	map_remove(&events, event);
}

void events_forget(ze_event_handle_t handle)
{
	struct event *event = find_event(handle);

	if (event)
		forget(event);
}

/* An event can end unseen, with its context. NULL if there is no memory: it then stays unknown. */
static struct event *add_event(ze_event_handle_t handle)
{
	struct event *event;

	events_forget(handle);
	if (map_add(&events, &handle, sizeof(ze_event_handle_t), sizeof(*event), &event) < 0)
		return NULL;
	return event;
}

void events_add_single(ze_event_handle_t handle, enum event_kind kind)
{
	struct event *event = add_event(handle);

	if (event)
		*event = (struct event){ .kind = kind, .is_counter_based = true };
}

void events_add(ze_event_handle_t handle, ze_event_pool_handle_t pool_handle)
{
	struct pool *pool = map_find(&pools, &pool_handle, sizeof(ze_event_pool_handle_t));
	struct event *event = add_event(handle);

	if (!event || !pool)
		return;
	event->pool = pool;
	event->kind = pool->kind;
	event->is_counter_based = pool->is_counter_based;
	DL_APPEND(pool->events, event);
}

void events_destroy_pool(ze_event_pool_handle_t handle)
{
	struct pool *pool = map_find(&pools, &handle, sizeof(ze_event_pool_handle_t));
	struct event *event, *next;

	if (!pool)
		return;
	DL_FOREACH_SAFE(pool->events, event, next)
		forget(event);
	map_remove(&pools, pool);
}

void events_add_pool(ze_event_pool_handle_t handle, const ze_event_pool_desc_t *description)
{
	const bool has_timestamps = description->flags &
				    (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | MAPPED_TIMESTAMPS);
	const ze_base_desc_t *extension = description->pNext;
	struct pool *pool;

	events_destroy_pool(handle);
	/* Another process can reset or signal a shared event. */
	if ((has_timestamps && description->flags & ZE_EVENT_POOL_FLAG_IPC) ||
	    map_add(&pools, &handle, sizeof(ze_event_pool_handle_t), sizeof(*pool), &pool) < 0)
		return;
	pool->kind = has_timestamps ? EVENT_WITH_TIMESTAMPS : EVENT_PLAIN;
	pool->is_counter_based = extension && (uint32_t)extension->stype == COUNTER_BASED_POOL;
}
