/* SPDX-License-Identifier: MIT */
/* Runs calls side by side, so that they take the time of one. The threads take no signals. */
#ifndef GPUTAP_BASE_TOGETHER_H
#define GPUTAP_BASE_TOGETHER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* How many CPUs the caller may run on, but at most @limit. */
size_t usable_cpus(size_t limit);

/*
 * Calls @function for each index below @count, and returns when all have returned. All but the first
 * run on threads of their own; or in turn, if no thread can be had.
 */
void run_together(void (*function)(void *context, size_t index), void *context, size_t count);

/* Calls @function on a new *@thread, which the caller must join. Returns false if none can be had. */
bool start_thread(pthread_t *thread, void *(*function)(void *argument), void *argument);

#endif /* GPUTAP_BASE_TOGETHER_H */
