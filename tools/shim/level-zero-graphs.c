// SPDX-License-Identifier: MIT
/*
 * Level Zero's graphs. The calls that end in Ext go through the loader, and are traced. A program
 * gets the older ones, which end in Exp, from the driver itself, so the shim hands out wrappers.
 */
#include <string.h>

#include "level-zero-tracer.h"

/* The loader's functions. */
static _Atomic graph_query loader_query; /* may be NULL */
static typeof(zeDriverGetExtensionFunctionAddress) *_Atomic get_extension;

void graphs_attach(void *loader)
{
	loader_query = dlsym(loader, "zeCommandListGetGraphExt");
	get_extension = dlsym(loader, "zeDriverGetExtensionFunctionAddress");
}

CALLBACK(after_begin_capture, const void **)
{
	if (!result)
		lists_begin_capture(**params, loader_query);
}

struct instantiate_params {
	const void **graph, *next, ***executable;
};

CALLBACK(after_instantiate, struct instantiate_params)
{
	if (!result)
		lists_create_copy(**params->executable, *params->graph);
}

struct append_params {
	const void **list, **executable;
};

CALLBACK(before_append, struct append_params)
{
	lists_before_submit(*params->list, params->executable, 1);
}

CALLBACK(after_append, struct append_params)
{
	if (!result)
		lists_after_submit(*params->list, params->executable, 1);
}

CALLBACK(before_destroy, const void **)
{
	lists_destroy(**params);
}

CALLBACK(before_context_destroy, ze_context_destroy_params_t)
{
	lists_forget_context(*params->phContext);
}

enum driver_call {
	BEGIN,
	BEGIN_INTO,
	INSTANTIATE,
	APPEND,
	DESTROY,
	DESTROY_EXECUTABLE,
	DRIVER_CALL_COUNT,
};

/* Only one driver's functions can be wrapped. */
static void *_Atomic driver_calls[DRIVER_CALL_COUNT];
static _Atomic graph_query driver_query; /* may be NULL */

/* Calls the function that @wrapper stands for. */
#define call_driver(call, wrapper, ...) ((typeof(wrapper) *)driver_calls[call])(__VA_ARGS__)

static ze_result_t begin(const void *list, void *next)
{
	const ze_result_t result = call_driver(BEGIN, begin, list, next);

	if (!result)
		lists_begin_capture(list, driver_query);
	return result;
}

static ze_result_t begin_into(const void *list, const void *graph, void *next)
{
	const ze_result_t result = call_driver(BEGIN_INTO, begin_into, list, graph, next);

	if (!result)
		lists_begin_capture(list, driver_query);
	return result;
}

static ze_result_t instantiate(const void *graph, const void **executable, void *next)
{
	const ze_result_t result = call_driver(INSTANTIATE, instantiate, graph, executable, next);

	if (!result)
		lists_create_copy(*executable, graph);
	return result;
}

static ze_result_t append(const void *list, const void *executable, void *next,
			  ze_event_handle_t event, uint32_t wait_count, ze_event_handle_t *waits)
{
	ze_result_t result;

	lists_before_submit(list, &executable, 1);
	result = call_driver(APPEND, append, list, executable, next, event, wait_count, waits);
	if (!result)
		lists_after_submit(list, &executable, 1);
	return result;
}

static ze_result_t destroy(const void *graph)
{
	lists_destroy(graph);
	return call_driver(DESTROY, destroy, graph);
}

static ze_result_t destroy_executable(const void *executable)
{
	lists_destroy(executable);
	return call_driver(DESTROY_EXECUTABLE, destroy_executable, executable);
}

static const struct {
	const char *name;
	void *function;
} wrappers[DRIVER_CALL_COUNT] = {
	[BEGIN] = { "zeCommandListBeginGraphCaptureExp", begin },
	[BEGIN_INTO] = { "zeCommandListBeginCaptureIntoGraphExp", begin_into },
	[INSTANTIATE] = { "zeCommandListInstantiateGraphExp", instantiate },
	[APPEND] = { "zeCommandListAppendGraphExp", append },
	[DESTROY] = { "zeGraphDestroyExp", destroy },
	[DESTROY_EXECUTABLE] = { "zeExecutableGraphDestroyExp", destroy_executable },
};

CALLBACK(after_get_extension, struct extension_params)
{
	enum driver_call call = 0;
	void *query;

	if (result || !**params->function)
		return;
	while (call < DRIVER_CALL_COUNT && strcmp(*params->name, wrappers[call].name) != 0)
		call++;
	if (call == DRIVER_CALL_COUNT || !claim_wrapper(&driver_calls[call], **params->function))
		return;
	**params->function = wrappers[call].function;
	if (!get_extension(*params->driver, "zeCommandListGetGraphExp", &query))
		driver_query = query;
}

const struct traced_call graph_calls[] = {
	{ "CommandListBeginGraphCaptureExt", NULL, after_begin_capture },
	{ "CommandListBeginCaptureIntoGraphExt", NULL, after_begin_capture },
	{ "GraphInstantiateExt", NULL, after_instantiate },
	{ "CommandListAppendGraphExt", before_append, after_append },
	{ "GraphDestroyExt", before_destroy, NULL },
	{ "ExecutableGraphDestroyExt", before_destroy, NULL },
	{ "ContextDestroy", before_context_destroy, NULL },
	{ "DriverGetExtensionFunctionAddress", NULL, after_get_extension },
	{},
};
