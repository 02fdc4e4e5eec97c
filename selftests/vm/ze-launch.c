// SPDX-License-Identifier: MIT
/*
 * An ordinary Level Zero program, for tests of the model. It launches the kernel `reduce` of
 * pair.cl, or copies or fills a buffer, and waits for the end.
 */
#include <err.h>
#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_BYTES 65536
#define GROUP_SIZE 64
#define FOREVER UINT64_MAX

#define CHECK(call) check(call, #call)

static const char usage[] =
	"usage: ze-launch ZEBIN queue|immediate|in-order|timestamps|copy|fill LAUNCHES GROUPS";

static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_kernel_handle_t kernel;
static void *input, *output;
static ze_group_count_t groups = { 1, 1, 1 };
static unsigned long launches;

static void check(ze_result_t result, const char *call)
{
	if (result != ZE_RESULT_SUCCESS)
		errx(1, "%s gave %#x", call, result);
}

static void open_first_gpu(void)
{
	const ze_context_desc_t description = { .stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	const ze_host_mem_alloc_desc_t memory = { .stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC };
	ze_driver_handle_t driver;
	uint32_t count = 1;

	CHECK(zeInit(0));
	CHECK(zeDriverGet(&count, &driver));
	CHECK(zeDeviceGet(driver, &count, &device));
	CHECK(zeContextCreate(driver, &description, &context));
	CHECK(zeMemAllocHost(context, &memory, BUFFER_BYTES, 0, &input));
	CHECK(zeMemAllocHost(context, &memory, BUFFER_BYTES, 0, &output));
}

static void load_kernel(const char *path)
{
	static uint8_t zebin[1 << 20];
	const ze_kernel_desc_t kernel_description = {
		.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
		.pKernelName = "reduce",
	};
	ze_module_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
		.format = ZE_MODULE_FORMAT_NATIVE,
		.pInputModule = zebin,
	};
	FILE *file = fopen(path, "r");
	ze_module_handle_t module;

	if (!file)
		err(1, "cannot open %s", path);
	description.inputSize = fread(zebin, 1, sizeof(zebin), file);
	fclose(file);
	CHECK(zeModuleCreate(context, device, &description, &module, NULL));
	CHECK(zeKernelCreate(module, &kernel_description, &kernel));
	CHECK(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
	CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof(output), &output));
	CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof(input), &input));
}

static ze_event_handle_t create_event(ze_event_pool_flags_t flags)
{
	const ze_event_pool_desc_t pool_description = {
		.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
		.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
		.count = 1,
	};
	const ze_event_desc_t description = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC };
	ze_event_pool_handle_t pool;
	ze_event_handle_t event;

	CHECK(zeEventPoolCreate(context, &pool_description, 1, &device, &pool));
	CHECK(zeEventCreate(pool, &description, &event));
	return event;
}

/* The last launch signals the event, if there is one. */
static void append_launches(ze_command_list_handle_t list, ze_event_handle_t event)
{
	unsigned long i;

	for (i = 1; i <= launches; i++)
		CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups,
						      i == launches ? event : NULL, 0, NULL));
}

static void run_on_queue(void)
{
	const ze_command_queue_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
	};
	const ze_command_list_desc_t list_description = {
		.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
	};
	ze_command_queue_handle_t queue;
	ze_command_list_handle_t list;

	CHECK(zeCommandQueueCreate(context, device, &description, &queue));
	CHECK(zeCommandListCreate(context, device, &list_description, &list));
	append_launches(list, NULL);
	CHECK(zeCommandListClose(list));
	CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
	CHECK(zeCommandQueueSynchronize(queue, FOREVER));
}

/* Prints the start and the end of the launch, and the present time. */
static void print_timestamps(ze_event_handle_t event)
{
	ze_kernel_timestamp_result_t times;
	uint64_t host, now;

	CHECK(zeEventQueryKernelTimestamp(event, &times));
	CHECK(zeDeviceGetGlobalTimestamps(device, &host, &now));
	printf("%lu %lu %lu\n", times.global.kernelStart, times.global.kernelEnd, now);
}

static void run_immediately(const char *way)
{
	/* ZE_COMMAND_QUEUE_FLAG_IN_ORDER, which Debian 12's headers lack. */
	const ze_command_queue_flags_t in_order = ZE_BIT(1);
	const ze_command_queue_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
		.flags = strcmp(way, "in-order") ? 0 : in_order,
		.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
	};
	bool timed = !strcmp(way, "timestamps");
	ze_event_handle_t event = create_event(timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0);
	ze_command_list_handle_t list;

	CHECK(zeCommandListCreateImmediate(context, device, &description, &list));
	if (!strcmp(way, "copy"))
		CHECK(zeCommandListAppendMemoryCopy(list, output, input, BUFFER_BYTES, event, 0,
						    NULL));
	else if (!strcmp(way, "fill"))
		CHECK(zeCommandListAppendMemoryFill(list, output, "fill", 4, BUFFER_BYTES, event, 0,
						    NULL));
	else if (timed || description.flags || !strcmp(way, "immediate"))
		append_launches(list, event);
	else
		errx(2, "%s", usage);
	CHECK(zeEventHostSynchronize(event, FOREVER));
	if (timed)
		print_timestamps(event);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "%s", usage);
	launches = strtoul(argv[3], NULL, 10);
	groups.groupCountX = strtoul(argv[4], NULL, 10);
	if (!launches)
		errx(2, "%s", usage);

	open_first_gpu();
	load_kernel(argv[1]);
	if (!strcmp(argv[2], "queue"))
		run_on_queue();
	else
		run_immediately(argv[2]);
	return 0;
}
