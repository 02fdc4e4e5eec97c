// SPDX-License-Identifier: MIT
/* The program's kernels, and the log's counter for each of them on each GPU. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "launches.h"

/* A GPU on which a kernel has been launched. */
struct target {
	struct target *next;
	const struct address_space *key; /* as kernel_prepare() gets it */
	struct address_space space;
	uint64_t module_number;
	_Atomic uint64_t *counter;
	unsigned int epoch; /* of the counter */
};

struct kernel {
	const void *module;
	size_t holds;
	struct target *targets;
	char name[];
};

/*
 * Each launch takes this lock, and cannot afford to block signals for it. If a handler interrupts
 * the holder and calls exit(), this kind of mutex fails where another would deadlock.
 */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct map kernels; /* from a handle to a pointer to its kernel */

static void reset_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	kernels = (struct map){};
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

bool launches_lock(void)
{
	return !pthread_mutex_lock(&lock);
}

void launches_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

struct kernel *kernel_find(const void *handle)
{
	struct kernel **entry = map_find(&kernels, &handle, sizeof(handle));

	return entry ? *entry : NULL;
}

struct kernel *kernel_hold(struct kernel *kernel)
{
	kernel->holds++;
	return kernel;
}

void kernel_release(struct kernel *kernel)
{
	struct target *target;

	if (--kernel->holds)
		return;
	while ((target = kernel->targets)) {
		kernel->targets = target->next;
		free(target);
	}
	free(kernel);
}

static struct target *add_target(struct kernel *kernel, const struct address_space *key)
{
	struct address_space space = key ? *key :
					   (struct address_space){ .runtime = RUNTIME_LEVEL_ZERO };
	const uint64_t module_number = modules_will_run(kernel->module, &space);
	struct target *target = malloc(sizeof(*target));

	if (!target)
		return NULL;
	*target = (struct target){
		.next = kernel->targets,
		.key = key,
		.space = space,
		.module_number = module_number,
	};
	kernel->targets = target;
	return target;
}

_Atomic uint64_t *kernel_prepare(struct kernel *kernel, const struct address_space *space)
{
	struct target *target = kernel->targets;
	unsigned int epoch;

	while (target && target->key != space)
		target = target->next;
	target = target ?: add_target(kernel, space);
	if (!target)
		return NULL;

	/* The epoch is read first, so that a mark in between makes the next launch ask again. */
	epoch = log_epoch;
	if (!target->counter || target->epoch != epoch) {
		target->counter = log_launch_counter(target->module_number, target->space.device,
						     kernel->name);
		target->epoch = epoch;
	}
	return target->counter;
}

_Atomic uint64_t *kernels_before_launch(const void *handle, const struct address_space *space)
{
	_Atomic uint64_t *counter;
	struct kernel *kernel;

	if (!launches_lock())
		return NULL;
	kernel = kernel_find(handle);
	counter = kernel ? kernel_prepare(kernel, space) : NULL;
	launches_unlock();
	return counter;
}

bool kernels_know(const void *handle)
{
	bool found;

	if (!launches_lock())
		return false;
	found = kernel_find(handle);
	launches_unlock();
	return found;
}

void kernels_add(const void *handle, const void *module, const char *name)
{
	const size_t name_bytes = strlen(name) + 1;
	struct kernel *kernel, **entry;
	int added = -1;

	if (!launches_lock())
		return;
	kernel = calloc(1, sizeof(*kernel) + name_bytes);
	if (kernel)
		added = map_add(&kernels, &handle, sizeof(handle), sizeof(void *), &entry);
	if (added > 0) {
		kernel->module = module;
		memcpy(kernel->name, name, name_bytes);
		*entry = kernel_hold(kernel);
		modules_count_kernels(module, 1);
	} else {
		free(kernel);
	}
	launches_unlock();
	if (added < 0)
		modules_miss(NULL, OUT_OF_MEMORY);
}

void kernels_forget(const void *handle)
{
	struct kernel **entry;

	if (!launches_lock())
		return;
	entry = map_find(&kernels, &handle, sizeof(handle));
	if (entry) {
		modules_count_kernels((*entry)->module, -1);
		kernel_release(*entry);
		map_remove(&kernels, entry);
	}
	launches_unlock();
}
