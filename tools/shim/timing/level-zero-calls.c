// SPDX-License-Identifier: MIT
/* The calls of Level Zero that timing traces. What the shim calls from within one is not traced. */
#include <string.h>

#include "level-zero-timing.h"

/* These are newer than the headers of some distributions. */
#define CLONEABLE_LIST (1 << 4)
#define MUTABLE_LIST 0x20016
#define SINGLE_EVENT_IS_SHARED (1 << 3)
#define SINGLE_EVENT_HAS_TIMESTAMPS (3 << 4)

/* Of a counter-based event, both in the core and in the older extension. */
struct single_event_description {
	uint32_t type;
	const void *next;
	uint32_t flags;
};

struct loader_calls ze;

/* Makes one call under the lock. */
#define locked(call)                     \
	do {                             \
		if (timing_lock()) {     \
			call;            \
			timing_unlock(); \
		}                        \
	} while (0)

/* The shim's events outlive the program's use of the loader, so that must stay loaded. */
bool level_zero_timing_attach(void *loader)
{
	struct loader_calls found;
	bool has_all = true;

#define FIND_LOADER_CALL(name)                  \
	found.name = dlsym(loader, "ze" #name); \
	has_all = has_all && found.name;
	FOR_EACH_LOADER_CALL(FIND_LOADER_CALL)
	if (!has_all) {
		log_untimed("", NO_TIME("Level Zero's loader is too old"));
		return false;
	}
	open_library_at(found.EventCreate, RTLD_NODELETE);
	ze = found;
	return true;
}

/*
 * Events
 */

CALLBACK(after_pool_create, ze_event_pool_create_params_t)
{
	if (!result)
		locked(events_add_pool(**params->pphEventPool, *params->pdesc));
}

CALLBACK(before_pool_destroy, ze_event_pool_handle_t *)
{
	locked(events_destroy_pool(**params));
}

CALLBACK(after_event_create, ze_event_create_params_t)
{
	if (!result)
		locked(events_add(**params->pphEvent, *params->phEventPool));
}

/* An extension puts the event's state into memory that others write. */
static void add_single_event(ze_event_handle_t event,
			     const struct single_event_description *description)
{
	enum event_kind kind = EVENT_PLAIN;

	if (description && description->flags & SINGLE_EVENT_HAS_TIMESTAMPS)
		kind = description->flags & SINGLE_EVENT_IS_SHARED ? EVENT_UNKNOWN :
								     EVENT_WITH_TIMESTAMPS;
	if (description && description->next)
		kind = EVENT_UNKNOWN;
	locked(events_add_single(event, kind));
}

struct single_event_params {
	const void *context, *device;
	const struct single_event_description **description;
	ze_event_handle_t **event;
};

CALLBACK(after_single_event_create, struct single_event_params)
{
	if (!result)
		add_single_event(**params->event, *params->description);
}

static void *_Atomic driver_create_event;

static ze_result_t create_event(ze_context_handle_t context, ze_device_handle_t device,
				const struct single_event_description *description,
				ze_event_handle_t *event)
{
	typeof(create_event) *create = driver_create_event;
	const ze_result_t result = create(context, device, description, event);

	if (!result)
		add_single_event(*event, description);
	return result;
}

/* A program gets the older call from the driver itself, where no tracer sees it. */
CALLBACK(after_get_extension, struct extension_params)
{
	if (!result && **params->function &&
	    !strcmp(*params->name, "zexCounterBasedEventCreate2") &&
	    claim_wrapper(&driver_create_event, **params->function))
		**params->function = create_event;
}

CALLBACK(before_event_destroy, ze_event_handle_t *)
{
	locked(events_forget(**params));
}

CALLBACK(before_host_reset, ze_event_handle_t *)
{
	locked(events_reset(**params));
}

CALLBACK(before_host_signal, ze_event_handle_t *)
{
	locked(events_use(**params, USE_SIGNALS));
}

/*
 * Lists and queues
 */

static bool can_change(const ze_command_list_desc_t *description)
{
	const ze_base_desc_t *extension = description->pNext;

	while (extension && (uint32_t)extension->stype != MUTABLE_LIST)
		extension = extension->pNext;
	return extension || description->flags & CLONEABLE_LIST;
}

CALLBACK(after_list_create, ze_command_list_create_params_t)
{
	struct list_traits traits = { .context = *params->phContext, .device = *params->phDevice };

	if (result)
		return;
	if (can_change(*params->pdesc))
		traits.cause = NO_TIME("they are in a mutable or cloneable command list");
	locked(timers_add_list(**params->pphCommandList, &traits));
}

CALLBACK(after_immediate_create, ze_command_list_create_immediate_params_t)
{
	struct list_traits traits = { *params->phContext, *params->phDevice, .is_immediate = true };

	if (result)
		return;
	traits.is_synchronous = (*params->paltdesc)->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
	locked(timers_add_list(**params->pphCommandList, &traits));
}

CALLBACK(before_close, ze_command_list_handle_t *)
{
	locked(timers_close_list(**params));
}

CALLBACK(before_reset, ze_command_list_handle_t *)
{
	locked(timers_reset_list(**params));
}

CALLBACK(before_list_destroy, ze_command_list_handle_t *)
{
	locked(timers_destroy_list(**params));
}

CALLBACK(before_queue_destroy, ze_command_queue_handle_t *)
{
	locked(timers_forget_queue(**params));
}

CALLBACK(before_context_destroy, ze_context_handle_t *)
{
	locked(timers_destroy_context(**params));
}

CALLBACK(after_wait, void)
{
	if (!result)
		locked(timers_collect());
}

/*
 * Appends. A tracer gets an array of pointers to a call's parameters. The first is the list, the
 * second of a launch is its kernel, and the number in the name of a callback is that of the event.
 */

#define LIST_OF(params) (*(ze_command_list_handle_t *)(params)[0])
#define EVENT_OF(params, index) (*(ze_event_handle_t *)(params)[index])

static struct timer *begin_work(void *const *params, enum work_kind kind, size_t index)
{
	const void *kernel = kind == WORK_KERNEL ? *(void **)params[1] : NULL;
	struct timer *timer = NULL;

	locked(timer = timers_before_append(LIST_OF(params), kind, kernel,
					    &EVENT_OF(params, index)));
	return timer;
}

/* The barrier is appended with no lock, since a synchronous list waits for it. */
static void end_work(void *const *params, ze_result_t result, struct timer *timer, size_t index)
{
	if (!timer)
		return;
	if (!timer->is_borrowed)
		EVENT_OF(params, index) = timer->replaced;
	if (!result && timer->replaced &&
	    ze.CommandListAppendBarrier(LIST_OF(params), timer->replaced, 0, NULL))
		ze.CommandListAppendSignalEvent(LIST_OF(params), timer->replaced);
	locked(timers_after_append(LIST_OF(params), timer, !result));
}

#define DEFINE_WORK(name, kind, index)                       \
	CALLBACK(before_##name##_##index, void *)            \
	{                                                    \
		*instance = begin_work(params, kind, index); \
	}                                                    \
	CALLBACK(after_##name##_##index, void *)             \
	{                                                    \
		end_work(params, result, *instance, index);  \
	}
#define WORK(name, index) before_##name##_##index, after_##name##_##index

DEFINE_WORK(launch, WORK_KERNEL, 3)
DEFINE_WORK(launch, WORK_KERNEL, 4)
DEFINE_WORK(launch, WORK_KERNEL, 6)
DEFINE_WORK(copy, WORK_COPY, 3)
DEFINE_WORK(copy, WORK_COPY, 4)
DEFINE_WORK(copy, WORK_COPY, 5)
DEFINE_WORK(copy, WORK_COPY, 6)
DEFINE_WORK(copy, WORK_COPY, 9)
DEFINE_WORK(fill, WORK_FILL, 5)
DEFINE_WORK(fill, WORK_FILL, 6)

#define DEFINE_APPEND(name, index, use, cause)                                                    \
	CALLBACK(before_##name##_##index, void *)                                                 \
	{                                                                                         \
		locked(timers_note_append(LIST_OF(params), EVENT_OF(params, index), use, cause)); \
	}

DEFINE_APPEND(signal, 1, USE_SIGNALS, NULL)
DEFINE_APPEND(signal, 2, USE_SIGNALS, NULL)
DEFINE_APPEND(signal, 3, USE_SIGNALS, NULL)
DEFINE_APPEND(signal, 4, USE_SIGNALS, NULL)
DEFINE_APPEND(signal, 5, USE_SIGNALS, NULL)
DEFINE_APPEND(reset, 1, USE_RESETS, NULL)
DEFINE_APPEND(several, 5, USE_SIGNALS, NO_TIME("one call launched several kernels"))

CALLBACK(before_execute, struct submit_params)
{
	uint32_t i;

	for (i = 0; *params->lists && i < *params->count; i++)
		locked(timers_before_execute(*params->queue_or_list,
					     (ze_command_list_handle_t)(*params->lists)[i]));
}

CALLBACK(after_execute, struct submit_params)
{
	uint32_t i;

	for (i = 0; *params->lists && i < *params->count; i++)
		locked(timers_after_execute((ze_command_list_handle_t)(*params->lists)[i],
					    !result));
	after_wait(NULL, result, data, instance);
}

#define DEFINE_APPEND_LISTS(index)                                                      \
	CALLBACK(before_append_lists_##index, void *)                                   \
	{                                                                               \
		before_execute((struct submit_params *)params, result, data, instance); \
		before_signal_##index(params, result, data, instance);                  \
	}

DEFINE_APPEND_LISTS(3)
DEFINE_APPEND_LISTS(4)

const struct traced_call timing_calls[] = {
	{ "EventPoolCreate", NULL, after_pool_create },
	{ "EventPoolDestroy", before_pool_destroy, NULL },
	{ "EventCreate", NULL, after_event_create },
	{ "EventCounterBasedCreate", NULL, after_single_event_create },
	{ "DriverGetExtensionFunctionAddress", NULL, after_get_extension },
	{ "EventDestroy", before_event_destroy, NULL },
	{ "EventHostReset", before_host_reset, NULL },
	{ "EventHostSignal", before_host_signal, NULL },

	{ "CommandListCreate", NULL, after_list_create },
	{ "CommandListCreateImmediate", NULL, after_immediate_create },
	{ "CommandListClose", before_close, NULL },
	{ "CommandListReset", before_reset, NULL },
	{ "CommandListDestroy", before_list_destroy, NULL },
	{ "CommandQueueDestroy", before_queue_destroy, NULL },
	{ "ContextDestroy", before_context_destroy, NULL },

	{ "CommandQueueExecuteCommandLists", before_execute, after_execute },
	{ "CommandListImmediateAppendCommandListsExp", before_append_lists_3, after_execute },
	{ "CommandListImmediateAppendCommandListsWithParameters", before_append_lists_4,
	  after_execute },
	{ "CommandQueueSynchronize", NULL, after_wait },
	{ "CommandListHostSynchronize", NULL, after_wait },
	{ "FenceHostSynchronize", NULL, after_wait },
	{ "EventHostSynchronize", NULL, after_wait },
	{ "DeviceSynchronize", NULL, after_wait },

	{ "CommandListAppendLaunchKernel", WORK(launch, 3) },
	{ "CommandListAppendLaunchCooperativeKernel", WORK(launch, 3) },
	{ "CommandListAppendLaunchKernelIndirect", WORK(launch, 3) },
	{ "CommandListAppendLaunchKernelWithParameters", WORK(launch, 4) },
	{ "CommandListAppendLaunchKernelWithArguments", WORK(launch, 6) },
	{ "CommandListAppendMemoryCopy", WORK(copy, 4) },
	{ "CommandListAppendMemoryCopyWithParameters", WORK(copy, 5) },
	{ "CommandListAppendMemoryCopyRegion", WORK(copy, 9) },
	{ "CommandListAppendMemoryCopyFromContext", WORK(copy, 5) },
	{ "CommandListAppendImageCopy", WORK(copy, 3) },
	{ "CommandListAppendImageCopyRegion", WORK(copy, 5) },
	{ "CommandListAppendImageCopyToMemory", WORK(copy, 4) },
	{ "CommandListAppendImageCopyFromMemory", WORK(copy, 4) },
	{ "CommandListAppendImageCopyToMemoryExt", WORK(copy, 6) },
	{ "CommandListAppendImageCopyFromMemoryExt", WORK(copy, 6) },
	{ "CommandListAppendMemoryFill", WORK(fill, 5) },
	{ "CommandListAppendMemoryFillWithParameters", WORK(fill, 6) },

	{ "CommandListAppendLaunchMultipleKernelsIndirect", before_several_5, NULL },
	{ "CommandListAppendEventReset", before_reset_1, NULL },
	{ "CommandListAppendBarrier", before_signal_1, NULL },
	{ "CommandListAppendSignalEvent", before_signal_1, NULL },
	{ "CommandListAppendWriteGlobalTimestamp", before_signal_2, NULL },
	{ "CommandListAppendGraphExt", before_signal_3, NULL },
	{ "CommandListAppendMemoryRangesBarrier", before_signal_4, NULL },
	{ "CommandListAppendHostFunction", before_signal_4, NULL },
	{ "CommandListAppendSignalExternalSemaphoreExt", before_signal_4, NULL },
	{ "CommandListAppendWaitExternalSemaphoreExt", before_signal_4, NULL },
	{ "CommandListAppendQueryKernelTimestamps", before_signal_5, NULL },
	{},
};
