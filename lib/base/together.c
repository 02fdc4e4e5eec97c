// SPDX-License-Identifier: MIT
#include <sched.h>
#include <signal.h>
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

bool start_thread(pthread_t *thread, void *(*function)(void *argument), void *argument)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(thread, NULL, function, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return !err;
}

void run_together(void (*function)(void *context, size_t index), void *context, size_t count)
{
	struct call *calls = count > 1 ? calloc(count, sizeof(*calls)) : NULL;
	int cancel_state;
	size_t i;

	/* The threads use the caller's memory. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	for (i = 1; calls && i < count; i++) {
		calls[i] = (struct call){ .function = function, .context = context, .index = i };
		calls[i].has_thread = start_thread(&calls[i].thread, run_call, &calls[i]);
	}
	for (i = 0; i < count; i++) {
		if (calls && calls[i].has_thread)
			pthread_join(calls[i].thread, NULL);
		else
			function(context, i);
	}
	free(calls);
	pthread_setcancelstate(cancel_state, NULL);
}
