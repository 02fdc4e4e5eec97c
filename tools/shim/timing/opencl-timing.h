/* SPDX-License-Identifier: MIT */
/* Timing for OpenCL. Each queue is made with profiling, which the program is not shown. */
#ifndef GPUTAP_SHIM_TIMING_OPENCL_TIMING_H
#define GPUTAP_SHIM_TIMING_OPENCL_TIMING_H

#include "../opencl-layer.h"
#include "timing.h"

/*
 * opencl-calls.c
 */

/* Adds to @layer the calls that only timing needs. */
void opencl_timing_add_calls(cl_icd_dispatch *layer);
/* A wrapper for the @function of an extension, or that function itself. */
void *opencl_timing_wrap(const char *name, void *function);

/*
 * opencl-timers.c. These take timing_lock() themselves.
 */

struct opencl_timer;

/* Before the first queue. Until then, the calls below do nothing. */
void opencl_timers_start(void);

/* What the program asked for, of a queue that has profiling only for the shim. */
struct disguise {
	cl_queue_properties properties[16];
	size_t bytes; /* 0 if it gave no array of them */
};

/* A new queue has this @handle. @disguise is NULL if the queue is as the program wanted it. */
void opencl_timers_add_queue(cl_command_queue handle, const struct disguise *disguise);
/* Whether it has one. It is then copied to *@disguise. */
bool opencl_queue_has_disguise(cl_command_queue handle, struct disguise *disguise);
/* Whether the shim holds a reference to @event. */
bool opencl_timers_hold_event(cl_event event);
/* Says whether the runtime has yet to run callbacks of @event. Returns whether the shim holds it. */
bool opencl_timers_set_has_callbacks(cl_event event, bool has_callbacks);

/*
 * Before a command is enqueued. If *@event is NULL, these point it to a place for the shim's event.
 * They return NULL if the command is not timed.
 */
struct opencl_timer *opencl_time_launch(cl_command_queue handle, cl_kernel kernel,
					cl_event **event);
struct opencl_timer *opencl_time_copy(cl_command_queue handle, enum work_kind kind,
				      cl_event **event);
/* Afterwards, with that call's @result, which it returns. @timer may be NULL. */
cl_int opencl_timer_end(struct opencl_timer *timer, const cl_event *event, cl_int result);
/* Takes the times of all that has ended. Call it when the program has waited for something. */
void opencl_timers_collect(void);
/* The same before the release of a queue or context, which an event would keep alive. */
void opencl_timers_let_go(void);

#endif /* GPUTAP_SHIM_TIMING_OPENCL_TIMING_H */
