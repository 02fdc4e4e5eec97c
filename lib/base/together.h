/* SPDX-License-Identifier: MIT */
/* Runs calls side by side, so that they take the time of one. */
#ifndef GPUTAP_BASE_TOGETHER_H
#define GPUTAP_BASE_TOGETHER_H

#include <stddef.h>

/* How many CPUs the caller may run on, but at most @limit. */
size_t usable_cpus(size_t limit);

/*
 * Calls @function for each index below @count, and returns when all have returned. All but the first
 * run on threads of their own, which take no signals; or in turn, if no thread can be had.
 */
void run_together(void (*function)(void *context, size_t index), void *context, size_t count);

#endif /* GPUTAP_BASE_TOGETHER_H */
