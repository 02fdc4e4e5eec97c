// SPDX-License-Identifier: MIT
/* The program's kernels. Their launches are counted in the log. */
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

struct kernel {
	const void *handle; /* first, so that a pointer to a handle serves as a key */
	const void *module;
	_Atomic bool launched;
	char name[];
};

/*
 * Guards the tree. A kernel itself lives as long as its handle, which a launch needs too.
 *
 * Each launch takes this lock, and cannot afford to block signals for it. If a handler interrupts
 * the holder and calls exit(), this kind of mutex fails where another would deadlock.
 */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static void *tree;

/* The counts are the parent's to send. */
static void reset_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	tree = NULL;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

static int compare_handles(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)(*(const void *const *)left);
	const uintptr_t b = (uintptr_t)(*(const void *const *)right);

	return (a > b) - (a < b);
}

struct kernel *kernels_find(const void *handle)
{
	struct kernel **found, *kernel;

	if (pthread_mutex_lock(&lock))
		return NULL;
	found = tfind(&handle, &tree, compare_handles);
	kernel = found ? *found : NULL;
	pthread_mutex_unlock(&lock);
	return kernel;
}

struct kernel *kernels_add(const void *handle, const void *module, const char *name)
{
	const size_t name_bytes = strlen(name) + 1;
	struct kernel *made = calloc(1, sizeof(*made) + name_bytes), **found, *kernel;

	if (!made)
		return NULL;
	made->handle = handle;
	made->module = module;
	memcpy(made->name, name, name_bytes);

	if (pthread_mutex_lock(&lock)) {
		free(made);
		return NULL;
	}
	found = tsearch(made, &tree, compare_handles);
	kernel = found ? *found : NULL;
	pthread_mutex_unlock(&lock);
	if (kernel != made)
		free(made);
	else
		modules_count_kernels(module, 1);
	return kernel;
}

void kernel_before_launch(struct kernel *kernel)
{
	if (!kernel || kernel->launched)
		return;
	modules_will_run(kernel->module);
	kernel->launched = true;
}

void kernel_count_launch(struct kernel *kernel)
{
	if (kernel)
		++*log_launch_counter(0, "", kernel->name);
}

void kernels_forget(const void *handle)
{
	struct kernel **found, *kernel;

	if (pthread_mutex_lock(&lock))
		return;
	found = tfind(&handle, &tree, compare_handles);
	kernel = found ? *found : NULL;
	if (kernel)
		tdelete(&handle, &tree, compare_handles);
	pthread_mutex_unlock(&lock);
	if (!kernel)
		return;
	modules_count_kernels(kernel->module, -1);
	free(kernel);
}
