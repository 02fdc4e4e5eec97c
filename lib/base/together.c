// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/together.h"
#include "base/util.h"

struct call {
	void (*function)(void *context, size_t index);
	void *context;
	size_t index;
	pthread_t thread;
	bool has_thread;
};

size_t usable_cpus(size_t limit)
{
	cpu_set_t allowed;

	/* This fails only if the machine has more CPUs than the set can hold. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return limit;
	return MIN(limit, (size_t)CPU_COUNT(&allowed));
}

static void *run_call(void *argument)
{
	const struct call *call = argument;

	call->function(call->context, call->index);
	return NULL;
}

static void start_threads(struct call *calls, size_t count, struct call each)
{
	sigset_t all, old;
	size_t i;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	for (i = 1; i < count; i++) {
		calls[i] = each;
		calls[i].index = i;
		calls[i].has_thread = !pthread_create(&calls[i].thread, NULL, run_call, &calls[i]);
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void run_together(void (*function)(void *context, size_t index), void *context, size_t count)
{
	struct call *calls = count > 1 ? calloc(count, sizeof(*calls)) : NULL;
	int cancel_state;
	size_t i;

	/* The threads use the caller's memory. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (calls)
		start_threads(calls, count,
			      (struct call){ .function = function, .context = context });
	for (i = 0; i < count; i++) {
		if (calls && calls[i].has_thread)
			pthread_join(calls[i].thread, NULL);
		else
			function(context, i);
	}
	free(calls);
	pthread_setcancelstate(cancel_state, NULL);
}
