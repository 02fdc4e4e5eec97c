// SPDX-License-Identifier: MIT
/* The steps that signal, wait for, reset and destroy events. They use the list of level-zero-lists.c. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "level-zero.h"

/* For an event that counts on immediate lists, and that the host can see. */
#define COUNTER_BASED_STYPE 0x2003a
#define OLDER_COUNTER_BASED_STYPE 0x3001c
#define COUNTER_BASED_FLAGS (1 << 0 | 1 << 2)
#define COUNTER_BASED_TIMESTAMPS (1 << 4)

struct counter_based_description {
	uint32_t stype;
	const void *next;
	uint32_t flags, signal_scope, wait_scope;
};

static ze_event_handle_t event, gate;
static bool has_timestamps;

/* For an event with a scope, the runtime takes timestamps with commands that the model lacks. */
static ze_event_handle_t create_in_pool(uint32_t flags)
{
	const ze_event_pool_desc_t for_pool = { .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
						.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
						.count = 1 };
	const ze_event_desc_t for_event = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
					    .signal = flags ? 0 : ZE_EVENT_SCOPE_FLAG_HOST };
	ze_event_pool_handle_t pool;
	ze_event_handle_t made;

	check(ze(EventPoolCreate)(context, &for_pool, 1, &devices[gpu], &pool));
	check(ze(EventCreate)(pool, &for_event, &made));
	return made;
}

static void create_event(char **arguments)
{
	struct counter_based_description description = { .flags = COUNTER_BASED_FLAGS };
	const char *kind = arguments[0];

	has_timestamps = strstr(kind, "timestamps");
	description.flags |= has_timestamps ? COUNTER_BASED_TIMESTAMPS : 0;
	if (!strcmp(kind, "none")) {
		event = NULL;
	} else if (strstr(kind, "older-counter")) {
		description.stype = OLDER_COUNTER_BASED_STYPE;
		check(of_driver("zexCounterBasedEventCreate2")(context, devices[gpu], &description,
							       &event));
	} else if (strstr(kind, "counter")) {
		description.stype = COUNTER_BASED_STYPE;
		check(newer("zeEventCounterBasedCreate")(context, devices[gpu], &description,
							 &event));
	} else {
		event = create_in_pool(has_timestamps ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0);
	}
}

static void launch(char **arguments)
{
	const ze_group_count_t groups = { strtoul(arguments[1], NULL, 10), 1, 1 };

	check(ze(CommandListAppendLaunchKernel)(list, create_kernel(arguments[0]), &groups, event,
						0, NULL));
}

static void launch_growing(char **arguments)
{
	ze_kernel_handle_t kernel = create_kernel(arguments[0]);
	ze_group_count_t groups = { 0, 1, 1 };

	while (groups.groupCountX++ < strtoul(arguments[1], NULL, 10))
		check(ze(CommandListAppendLaunchKernel)(list, kernel, &groups, event, 0, NULL));
}

static _Atomic bool stops_launching;

/* The runtime refuses these for their lack of an event to wait for, so they take no memory. */
static void *launch_in_vain(void *kernel)
{
	const ze_group_count_t groups = { 1, 1, 1 };

	while (!stops_launching)
		check(!ze(CommandListAppendLaunchKernel)(list, kernel, &groups, NULL, 1, NULL));
	return NULL;
}

static void fork_beside_launches(char **arguments)
{
	unsigned long times = strtoul(arguments[1], NULL, 10);
	pthread_t thread;
	int status;

	check(pthread_create(&thread, NULL, launch_in_vain, create_kernel(arguments[0])));
	while (times--) {
		if (fork() == 0) {
			alarm(20);
			_exit(!dlopen("libanl.so.1", RTLD_LAZY));
		}
		check(wait(&status) < 0 ? -1 : status);
	}
	stops_launching = true;
	pthread_join(thread, NULL);
}

static void wait_for_event(char **arguments __attribute__((unused)))
{
	ze_kernel_timestamp_result_t stamps;

	if (!event) {
		check(newer("zeCommandListHostSynchronize")(list, UINT64_MAX));
		return;
	}
	check(ze(EventHostSynchronize)(event, UINT64_MAX));
	if (!has_timestamps)
		return;
	check(ze(EventQueryKernelTimestamp)(event, &stamps));
	printf("ticks: %" PRIu64 "\n", stamps.global.kernelEnd - stamps.global.kernelStart);
}

static void print_status(char **arguments __attribute__((unused)))
{
	puts(ze(EventQueryStatus)(event) ? "not signalled" : "signalled");
}

static void reset_event(char **arguments __attribute__((unused)))
{
	check(ze(EventHostReset)(event));
}

static void append_reset(char **arguments __attribute__((unused)))
{
	check(ze(CommandListAppendEventReset)(list, event));
}

static void destroy_event(char **arguments __attribute__((unused)))
{
	check(ze(EventDestroy)(event));
	event = NULL;
}

static void close_gate(char **arguments __attribute__((unused)))
{
	gate = create_in_pool(0);
	check(ze(CommandListAppendWaitOnEvents)(list, 1, &gate));
}

static void open_gate(char **arguments __attribute__((unused)))
{
	check(ze(EventHostSignal)(gate));
}

static void wait_for_nothing(char **arguments __attribute__((unused)))
{
	ze_event_handle_t other = create_in_pool(0);

	check(ze(EventHostSignal)(other));
	check(ze(EventHostSynchronize)(other, UINT64_MAX));
}

const struct step event_steps[] = {
	/* none, plain, counter or older-counter, and then perhaps -timestamps; the steps below use it */
	{ "event", 1, create_event },
	{ "launch", 2, launch }, /* KERNEL GROUPS */
	{ "launch-growing", 2, launch_growing }, /* KERNEL TIMES, with one more group each time */
	{ "fork-beside", 2, fork_beside_launches }, /* KERNEL TIMES; each child opens a library */
	{ "sync", 0, wait_for_event }, /* with none, for the list; prints the ticks that it has */
	{ "sync-other", 0, wait_for_nothing }, /* for an event that is signalled already */
	{ "status", 0, print_status },
	{ "reset-event", 0, reset_event },
	{ "append-reset", 0, append_reset },
	{ "destroy-event", 0, destroy_event },
	{ "gate", 0, close_gate }, /* the list waits here until it is opened */
	{ "open-gate", 0, open_gate },
	{},
};
