// SPDX-License-Identifier: MIT
/* With OPENED, it opens the loader itself, as SYCL's runtime does. */
#include <dlfcn.h>
#include <level_zero/ze_api.h>

#include "app.h"

#ifdef OPENED
#define ze(name) ((typeof(ze##name) *)dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "ze" #name))
#else
#define ze(name) ze##name
#endif

static ze_driver_handle_t driver;
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list;
static ze_module_handle_t module;

void api_start(void)
{
	uint32_t count = 1;

	check(ze(Init)(0));
	check(ze(DriverGet)(&count, &driver));
	check(ze(DeviceGet)(driver, &count, &device));
	check(ze(ContextCreate)(driver,
				&(ze_context_desc_t){ .stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC },
				&context));
	check(ze(CommandListCreate)(context, device,
				    &(ze_command_list_desc_t){
					    .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC },
				    &list));
}

void api_load(const unsigned char *zebin, size_t bytes)
{
	const ze_module_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
		.format = ZE_MODULE_FORMAT_NATIVE,
		.inputSize = bytes,
		.pInputModule = zebin,
	};

	check(ze(ModuleCreate)(context, device, &description, &module, NULL));
}

uint64_t api_launch(const char *name, unsigned int times)
{
	ze_result_t (*base_address)(ze_kernel_handle_t kernel, void *address);
	ze_kernel_handle_t kernel;
	uint64_t address;

	check(ze(KernelCreate)(module,
			       &(ze_kernel_desc_t){ .stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
						    .pKernelName = name },
			       &kernel));
	check(ze(KernelSetGroupSize)(kernel, 64, 1, 1));
	while (times--)
		check(ze(CommandListAppendLaunchKernel)(list, kernel,
							&(ze_group_count_t){ 1, 1, 1 }, NULL, 0,
							NULL));
	check(ze(DriverGetExtensionFunctionAddress)(driver, "zexKernelGetBaseAddress",
						    (void **)&base_address));
	check(base_address(kernel, &address));
	check(ze(CommandListReset)(list));
	check(ze(KernelDestroy)(kernel));
	return address;
}

void api_unload(void)
{
	check(ze(ModuleDestroy)(module));
}
