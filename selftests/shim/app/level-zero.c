// SPDX-License-Identifier: MIT
/* The steps for Level Zero. Each waits for its GPU work. */
#include <dlfcn.h>
#include <stdlib.h>

#include "level-zero.h"

/* These are newer than the headers of some distributions. */
struct driver_type {
	uint32_t stype;
	const void *next;
	uint32_t flags;
};

#define DRIVER_TYPE_STYPE 0x20021
#define DRIVER_TYPE_GPU 1

struct group_size {
	uint32_t x, y, z;
};

typedef ze_result_t (*init_drivers_fn)(uint32_t *count, ze_driver_handle_t *drivers,
				       struct driver_type *type);
typedef ze_result_t (*launch_fn)(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
				 ze_group_count_t groups, struct group_size size, void **arguments,
				 const void *next, ze_event_handle_t event, uint32_t wait_count,
				 ze_event_handle_t *waits);

void *loader;
ze_driver_handle_t driver;
ze_device_handle_t devices[MAX_GPUS];
ze_context_handle_t context;
static ze_command_list_handle_t lists[MAX_GPUS];
static ze_module_handle_t module;

static void find_loader(void)
{
#ifdef OPENED
	loader = loader ?: open_loader("libze_loader.so.1");
#endif
}

static void make_context(void)
{
	const ze_context_desc_t description = { .stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	uint32_t count = MAX_GPUS;

	check(ze(DeviceGet)(driver, &count, devices));
	check(ze(ContextCreate)(driver, &description, &context));
}

static void start(char **arguments __attribute__((unused)))
{
	uint32_t count = 1;

	find_loader();
	check(ze(Init)(0));
	check(ze(DriverGet)(&count, &driver));
	make_context();
}

static void start_drivers(char **arguments __attribute__((unused)))
{
	struct driver_type type = { .stype = DRIVER_TYPE_STYPE, .flags = DRIVER_TYPE_GPU };
	init_drivers_fn init_drivers;
	uint32_t count = 1;

	find_loader();
	init_drivers = find_function(loader, "zeInitDrivers");
	check(init_drivers(&count, &driver, &type));
	make_context();
}

static void start_management(char **arguments __attribute__((unused)))
{
	ze_result_t (*init)(uint32_t flags) = find_function(loader, "zesInit");

	/* A simulated GPU cannot be managed, but the loader starts all the same. */
	init(0);
}

static void split_into_tiles(char **arguments __attribute__((unused)))
{
	uint32_t count = MAX_GPUS;

	check(ze(DeviceGetSubDevices)(devices[0], &count, devices));
}

static void close_loader(char **arguments __attribute__((unused)))
{
	check(ze(ContextDestroy)(context));
	check(dlclose(loader));
	loader = NULL;
}

/* As a library does that brings a loader of its own, and only asks whether there is a GPU. */
static void probe(char **arguments)
{
	void *other = open_loader(arguments[0]);
	typeof(zeInit) *init = find_function(other, "zeInit");

	check(init(0));
	check(dlclose(other));
}

static ze_command_list_handle_t get_list(void)
{
	const ze_command_queue_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
		.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
	};

	if (!lists[gpu])
		check(ze(CommandListCreateImmediate)(context, devices[gpu], &description,
						     &lists[gpu]));
	return lists[gpu];
}

static ze_result_t create_module(const char *path)
{
	const struct file zebin = map_file(path);
	const ze_module_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
		.format = ZE_MODULE_FORMAT_NATIVE,
		.inputSize = zebin.bytes,
		.pInputModule = zebin.data,
	};

	return ze(ModuleCreate)(context, devices[gpu], &description, &module, NULL);
}

static void load(char **arguments)
{
	check(create_module(arguments[0]));
}

static void try_load(char **arguments)
{
	printf("load: %#x\n", create_module(arguments[0]));
}

