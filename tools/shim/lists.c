// SPDX-License-Identifier: MIT
/*
 * The launches that wait in Level Zero's command lists and graphs. An immediate list executes what
 * is appended to it, unless that is being captured into a graph. Any other list keeps its launches,
 * and they count each time that it is executed.
 */
#include <sys/param.h>

#include "base/map.h"
#include "base/vector.h"
#include "launches.h"

struct launch {
	uint64_t command; /* the list's, when this was appended; first, for vector_count_below() */
	struct kernel *kernel; /* held */
	struct gputap_shape shape;
	struct cpu_stack *stack; /* of its append */
	bool is_counted;
};

struct list {
	const void *context;
	bool is_immediate;
	uint64_t command; /* 1 more than the latest id of a mutable command; 0 before the first */
	struct vector launches;
};

/* launches_lock() guards these. */
static struct map lists; /* by handle */
static struct map graph_queries; /* by context, for those in which a capture has begun */
/* Saves most programs the look at the latter. */
static _Atomic bool has_captured;

static void reset_in_child(void)
{
	lists = (struct map){};
	graph_queries = (struct map){};
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

static struct list *find_list(const void *handle)
{
	return map_find(&lists, &handle, sizeof(handle));
}

static struct list *find_or_add_list(const void *handle)
{
	struct list *list;

	if (map_add(&lists, &handle, sizeof(handle), sizeof(*list), &list) < 0)
		modules_miss(NULL, OUT_OF_MEMORY);
	return list;
}

static void clear(struct list *list)
{
	struct launch *launch;

	vector_for_each(launch, &list->launches)
		kernel_release(launch->kernel);
	vector_truncate(&list->launches, 0);
	list->command = 0;
}

static void keep(struct list *list, struct launch launch)
{
	launch.command = list->command = MAX(list->command, launch.command);
	/* The program can change the shape of a mutable command. */
	if (launch.command)
		launch.shape = (struct gputap_shape){};
	if (vector_push(&list->launches, &launch))
		modules_miss(NULL, OUT_OF_MEMORY);
	else
		kernel_hold(launch.kernel);
}

static void keep_all(struct list *list, const struct list *source)
{
	const struct launch *launch;

	if (list && source && list != source)
		vector_for_each(launch, &source->launches)
			keep(list, *launch);
}

/* A list can end unseen, with its context, and a new one get its handle. */
static struct list *create(const void *handle, const void *context, bool is_immediate)
{
	struct list *list = find_or_add_list(handle);

	if (list) {
		clear(list);
		list->context = context;
		list->is_immediate = is_immediate;
	}
	return list;
}

void lists_create(const void *list, const void *context, bool is_immediate)
{
	if (!launches_lock())
		return;
	create(list, context, is_immediate);
	launches_unlock();
}

void lists_create_copy(const void *copy, const void *original)
{
	const struct list *source;

	if (!launches_lock())
		return;
	source = find_list(original);
	keep_all(create(copy, source ? source->context : NULL, false), source);
	launches_unlock();
}

void lists_reset(const void *list)
{
	struct list *found;

	if (!launches_lock())
		return;
	found = find_list(list);
	if (found)
		clear(found);
	launches_unlock();
}

void lists_destroy(const void *list)
{
	struct list *found;

	if (!launches_lock())
		return;
	found = find_list(list);
	if (found) {
		clear(found);
		vector_free(&found->launches);
		map_remove(&lists, found);
	}
	launches_unlock();
}

void lists_begin_capture(const void *list, graph_query query)
{
	const struct list *found;
	graph_query *entry;

	if (!query || !launches_lock())
		return;
	found = find_list(list);
	if (found && map_add(&graph_queries, &found->context, sizeof(found->context),
			     sizeof(*entry), &entry) >= 0) {
		*entry = query;
		has_captured = true;
	}
	launches_unlock();
}

void lists_forget_context(const void *context)
{
	graph_query *entry;

	if (!launches_lock())
		return;
	entry = map_find(&graph_queries, &context, sizeof(context));
	if (entry)
		map_remove(&graph_queries, entry);
	launches_unlock();
}

/* The graph that takes what is appended to @handle, or NULL. The caller does not hold the lock. */
static const void *capturing_graph(const void *handle)
{
	graph_query query, *entry = NULL;
	const struct list *list;
	const void *graph;

	if (!has_captured || !launches_lock())
		return NULL;
	list = find_list(handle);
	if (list)
		entry = map_find(&graph_queries, &list->context, sizeof(list->context));
	query = entry ? *entry : NULL;
	launches_unlock();
	return query && !query(handle, &graph) ? graph : NULL;
}

bool lists_is_capturing(const void *list)
{
	return capturing_graph(list);
}

/*
 * The list that keeps what is appended to @handle, or NULL if that is executed. An unknown handle
 * is taken to execute, so that its samples get names.
 */
static struct list *find_keeper(const void *handle, const void *graph)
{
	struct list *list = graph ? find_or_add_list(graph) : find_list(handle);

	return list && !list->is_immediate ? list : NULL;
}

_Atomic uint64_t *lists_before_launch(const void *list, const void *kernel,
				      const uint32_t groups[3])
{
	const void *graph = capturing_graph(list);
	_Atomic uint64_t *counter = NULL;
	struct gputap_shape shape;
	struct kernel *found;

	stacks_take();
	if (!launches_lock())
		return NULL;
	found = find_keeper(list, graph) ? NULL : kernel_find(kernel);
	if (found) {
		shape = kernel_shape(found, groups);
		counter = kernel_prepare(found, NULL, &shape, stacks_latest());
	}
	launches_unlock();
	return counter;
}

static void keep_launch(const void *list, const void *graph, const void *kernel,
			const uint32_t groups[3], bool is_counted)
{
	struct list *keeper;
	struct kernel *found;

	if (!launches_lock())
		return;
	keeper = find_keeper(list, graph);
	found = kernel_find(kernel);
	if (keeper && found)
		keep(keeper, (struct launch){ .kernel = found,
					      .shape = kernel_shape(found, groups),
					      .stack = stacks_latest(),
					      .is_counted = is_counted });
	launches_unlock();
}

void lists_after_launch(const void *list, const void *kernel, const uint32_t groups[3],
			_Atomic uint64_t *counter)
{
	/*
	 * Ask again: a list joins a capture by the very append that waits for a captured event. The
	 * module has then been logged as launched too early, which loses no name.
	 */
	const void *graph = capturing_graph(list);

	if (counter && !graph)
		count_launch(counter);
	else
		keep_launch(list, graph, kernel, groups, true);
}

void lists_after_uncounted_launch(const void *list, const void *kernel)
{
	keep_launch(list, capturing_graph(list), kernel, NULL, false);
}

static void execute(const struct list *list, bool is_accepted)
{
	const struct launch *launch;
	_Atomic uint64_t *counter;

	vector_for_each(launch, &list->launches) {
		counter = kernel_prepare(launch->kernel, NULL, &launch->shape, launch->stack);
		if (is_accepted && launch->is_counted)
			count_launch(counter);
	}
}

static void submit(const void *list, const void *const *sources, size_t count, bool is_accepted)
{
	const void *graph = capturing_graph(list);
	const struct list *source;
	struct list *keeper;
	size_t i;

	if (!sources || !launches_lock())
		return;
	keeper = find_keeper(list, graph);
	for (i = 0; i < count; i++) {
		source = find_list(sources[i]);
		if (source && !keeper)
			execute(source, is_accepted);
		else if (is_accepted)
			keep_all(keeper, source);
	}
	launches_unlock();
}

void lists_before_submit(const void *list, const void *const *sources, size_t count)
{
	submit(list, sources, count, false);
}

void lists_after_submit(const void *list, const void *const *sources, size_t count)
{
	submit(list, sources, count, true);
}

void lists_set_command_id(const void *list, uint64_t id)
{
	struct list *found;

	if (!launches_lock())
		return;
	found = find_list(list);
	if (found)
		found->command = id + 1;
	launches_unlock();
}

/* The runtime gives out rising ids, so the command is the first launch that has its id. */
void lists_replace_kernel(const void *list, uint64_t id, const void *kernel)
{
	struct launch *launch = NULL;
	struct kernel *replacement;
	const struct list *found;

	if (!launches_lock())
		return;
	found = find_list(list);
	if (found)
		launch = vector_at(&found->launches, vector_count_below(&found->launches, id + 1));
	replacement = kernel_find(kernel);
	if (launch && launch->command == id + 1 && replacement) {
		kernel_hold(replacement);
		kernel_release(launch->kernel);
		launch->kernel = replacement;
	}
	launches_unlock();
}
