// SPDX-License-Identifier: MIT
/*
 * The page's launches. Those with the same kernel, scope and queue have one task, so that a timed
 * launch takes only four numbers.
 */
#include <string.h>

#include "output/page/lists.h"
#include "output/page/parts.h"
#include "util/alloc.h"
#include "util/profile/launches.h"

struct tasks {
	struct page *page;
	struct numbers table; /* kernel, scope, queue */
	struct map indexes, scope_indexes; /* to a size_t */
};

/* Equal texts can have different pointers. That only makes a task more. */
struct task_key {
	const char *name, *host, *device, *phase;
	const struct gputap_kernel *code;
	const struct gputap_process *process;
	uint64_t queue;
};

static size_t scope_of(struct tasks *tasks, const struct gputap_profile_launch *launch)
{
	const struct gputap_scope scope = { .host = launch->host,
					    .device = launch->device,
					    .process = launch->process,
					    .phases = &launch->phase,
					    .phase_count = !!launch->phase,
					    .has_times = 1 };
	char *key = xasprintf("%p %s %p %p", launch->host, launch->device, launch->process,
			      launch->phase);
	size_t *index;

	if (xalloc_check(map_add(&tasks->scope_indexes, key, strlen(key), sizeof(*index), &index)))
		*index = page_add_scope(tasks->page, &scope);
	free(key);
	return *index;
}

static size_t kernel_of(struct page *page, const struct gputap_profile_launch *launch)
{
	const struct gputap_node node = { .kind = GPUTAP_NODE_KERNEL,
					  .text = launch->name,
					  .code = launch->code,
					  .module = launch->code ? launch->code->module : 0,
					  .has_namesake = launch->has_namesake };

	return page_kernel(page, &node);
}

static int64_t task_of(struct tasks *tasks, const struct gputap_profile_launch *launch)
{
	const struct task_key key = { launch->name, launch->host,    launch->device, launch->phase,
				      launch->code, launch->process, launch->queue };
	size_t *index;

	if (xalloc_check(map_add(&tasks->indexes, &key, sizeof(key), sizeof(*index), &index))) {
		*index = map_count(&tasks->indexes) - 1;
		numbers_add(&tasks->table, (int64_t)kernel_of(tasks->page, launch));
		numbers_add(&tasks->table, (int64_t)scope_of(tasks, launch));
		numbers_add(&tasks->table, launch->queue);
	}
	return (int64_t)*index;
}

/* Each has its task, the time since the start of the one before it, its duration and idle_distance. */
static void add_timed(struct tasks *tasks)
{
	const struct gputap_profile_launch *launch;
	struct numbers numbers;
	uint64_t last_ns = 0;
	size_t i;

	numbers_open(&numbers);
	for (i = 0; (launch = gputap_profile_launch(tasks->page->report->profile, i)); i++) {
		numbers_add(&numbers, task_of(tasks, launch));
		numbers_add(&numbers, (int64_t)((uint64_t)launch->from_ns - last_ns));
		numbers_add(&numbers, (int64_t)((uint64_t)launch->to_ns - launch->from_ns));
		numbers_add(&numbers, (int64_t)launch->idle_distance);
		last_ns = launch->from_ns;
	}
	numbers_close(&numbers, tasks->page->data, "launches");
}

static int64_t index_of_sizes(json_t *list, struct map *indexes, const uint64_t sizes[3])
{
	char text[SIZES_TEXT_BYTES];

	return (int64_t)index_of_text(list, indexes, format_sizes(text, sizes));
}

/* Each has its task, its count, and the indexes in "sizes" of its items and of those of a group. */
static void add_counts(struct tasks *tasks)
{
	json_t *sizes = add_list(tasks->page->data, "sizes");
	const struct gputap_profile_launch *launch;
	struct map size_indexes = {};
	struct numbers numbers;
	size_t i;

	numbers_open(&numbers);
	for (i = 0; (launch = gputap_profile_launch_count(tasks->page->report->profile, i)); i++) {
		numbers_add(&numbers, task_of(tasks, launch));
		numbers_add(&numbers, (int64_t)launch->count);
		numbers_add(&numbers, index_of_sizes(sizes, &size_indexes, launch->shape.items));
		numbers_add(&numbers,
			    index_of_sizes(sizes, &size_indexes, launch->shape.group_items));
	}
	map_free(&size_indexes, NULL);
	numbers_close(&numbers, tasks->page->data, "launchCounts");
}

void page_add_launches(struct page *page)
{
	struct tasks tasks = { .page = page };

	numbers_open(&tasks.table);
	add_timed(&tasks);
	add_counts(&tasks);
	numbers_close(&tasks.table, page->data, "tasks");
	map_free(&tasks.indexes, NULL);
	map_free(&tasks.scope_indexes, NULL);
}
