// SPDX-License-Identifier: MIT
/* Level Zero's calls that fill and execute command lists. */
#include "level-zero-tracer.h"

CALLBACK(after_create, ze_command_list_create_params_t)
{
	if (!result)
		lists_create(**params->pphCommandList, *params->phContext, false);
}

CALLBACK(after_create_immediate, ze_command_list_create_immediate_params_t)
{
	if (!result)
		lists_create(**params->pphCommandList, *params->phContext, true);
}

struct clone_params {
	const void **original, ***clone;
};

CALLBACK(after_clone, struct clone_params)
{
	if (!result)
		lists_create_copy(**params->clone, *params->original);
}

CALLBACK(after_reset, ze_command_list_reset_params_t)
{
	if (!result)
		lists_reset(*params->phCommandList);
}

/* Afterwards, another thread may already have a new list with this handle. */
CALLBACK(before_destroy, ze_command_list_destroy_params_t)
{
	lists_destroy(*params->phCommandList);
}

CALLBACK(after_set_group_size, ze_kernel_set_group_size_params_t)
{
	if (!result)
		kernels_set_group_items(*params->phKernel,
					(uint32_t[]){ *params->pgroupSizeX, *params->pgroupSizeY,
						      *params->pgroupSizeZ });
}

/* The parameters of most calls that launch one kernel begin like this. */
struct launch_params {
	const void **list, **kernel;
	const uint32_t **groups;
};

CALLBACK(before_launch, struct launch_params)
{
	*instance = (void *)lists_before_launch(*params->list, *params->kernel, *params->groups);
}

CALLBACK(after_launch, struct launch_params)
{
	if (!result)
		lists_after_launch(*params->list, *params->kernel, *params->groups, *instance);
}

/* The number of groups is in the GPU's memory. */
CALLBACK(before_launch_indirect, struct launch_params)
{
	*instance = (void *)lists_before_launch(*params->list, *params->kernel, NULL);
}

CALLBACK(after_launch_indirect, struct launch_params)
{
	if (!result)
		lists_after_launch(*params->list, *params->kernel, NULL, *instance);
}

struct launch_with_arguments_params {
	const void **list, **kernel;
	const uint32_t *groups, *group_items;
};

/* The runtime keeps this size of a group for later launches too. */
CALLBACK(before_launch_with_arguments, struct launch_with_arguments_params)
{
	kernels_set_group_items(*params->kernel, params->group_items);
	*instance = (void *)lists_before_launch(*params->list, *params->kernel, params->groups);
}

CALLBACK(after_launch_with_arguments, struct launch_with_arguments_params)
{
	if (!result)
		lists_after_launch(*params->list, *params->kernel, params->groups, *instance);
}

CALLBACK(before_launch_several, ze_command_list_append_launch_multiple_kernels_indirect_params_t)
{
	uint32_t i;

	for (i = 0; *params->pphKernels && i < *params->pnumKernels; i++)
		lists_before_launch(*params->phCommandList, (*params->pphKernels)[i], NULL);
}

/* The GPU reads from its memory how many of these run. */
CALLBACK(after_launch_several, ze_command_list_append_launch_multiple_kernels_indirect_params_t)
{
	uint32_t i;

	for (i = 0; !result && i < *params->pnumKernels; i++)
		lists_after_uncounted_launch(*params->phCommandList, (*params->pphKernels)[i]);
}

CALLBACK(before_execute, struct submit_params)
{
	lists_before_submit(NULL, *params->lists, *params->count);
}

CALLBACK(after_execute, struct submit_params)
{
	if (!result)
		lists_after_submit(NULL, *params->lists, *params->count);
}

CALLBACK(before_append_lists, struct submit_params)
{
	lists_before_submit(*params->queue_or_list, *params->lists, *params->count);
}

CALLBACK(after_append_lists, struct submit_params)
{
	if (!result)
		lists_after_submit(*params->queue_or_list, *params->lists, *params->count);
}

struct next_id_params {
	const void **list, *description;
	uint64_t **id;
};

CALLBACK(after_next_id, struct next_id_params)
{
	if (!result)
		lists_set_command_id(*params->list, **params->id);
}

struct next_id_with_kernels_params {
	const void **list, *description, *count, *kernels;
	uint64_t **id;
};

CALLBACK(after_next_id_with_kernels, struct next_id_with_kernels_params)
{
	if (!result)
		lists_set_command_id(*params->list, **params->id);
}

struct update_params {
	const void **list;
	uint32_t *count;
	uint64_t **ids;
	const void ***kernels;
};

CALLBACK(after_update_kernels, struct update_params)
{
	uint32_t i;

	for (i = 0; !result && i < *params->count; i++)
		lists_replace_kernel(*params->list, (*params->ids)[i], (*params->kernels)[i]);
}

const struct traced_call list_calls[] = {
	{ "CommandListCreate", NULL, after_create },
	{ "CommandListCreateImmediate", NULL, after_create_immediate },
	{ "CommandListCreateCloneExp", NULL, after_clone },
	{ "CommandListReset", NULL, after_reset },
	{ "CommandListDestroy", before_destroy, NULL },
	{ "KernelSetGroupSize", NULL, after_set_group_size },
	{ "CommandListAppendLaunchKernel", before_launch, after_launch },
	{ "CommandListAppendLaunchKernelWithArguments", before_launch_with_arguments,
	  after_launch_with_arguments },
	{ "CommandListAppendLaunchKernelWithParameters", before_launch, after_launch },
	{ "CommandListAppendLaunchCooperativeKernel", before_launch, after_launch },
	{ "CommandListAppendLaunchKernelIndirect", before_launch_indirect, after_launch_indirect },
	{ "CommandListAppendLaunchMultipleKernelsIndirect", before_launch_several,
	  after_launch_several },
	{ "CommandQueueExecuteCommandLists", before_execute, after_execute },
	{ "CommandListImmediateAppendCommandListsExp", before_append_lists, after_append_lists },
	{ "CommandListImmediateAppendCommandListsWithParameters", before_append_lists,
	  after_append_lists },
	{ "CommandListGetNextCommandIdExp", NULL, after_next_id },
	{ "CommandListGetNextCommandIdWithKernelsExp", NULL, after_next_id_with_kernels },
	{ "CommandListUpdateMutableCommandKernelsExp", NULL, after_update_kernels },
	{},
};
