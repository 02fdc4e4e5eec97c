// SPDX-License-Identifier: MIT
/*
 * The steps for Level Zero's command lists and graphs. Only "wait" waits for the GPU, so they also
 * serve in the runtime's simulation. Each kernel is destroyed as soon as it has been appended.
 */
#include <stdlib.h>
#include <string.h>

#include "level-zero.h"

#define IN_ORDER_QUEUE (1 << 1)
#define IN_ORDER_LIST (1 << 3)
#define MUTABLE_LIST_STYPE 0x20016
#define MUTABLE_COMMAND_STYPE 0x20017
/* The kernel, and with it its arguments and groups. */
#define MUTABLE_KERNEL (1 << 6 | 0x7)

struct flags_description {
	uint32_t stype;
	const void *next;
	uint32_t flags;
};

static const ze_command_queue_desc_t asynchronous = {
	.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
	.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
};
static const ze_group_count_t groups = { 1, 1, 1 };
ze_command_list_handle_t list;
static ze_command_queue_handle_t queue;
static ze_kernel_handle_t replacement;
static uint64_t command_id;

static ze_command_list_handle_t create_immediate(void)
{
	ze_command_list_handle_t made;

	check(ze(CommandListCreateImmediate)(context, devices[gpu], &asynchronous, &made));
	return made;
}

static void create_list(char **arguments)
{
	const struct flags_description mutable = { .stype = MUTABLE_LIST_STYPE };
	const ze_command_list_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
		.pNext = strcmp(arguments[0], "mutable") ? NULL : &mutable,
		.flags = strcmp(arguments[0], "regular-in-order") ? 0 : IN_ORDER_LIST,
	};
	ze_command_queue_desc_t in_order = asynchronous;

	in_order.flags = IN_ORDER_QUEUE;
	if (!strcmp(arguments[0], "immediate"))
		list = create_immediate();
	else if (!strcmp(arguments[0], "in-order"))
		check(ze(CommandListCreateImmediate)(context, devices[gpu], &in_order, &list));
	else
		check(ze(CommandListCreate)(context, devices[gpu], &description, &list));
}

/* Both a count of 1 and a group count. */
static void *share_ones(void)
{
	const ze_host_mem_alloc_desc_t description = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, NULL,
						       0 };
	void *memory;

	check(ze(MemAllocHost)(context, &description, sizeof(groups), 0, &memory));
	return memcpy(memory, &groups, sizeof(groups));
}

static void append(char **arguments)
{
	ze_kernel_handle_t kernel = create_kernel(arguments[1]);
	const char *how = arguments[0];

	if (!strcmp(how, "arguments"))
		append_with_arguments(list, kernel);
	else if (!strcmp(how, "parameters"))
		check(newer("zeCommandListAppendLaunchKernelWithParameters")(list, kernel, &groups,
									     NULL, NULL, 0, NULL));
	else if (!strcmp(how, "cooperative"))
		check(ze(CommandListAppendLaunchCooperativeKernel)(list, kernel, &groups, NULL, 0,
								   NULL));
	else if (!strcmp(how, "indirect"))
		check(ze(CommandListAppendLaunchKernelIndirect)(list, kernel, share_ones(), NULL, 0,
								NULL));
	else if (!strcmp(how, "several"))
		check(ze(CommandListAppendLaunchMultipleKernelsIndirect)(list, 1, &kernel,
									 share_ones(), share_ones(),
									 NULL, 0, NULL));
	else if (!strcmp(how, "refused"))
		check(!ze(CommandListAppendLaunchKernel)(list, kernel, &groups, NULL, 1, NULL));
	else
		check(ze(CommandListAppendLaunchKernel)(list, kernel, &groups, NULL, 0, NULL));
	check(ze(KernelDestroy)(kernel));
}

/* The runtime needs these two kernels for as long as the list. */
static void append_mutable(char **arguments)
{
	const struct flags_description description = { .stype = MUTABLE_COMMAND_STYPE,
						       .flags = MUTABLE_KERNEL };
	ze_kernel_handle_t kernels[] = { create_kernel(arguments[0]), create_kernel(arguments[1]) };

	check(newer("zeCommandListGetNextCommandIdWithKernelsExp")(list, &description, 2, kernels,
								   &command_id));
	check(ze(CommandListAppendLaunchKernel)(list, kernels[0], &groups, NULL, 0, NULL));
	replacement = kernels[1];
}

static void replace(char **arguments __attribute__((unused)))
{
	check(newer("zeCommandListUpdateMutableCommandKernelsExp")(list, 1, &command_id,
								   &replacement));
}

