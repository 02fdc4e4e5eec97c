// SPDX-License-Identifier: MIT
/* The program's kernels, and the log's counter for each of them on each GPU. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "launches.h"

/* The launches of further shapes count together, with none. */
#define MAX_SHAPES 8

struct shaped_counter {
	struct gputap_shape shape;
	struct log_counter counter;
};

struct stacked_key {
	const struct cpu_stack *stack;
	struct gputap_shape shape;
};

/* A GPU on which a kernel has been launched. */
struct target {
	struct target *next;
	const struct address_space *key; /* as kernel_prepare() gets it */
	struct address_space space;
	uint64_t module_number;
	unsigned int epoch; /* of the counters */
	unsigned int shape_count;
	struct log_counter shapeless; /* its value is NULL until it is needed */
	struct shaped_counter shaped[MAX_SHAPES]; /* likewise */
	struct map stacked; /* struct log_counter: those of launches with a stack */
};

struct kernel {
	const void *module;
	size_t holds;
	struct target *targets;
	uint32_t group_items[3]; /* zeros if unknown */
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
		map_free(&target->stacked, NULL);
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

/* NULL if there is no memory. Its counters are those of the present phase. */
static struct target *find_target(struct kernel *kernel, const struct address_space *space)
{
	struct target *target = kernel->targets;
	unsigned int epoch;

	while (target && target->key != space)
		target = target->next;
	target = target ?: add_target(kernel, space);

	/* The epoch is read first, so that a mark in between makes the next launch ask again. */
	epoch = log_epoch;
	if (target && target->epoch != epoch) {
		target->epoch = epoch;
		target->shape_count = 0;
		target->shapeless.value = NULL;
		map_free(&target->stacked, NULL);
	}
	return target;
}

/* Where the counter for @shape is kept. NULL if there are too many shapes. */
static struct log_counter *find_shaped(struct target *target, const struct gputap_shape *shape)
{
	unsigned int i;

	for (i = 0; i < target->shape_count; i++)
		if (!memcmp(&target->shaped[i].shape, shape, sizeof(*shape)))
			return &target->shaped[i].counter;
	if (i == MAX_SHAPES)
		return NULL;
	target->shaped[target->shape_count++] = (struct shaped_counter){ .shape = *shape };
	return &target->shaped[i].counter;
}

/* @shape may be NULL. The value of the result is NULL if there is no memory. */
static struct log_counter find_counter(struct kernel *kernel, const struct address_space *space,
				       const struct gputap_shape *shape, struct cpu_stack *stack)
{
	struct target *target = find_target(kernel, space);
	struct stacked_key key = { .stack = stack };
	struct log_counter *kept;

	if (!target)
		return (struct log_counter){};
	kept = shape ? find_shaped(target, shape) : NULL;
	if (kept)
		key.shape = *shape;
	else
		kept = &target->shapeless;
	if (stack && map_add(&target->stacked, &key, sizeof(key), sizeof(*kept), &kept) < 0)
		return (struct log_counter){};
	if (!kept->value)
		*kept = log_launch_counter(&(struct counted){ target->module_number,
							      target->space.device, kernel->name,
							      .shape = key.shape, .stack = stack });
	return *kept;
}

_Atomic uint64_t *kernel_prepare(struct kernel *kernel, const struct address_space *space,
				 const struct gputap_shape *shape, struct cpu_stack *stack)
{
	return find_counter(kernel, space, shape, stack).value;
}

uint32_t kernel_counter_number(struct kernel *kernel, const struct address_space *space,
			       struct cpu_stack *stack)
{
	return find_counter(kernel, space, NULL, stack).number;
}

struct gputap_shape kernel_shape(const struct kernel *kernel, const uint32_t groups[3])
{
	struct gputap_shape shape = {};
	int i;

	for (i = 0; i < 3; i++) {
		shape.group_items[i] = kernel->group_items[i];
		shape.items[i] = groups ? groups[i] * shape.group_items[i] : 0;
	}
	return shape;
}

_Atomic uint64_t *kernels_before_launch(const void *handle, const struct address_space *space,
					const struct gputap_shape *shape)
{
	_Atomic uint64_t *counter;
	struct kernel *kernel;

	if (!launches_lock())
		return NULL;
	kernel = kernel_find(handle);
	counter = kernel ? kernel_prepare(kernel, space, shape, stacks_latest()) : NULL;
	launches_unlock();
	return counter;
}

void kernels_set_group_items(const void *handle, const uint32_t items[3])
{
	struct kernel *kernel;

	if (!launches_lock())
		return;
	kernel = kernel_find(handle);
	if (kernel)
		memcpy(kernel->group_items, items, sizeof(kernel->group_items));
	launches_unlock();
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
