/* SPDX-License-Identifier: MIT */
/*
 * Timing for Level Zero. A launch can signal only one event, and that event takes its timestamps.
 *
 * - If the program gives none, the shim gives one of its own.
 * - If the program's event takes no timestamps, the shim gives its own in its place, and appends a
 *   barrier that signals the program's. So the program can do with its event what it likes.
 * - If the program's event takes timestamps, it must keep those of the launch. The shim then borrows
 *   it: it reads it after the launch, and at the latest before the program uses it anew.
 *
 * But for the calls of level-zero-calls.c, all here needs timing_lock().
 */
#ifndef GPUTAP_SHIM_TIMING_LEVEL_ZERO_TIMING_H
#define GPUTAP_SHIM_TIMING_LEVEL_ZERO_TIMING_H

#include "../level-zero-tracer.h"
#include "base/vector.h"
#include "timing.h"

/*
 * level-zero-calls.c
 */

/* The loader's functions, each named as it is without "ze". */
#define FOR_EACH_LOADER_CALL(action)                                                          \
	action(DeviceGetProperties) action(DeviceGetGlobalTimestamps) action(EventPoolCreate) \
		action(EventPoolDestroy) action(EventCreate) action(EventDestroy)             \
			action(EventQueryStatus) action(EventQueryKernelTimestamp)            \
				action(EventHostReset) action(EventHostSynchronize)           \
					action(CommandListAppendBarrier)                      \
						action(CommandListAppendSignalEvent)
#define DECLARE_LOADER_CALL(name) typeof(&ze##name) name;

extern struct loader_calls {
	FOR_EACH_LOADER_CALL(DECLARE_LOADER_CALL)
} ze;

extern const struct traced_call timing_calls[];

/* False if the loader lacks a function. */
bool level_zero_timing_attach(void *loader);

/*
 * level-zero-stock.c: the shim's own events
 */

struct stock;

/* That of one context and GPU; NULL if there is no memory. It lasts as long as the context. */
struct stock *stock_find(ze_context_handle_t context, ze_device_handle_t device,
			 bool has_timestamps);
/* An event that is not signalled, or NULL if none can be made. */
ze_event_handle_t stock_take(struct stock *stock);
/* Resets @event for its next use. The GPU must be done with it. */
void stock_give_back(struct stock *stock, ze_event_handle_t event);
void stocks_destroy(ze_context_handle_t context);
void stocks_reset_in_child(void);

/*
 * level-zero-events.c: the program's events, and the reading of any event
 */

/* What an append does with an event of the program. */
enum event_use {
	USE_TIMES_LAUNCH,
	USE_SIGNALS,
	USE_RESETS,
};

/* An append that is timed, or that uses an event which the shim may borrow. */
struct timer {
	struct timer *prev, *next; /* in its list */
	enum event_use use;
	enum work_kind kind;
	struct kernel *kernel; /* held; NULL for a copy, or if it is unknown */
	struct cpu_stack *stack; /* of a kernel's append; or NULL */
	ze_event_handle_t event;
	bool is_borrowed; /* else `event` is from a stock */
	ze_event_handle_t replaced; /* the program's event, which the barrier signals; or NULL */
	bool is_awaited; /* it was submitted, and its time is yet to be read */
	struct submission submission;
};

enum event_kind {
	EVENT_UNKNOWN,
	EVENT_PLAIN,
	EVENT_WITH_TIMESTAMPS,
};

void events_add_pool(ze_event_pool_handle_t pool, const ze_event_pool_desc_t *description);
void events_destroy_pool(ze_event_pool_handle_t pool);
void events_add(ze_event_handle_t event, ze_event_pool_handle_t pool);
/* For a counter-based event, which has no pool. */
void events_add_single(ze_event_handle_t event, enum event_kind kind);
void events_forget(ze_event_handle_t event);
enum event_kind events_kind(ze_event_handle_t event);
/* Before the host resets @event. */
void events_reset(ze_event_handle_t event);
/* Before a command is submitted that signals or resets @event, and is not timed by it. */
void events_use(ze_event_handle_t event, enum event_use use);
/* Before a launch is submitted. False if its borrowed event could be taken for an earlier signal. */
bool timer_await(struct timer *timer, bool is_immediate);
/* Takes the time if the launch has ended. Returns whether it is no longer awaited. */
bool timer_read(struct timer *timer);
/* Stops awaiting it. With a @cause it may yet run; with NULL it was never submitted. */
void timer_abandon(struct timer *timer, const char *cause);
void events_reset_in_child(void);

/*
 * level-zero-timers.c: the timers of each command list
 */

struct list_traits {
	ze_context_handle_t context;
	ze_device_handle_t device;
	bool is_immediate;
	bool is_synchronous;
	const char *cause; /* why its launches cannot be timed; else NULL */
};

void timers_add_list(ze_command_list_handle_t list, const struct list_traits *traits);
/* These two can drop the lock for a time, to wait for the list's last run. */
void timers_reset_list(ze_command_list_handle_t list);
void timers_destroy_list(ze_command_list_handle_t list);
void timers_close_list(ze_command_list_handle_t list);
void timers_destroy_context(ze_context_handle_t context);
void timers_forget_queue(const void *queue);

/*
 * Around the append of a launch or a copy. The first may replace *@event, and returns NULL if there
 * is nothing for the second to do. @kernel is NULL for a copy.
 */
struct timer *timers_before_append(ze_command_list_handle_t list, enum work_kind kind,
				   const void *kernel, ze_event_handle_t *event);
void timers_after_append(ze_command_list_handle_t list, struct timer *timer, bool is_accepted);
/* Before any other append that uses @event. @cause is set if that launches something. */
void timers_note_append(ze_command_list_handle_t list, ze_event_handle_t event, enum event_use use,
			const char *cause);

/* Around the execution of a regular @list by a queue or an immediate list. The first may wait. */
void timers_before_execute(const void *queue, ze_command_list_handle_t list);
void timers_after_execute(ze_command_list_handle_t list, bool is_accepted);

/* Takes the times of all that has ended. */
void timers_collect(void);

#endif /* GPUTAP_SHIM_TIMING_LEVEL_ZERO_TIMING_H */