static void execute(char **arguments)
{
	unsigned long times = strtoul(arguments[0], NULL, 10);

	check(ze(CommandListClose)(list));
	check(ze(CommandQueueCreate)(context, devices[gpu], &asynchronous, &queue));
	while (times--)
		check(ze(CommandQueueExecuteCommandLists)(queue, 1, &list, NULL));
}

static void wait_for_queue(char **arguments __attribute__((unused)))
{
	check(ze(CommandQueueSynchronize)(queue, UINT64_MAX));
}

static void execute_on_immediate(char **arguments __attribute__((unused)))
{
	check(ze(CommandListClose)(list));
	check(newer("zeCommandListImmediateAppendCommandListsExp")(create_immediate(), 1, &list,
								   NULL, 0, NULL));
	check(newer("zeCommandListImmediateAppendCommandListsWithParameters")(create_immediate(), 1,
									      &list, NULL, NULL, 0,
									      NULL));
}

static void reset(char **arguments __attribute__((unused)))
{
	check(ze(CommandListReset)(list));
}

static void destroy(char **arguments __attribute__((unused)))
{
	check(ze(CommandListDestroy)(list));
}

/* One launch goes to @first, and one to a list that joins the capture by waiting for it. */
static void capture_two_launches(ze_command_list_handle_t first, const char *name)
{
	const ze_event_pool_desc_t for_pool = { .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
						.count = 2 };
	ze_event_desc_t for_event = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC };
	ze_kernel_handle_t kernel = create_kernel(name);
	ze_event_handle_t fork, join;
	ze_event_pool_handle_t pool;

	check(ze(EventPoolCreate)(context, &for_pool, 1, &devices[gpu], &pool));
	check(ze(EventCreate)(pool, &for_event, &fork));
	for_event.index++;
	check(ze(EventCreate)(pool, &for_event, &join));
	check(ze(CommandListAppendLaunchKernel)(first, kernel, &groups, fork, 0, NULL));
	check(ze(CommandListAppendLaunchKernel)(create_immediate(), kernel, &groups, join, 1,
						&fork));
	check(ze(CommandListAppendWaitOnEvents)(first, 1, &join));
}

static void run_graph(char **arguments)
{
	unsigned long times = strtoul(arguments[1], NULL, 10);
	void *graph, *executable;

	list = create_immediate();
	check(newer("zeCommandListBeginGraphCaptureExt")(list, NULL));
	capture_two_launches(list, arguments[0]);
	check(newer("zeCommandListEndGraphCaptureExt")(list, NULL, &graph));
	check(newer("zeGraphInstantiateExt")(graph, NULL, &executable));
	while (times--)
		check(newer("zeCommandListAppendGraphExt")(list, executable, NULL, NULL, 0, NULL));
}

any_fn of_driver(const char *name)
{
	void *function;

	check(ze(DriverGetExtensionFunctionAddress)(driver, name, &function));
	return function;
}

static void run_older_graph(char **arguments)
{
	unsigned long times = strtoul(arguments[1], NULL, 10);
	void *graph, *executable;

	list = create_immediate();
	check(of_driver("zeGraphCreateExp")(context, &graph, NULL));
	check(of_driver("zeCommandListBeginCaptureIntoGraphExp")(list, graph, NULL));
	capture_two_launches(list, arguments[0]);
	check(of_driver("zeCommandListEndGraphCaptureExp")(list, &graph, NULL));
	check(of_driver("zeCommandListInstantiateGraphExp")(graph, &executable, NULL));
	while (times--)
		check(of_driver("zeCommandListAppendGraphExp")(list, executable, NULL, NULL, 0,
							       NULL));
}

const struct step list_steps[] = {
	/* regular|regular-in-order|mutable|immediate|in-order; the steps below use it */
	{ "list", 1, create_list },
	/* plain|arguments|parameters|cooperative|indirect|several|refused KERNEL */
	{ "append", 2, append },
	{ "append-mutable", 2, append_mutable }, /* KERNEL REPLACEMENT */
	{ "replace", 0, replace },
	{ "execute", 1, execute }, /* TIMES, on a new queue */
	{ "wait", 0, wait_for_queue },
	{ "execute-on-immediate", 0, execute_on_immediate }, /* once by each of the two calls */
	{ "reset", 0, reset },
	{ "destroy", 0, destroy },
	/* KERNEL TIMES; the graph has two launches, and its immediate list becomes the list */
	{ "graph", 2, run_graph },
	{ "older-graph", 2, run_older_graph },
	{},
};