/* The runtime keeps several binaries of one module apart, and gives them out as an archive. */
static void load_two(char **arguments)
{
	const struct file first = map_file(arguments[0]), second = map_file(arguments[1]);
	const ze_module_program_exp_desc_t parts = {
		.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
		.count = 2,
		.inputSizes = (size_t[]){ first.bytes, second.bytes },
		.pInputModules = (const uint8_t *[]){ first.data, second.data },
	};
	const ze_module_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
		.pNext = &parts,
		.format = ZE_MODULE_FORMAT_NATIVE,
	};

	check(ze(ModuleCreate)(context, devices[gpu], &description, &module, NULL));
}

static void link_module(char **arguments __attribute__((unused)))
{
	check(ze(ModuleDynamicLink)(1, &module, NULL));
}

ze_kernel_handle_t create_kernel(const char *name)
{
	const ze_kernel_desc_t description = { .stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
					       .pKernelName = name };
	ze_kernel_handle_t kernel;

	check(ze(KernelCreate)(module, &description, &kernel));
	check(ze(KernelSetGroupSize)(kernel, GROUP_ITEMS, 1, 1));
	return kernel;
}

static void run(char **arguments)
{
	const ze_group_count_t groups = { 1, 1, 1 };
	ze_kernel_handle_t kernel = create_kernel(arguments[0]);
	unsigned long times = strtoul(arguments[1], NULL, 10);

	while (times--)
		check(ze(CommandListAppendLaunchKernel)(get_list(), kernel, &groups, NULL, 0,
							NULL));
	check(ze(KernelDestroy)(kernel));
}

void append_with_arguments(ze_command_list_handle_t target, ze_kernel_handle_t kernel)
{
	launch_fn launch = find_function(loader, "zeCommandListAppendLaunchKernelWithArguments");
	uint64_t zero = 0;
	void *values[] = { &zero, &zero, &zero, &zero, &zero, &zero };

	check(launch(target, kernel, (ze_group_count_t){ 1, 1, 1 },
		     (struct group_size){ GROUP_ITEMS, 1, 1 }, values, NULL, NULL, 0, NULL));
}

static void run_with_arguments(char **arguments)
{
	ze_kernel_handle_t kernel = create_kernel(arguments[0]);

	append_with_arguments(get_list(), kernel);
	check(ze(KernelDestroy)(kernel));
}

static void copy_and_fill(char **arguments __attribute__((unused)))
{
	const ze_device_mem_alloc_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC
	};
	const uint32_t pattern = 7;
	void *from, *to;

	check(ze(MemAllocDevice)(context, &description, BUFFER_BYTES, 0, devices[gpu], &from));
	check(ze(MemAllocDevice)(context, &description, BUFFER_BYTES, 0, devices[gpu], &to));
	check(ze(CommandListAppendMemoryFill)(get_list(), from, &pattern, sizeof(pattern),
					      BUFFER_BYTES, NULL, 0, NULL));
	check(ze(CommandListAppendMemoryCopy)(get_list(), to, from, BUFFER_BYTES, NULL, 0, NULL));
}

static void unload(char **arguments __attribute__((unused)))
{
	check(ze(ModuleDestroy)(module));
}

const struct step level_zero_steps[] = {
	{ "start", 0, start },
	{ "start-drivers", 0, start_drivers },
	{ "start-management", 0, start_management },
	{ "tiles", 0, split_into_tiles }, /* those of the first GPU take the place of the GPUs */
	{ "close", 0, close_loader }, /* before any launch */
	{ "probe", 1, probe }, /* LOADER */
	{ "load", 1, load }, /* ZEBIN; the earlier modules stay */
	{ "load-two", 2, load_two }, /* ZEBIN ZEBIN */
	{ "try-load", 1, try_load }, /* FILE; prints the result */
	{ "link", 0, link_module },
	{ "run", 2, run }, /* KERNEL TIMES */
	{ "run-with-arguments", 1, run_with_arguments }, /* KERNEL */
	{ "copy-and-fill", 0, copy_and_fill },
	{ "unload", 0, unload },
	{},
};
