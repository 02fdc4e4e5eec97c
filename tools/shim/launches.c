// SPDX-License-Identifier: MIT
/* Launches are counted in the program, and sent when their kernel or the program ends. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim.h"

struct launches {
	void *kernel;
	char *name;
	uint64_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
/* Whose counts they are: a forked child has copies, which it must not send again. */
static _Atomic pid_t owner;

static int compare(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct launches *)left)->kernel;
	const uintptr_t b = (uintptr_t)((const struct launches *)right)->kernel;

	return (a > b) - (a < b);
}

static void send_and_free(void *node)
{
	struct launches *launches = node;

	if (launches->name)
		shim_send(CHANNEL_LAUNCHES, launches->count, launches->name);
	free(launches->name);
	free(launches);
}

static void count_first(void *kernel, char *name)
{
	struct launches *made = malloc(sizeof(*made)), **found = NULL;

	owner = getpid();
	pthread_mutex_lock(&lock);
	if (made) {
		*made = (struct launches){ kernel, name, 0 };
		found = tsearch(made, &tree, compare);
	}
	if (found)
		(*found)->count++;
	if (!found || *found != made) {
		free(made);
		free(name);
	}
	pthread_mutex_unlock(&lock);
}

void launches_count(void *kernel, char *(*name_of)(void *kernel))
{
	struct launches **found;

	pthread_mutex_lock(&lock);
	found = tfind(&kernel, &tree, compare);
	if (found)
		(*found)->count++;
	pthread_mutex_unlock(&lock);
	if (!found)
		count_first(kernel, name_of(kernel));
}

void launches_forget(void *kernel)
{
	struct launches **found, *launches;

	pthread_mutex_lock(&lock);
	found = tfind(&kernel, &tree, compare);
	launches = found ? *found : NULL;
	if (found)
		tdelete(&kernel, &tree, compare);
	pthread_mutex_unlock(&lock);
	if (launches)
		send_and_free(launches);
}

static __attribute__((destructor)) void send_the_rest(void)
{
	void *rest;

	if (!owner || owner != getpid())
		return;
	pthread_mutex_lock(&lock);
	rest = tree;
	tree = NULL;
	pthread_mutex_unlock(&lock);
	tdestroy(rest, send_and_free);
}
