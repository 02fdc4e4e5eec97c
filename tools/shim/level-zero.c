// SPDX-License-Identifier: MIT
/*
 * Level Zero. A tracer can be made only once a driver has started, and starting one would freeze
 * settings that the program has yet to make. So the shim wraps the two calls that start drivers.
 */
#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <level_zero/zet_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "level-zero.h"

#define LOADER "libze_loader.so.1"
#define UNUSED __attribute__((unused))
#define CALLBACK(name, type)                                                                 \
	static void name(typeof(type) *params, ze_result_t result UNUSED, void *data UNUSED, \
			 void **instance UNUSED)

/* The shim links no loader, as a machine may have none. */
static void *loader;
#define CALL(function, ...)                                                   \
	({                                                                    \
		typeof(function) *found_ = dlsym(loader, #function);          \
		found_ ? found_(__VA_ARGS__) : ZE_RESULT_ERROR_UNINITIALIZED; \
	})

static void report_module(ze_module_handle_t module, ze_device_handle_t device)
{
	ze_pci_ext_properties_t pci = { .stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES };
	const bool placed = !CALL(zeDevicePciGetPropertiesExt, device, &pci);
	const struct pci_address address = { pci.address.domain, pci.address.bus,
					     pci.address.device, pci.address.function };
	const zet_module_debug_info_format_t format = ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF;
	uint8_t *data = NULL;
	size_t bytes = 0;

	if (!CALL(zetModuleGetDebugInfo, module, format, &bytes, NULL) && bytes)
		data = malloc(bytes);
	if (data && !CALL(zetModuleGetDebugInfo, module, format, &bytes, data))
		shim_send_binary(CHANNEL_LOAD, module, placed ? &address : NULL, data, bytes);
	else
		shim_send(CHANNEL_NOTE, 0, "Level Zero gave no binary for a module");
	free(data);
}

CALLBACK(after_create, ze_module_create_params_t)
{
	if (!result)
		report_module(**params->pphModule, *params->phDevice);
}

/* Until this, a module that has imports has no addresses. */
CALLBACK(after_link, ze_module_dynamic_link_params_t)
{
	uint32_t i;

	for (i = 0; !result && i < *params->pnumModules; i++)
		report_module((*params->pphModules)[i], NULL);
}

CALLBACK(before_destroy, ze_module_destroy_params_t)
{
	shim_send(CHANNEL_UNLOAD, (uintptr_t)*params->phModule, "");
}

static char *name_of(void *kernel)
{
	size_t bytes = 0;
	char *name = CALL(zeKernelGetName, kernel, &bytes, NULL) ? NULL : calloc(1, bytes + 1);

	if (name)
		CALL(zeKernelGetName, kernel, &bytes, name);
	return name;
}

#define ON_LAUNCH(name, type)                                       \
	CALLBACK(name, type)                                        \
	{                                                           \
		if (!result)                                        \
			launches_count(*params->phKernel, name_of); \
	}

ON_LAUNCH(after_launch, ze_command_list_append_launch_kernel_params_t)
ON_LAUNCH(after_cooperative, ze_command_list_append_launch_cooperative_kernel_params_t)
ON_LAUNCH(after_indirect, ze_command_list_append_launch_kernel_indirect_params_t)

CALLBACK(before_kernel_destroy, ze_kernel_destroy_params_t)
{
	launches_forget(*params->phKernel);
}

static void start_tracer(void)
{
	const zel_tracer_desc_t description = { .stype = ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC,
						.pUserData = &loader };
	const zel_tracer_reg_t before = ZEL_REGISTER_PROLOGUE, after = ZEL_REGISTER_EPILOGUE;
	zel_tracer_handle_t tracer;

	if (!CALL(zelTracerCreate, &description, &tracer) &&
	    !CALL(zelTracerModuleCreateRegisterCallback, tracer, after, after_create)) {
		CALL(zelTracerModuleDynamicLinkRegisterCallback, tracer, after, after_link);
		CALL(zelTracerModuleDestroyRegisterCallback, tracer, before, before_destroy);
		CALL(zelTracerKernelDestroyRegisterCallback, tracer, before, before_kernel_destroy);
		CALL(zelTracerCommandListAppendLaunchKernelRegisterCallback, tracer, after,
		     after_launch);
		CALL(zelTracerCommandListAppendLaunchCooperativeKernelRegisterCallback, tracer,
		     after, after_cooperative);
		CALL(zelTracerCommandListAppendLaunchKernelIndirectRegisterCallback, tracer, after,
		     after_indirect);
		if (getenv("ZE_ENABLE_TRACING_LAYER") && !CALL(zelTracerSetEnabled, tracer, true))
			return;
	}
	shim_send(
		CHANNEL_NOTE, 0,
		"the shim could not attach to Level Zero: its loader lacks libze_tracing_layer.so.1, or the program cleared ZE_ENABLE_TRACING_LAYER");
}

static bool find_loader(void)
{
	void *found = dlopen(LOADER, RTLD_LAZY | RTLD_NOLOAD);

	if (found)
		__atomic_store_n(&loader, found, __ATOMIC_RELAXED);
	return found;
}

static ze_result_t attach(ze_result_t result)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!result)
		pthread_once(&once, start_tracer);
	return result;
}

SHIM_EXPORT ze_result_t zeInit(ze_init_flags_t flags)
{
	return find_loader() ? attach(CALL(zeInit, flags)) : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
			  struct _ze_init_driver_type_desc_t *description)
{
	return find_loader() ? attach(CALL(zeInitDrivers, count, drivers, description)) :
			       ZE_RESULT_ERROR_UNINITIALIZED;
}

void *shim_find_wrapper(const char *name)
{
	if (!strcmp(name, "zeInit"))
		return zeInit;
	return strcmp(name, "zeInitDrivers") ? NULL : zeInitDrivers;
}
