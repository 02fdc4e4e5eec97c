/* SPDX-License-Identifier: MIT */
/* What the program launches. A launch counts when the runtime has accepted it for execution. */
#ifndef GPUTAP_SHIM_LAUNCHES_H
#define GPUTAP_SHIM_LAUNCHES_H

#include "shim.h"

/* @counter may be NULL. */
static inline void count_launch(_Atomic uint64_t *counter)
{
	if (counter)
		atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

/*
 * stacks/stacks.c
 */

/* Call it when a runtime starts. Unless the environment asks for stacks, the other two do nothing. */
void stacks_attach(void);
/* Takes the CPU stack for a launch, before any lock. */
void stacks_take(void);
/* The one that this thread took last; or NULL. */
struct cpu_stack *stacks_latest(void);

/*
 * kernels.c
 */

/* @name is copied. */
void kernels_add(const void *handle, const void *module, const char *name);
bool kernels_know(const void *handle);
/* The handle is about to lose its meaning. Lists that hold the kernel can still launch it. */
void kernels_forget(const void *handle);
/* As kernel_prepare() with the latest stack; NULL for a handle that was not added. */
_Atomic uint64_t *kernels_before_launch(const void *handle, const struct address_space *space,
					const struct gputap_shape *shape);
/* Level Zero sets the size of a group for the kernel's later launches. */
void kernels_set_group_items(const void *handle, const uint32_t items[3]);

/* Guards all kernels and lists. It fails in a signal handler that has interrupted its holder. */
bool launches_lock(void);
void launches_unlock(void);

/* The rest of kernels.c needs that lock. A kernel lives until its handle and each hold are gone. */
struct kernel;

struct kernel *kernel_find(const void *handle);
struct kernel *kernel_hold(struct kernel *kernel);
void kernel_release(struct kernel *kernel);
/*
 * Call it before the kernel can run. @space is the GPU, at an address that stays valid, or NULL if
 * the kernel's module has only one. Returns the launch's counter, or NULL if there is no memory.
 */
_Atomic uint64_t *kernel_prepare(struct kernel *kernel, const struct address_space *space,
				 const struct gputap_shape *shape, struct cpu_stack *stack);
/* The number of the log's counter by which its times name the kernel, in this phase; or 0. */
uint32_t kernel_counter_number(struct kernel *kernel, const struct address_space *space,
			       struct cpu_stack *stack);
/* The shape of a launch of so many @groups, which is NULL if the GPU decides that. */
struct gputap_shape kernel_shape(const struct kernel *kernel, const uint32_t groups[3]);

/*
 * lists.c. A list is a command list, a graph or an executable graph of Level Zero.
 */

/* Returns 0 and sets @graph if what is appended to @list goes into a graph. */
typedef int (*graph_query)(const void *list, const void **graph);

void lists_create(const void *list, const void *context, bool is_immediate);
/* The new list @copy has the launches that @original has now. */
void lists_create_copy(const void *copy, const void *original);
void lists_reset(const void *list);
void lists_destroy(const void *list);

/* A capture has begun on @list. Any list of its context can join that, which only @query tells. */
void lists_begin_capture(const void *list, graph_query query);
void lists_forget_context(const void *context);
/* Whether what is appended to @list goes into a graph. */
bool lists_is_capturing(const void *list);

/*
 * Around the append of a kernel. The second is for a success, and takes the result of the first.
 * The third takes its place where the GPU decides whether the kernel runs. @groups is as for
 * kernel_shape().
 */
_Atomic uint64_t *lists_before_launch(const void *list, const void *kernel,
				      const uint32_t groups[3]);
void lists_after_launch(const void *list, const void *kernel, const uint32_t groups[3],
			_Atomic uint64_t *counter);
void lists_after_uncounted_launch(const void *list, const void *kernel);
/* Likewise around the append of @count whole lists to @list, or to a queue if that is NULL. */
void lists_before_submit(const void *list, const void *const *sources, size_t count);
void lists_after_submit(const void *list, const void *const *sources, size_t count);

/* The next command of a mutable list has this id, by which its kernel can be replaced. */
void lists_set_command_id(const void *list, uint64_t id);
void lists_replace_kernel(const void *list, uint64_t id, const void *kernel);

#endif /* GPUTAP_SHIM_LAUNCHES_H */
