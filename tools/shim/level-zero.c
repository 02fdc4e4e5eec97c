// SPDX-License-Identifier: MIT
/*
 * Level Zero, through a tracer of its loader.
 *
 * A tracer can be made only once the loader has started, and to start it early would freeze
 * settings that the program has yet to make. As the last step of its start, the loader calls its
 * own export zelGetTracerApiProcAddrTable(), through the dynamic linker. The shim defines that name
 * and no other of Level Zero, so it learns of a loader however the program links or opens it, and
 * is in the way of none of the program's own calls.
 */
#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

#define HOOK_NAME "zelGetTracerApiProcAddrTable"
#define UNUSED __attribute__((unused))
#define CALLBACK(name, type)                                                     \
	static void name(typeof(type) *params UNUSED, ze_result_t result UNUSED, \
			 void *data UNUSED, void **instance UNUSED)

/* The loader's zel_tracer_dditable_t, whose header cannot be included as it is installed. */
struct tracer_table {
	typeof(zelTracerCreate) *create;
	void *destroy, *set_prologues, *set_epilogues;
	ze_result_t (*set_enabled)(zel_tracer_handle_t tracer, ze_bool_t enable);
};

SHIM_EXPORT ze_result_t zelGetTracerApiProcAddrTable(ze_api_version_t version,
						     struct tracer_table *table);

/* The loader's functions. The shim links no loader, as a machine may have none. */
static _Atomic zet_pfnModuleGetDebugInfo_t get_debug_info;
static _Atomic ze_pfnDevicePciGetPropertiesExt_t get_pci_properties; /* may be NULL */

static struct address_space space_of(ze_device_handle_t device)
{
	ze_pci_ext_properties_t pci = { .stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES };
	struct address_space space = { .runtime = RUNTIME_LEVEL_ZERO };

	if (get_pci_properties && !get_pci_properties(device, &pci))
		set_device(&space,
			   &(struct pci_address){ pci.address.domain, pci.address.bus,
						  pci.address.device, pci.address.function });
	return space;
}

/* A module has its addresses from here on, even one that a dynamic link has yet to complete. */
CALLBACK(after_module_create, ze_module_create_params_t)
{
	const zet_module_debug_info_format_t format = ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF;
	struct address_space space;
	ze_module_handle_t module;
	uint8_t *zebin = NULL;
	size_t bytes = 0;

	if (result)
		return;
	module = **params->pphModule;
	space = space_of(*params->phDevice);
	if (!get_debug_info(module, format, &bytes, NULL) && bytes)
		zebin = malloc(bytes);
	if (zebin && !get_debug_info(module, format, &bytes, zebin))
		modules_load(module, &space, zebin, bytes);
	else
		modules_miss(module, "the Level Zero driver does not give out a module's binary");
	free(zebin);
}

/* Kernels call the functions of the modules that they are linked to, which no launch names. */
CALLBACK(after_link, ze_module_dynamic_link_params_t)
{
	uint32_t i;

	for (i = 0; !result && i < *params->pnumModules; i++)
		modules_will_run((*params->pphModules)[i]);
}

/* Likewise for a function that is called through its address. */
CALLBACK(after_get_function, ze_module_get_function_pointer_params_t)
{
	if (!result)
		modules_will_run(*params->phModule);
}

CALLBACK(before_module_destroy, ze_module_destroy_params_t)
{
	modules_unload(*params->phModule);
}

CALLBACK(after_kernel_create, ze_kernel_create_params_t)
{
	if (!result)
		kernels_add(**params->pphKernel, *params->phModule, (*params->pdesc)->pKernelName);
}

CALLBACK(before_kernel_destroy, ze_kernel_destroy_params_t)
{
	kernels_forget(*params->phKernel);
}

/* The parameters of each call that launches one kernel begin like this. */
struct launch_params {
	ze_command_list_handle_t *list;
	ze_kernel_handle_t *kernel;
};

CALLBACK(before_launch, struct launch_params)
{
	*instance = kernels_find(*params->kernel);
	kernel_before_launch(*instance);
}

static void after_launch(struct launch_params *params UNUSED, ze_result_t result, void *data UNUSED,
			 void **instance)
{
	if (!result)
		kernel_count_launch(*instance);
}

/* The GPU decides how many of these run, so they are not counted. */
CALLBACK(before_launch_several, ze_command_list_append_launch_multiple_kernels_indirect_params_t)
{
	uint32_t i;

	for (i = 0; *params->pphKernels && i < *params->pnumKernels; i++)
		kernel_before_launch(kernels_find((*params->pphKernels)[i]));
}

CALLBACK(before_copy, void)
{
	modules_expect_copies(RUNTIME_LEVEL_ZERO);
}

/* Calls are named in text, since some are newer than the headers of some distributions. */
static const struct traced_call {
	const char *name;
	void *before, *after;
} traced_calls[] = {
	{ "ModuleCreate", NULL, after_module_create },
	{ "ModuleDynamicLink", NULL, after_link },
	{ "ModuleGetFunctionPointer", NULL, after_get_function },
	{ "ModuleDestroy", before_module_destroy, NULL },
	{ "KernelCreate", NULL, after_kernel_create },
	{ "KernelDestroy", before_kernel_destroy, NULL },
	{ "CommandListAppendLaunchKernel", before_launch, after_launch },
	{ "CommandListAppendLaunchKernelWithArguments", before_launch, after_launch },
	{ "CommandListAppendLaunchKernelWithParameters", before_launch, after_launch },
	{ "CommandListAppendLaunchCooperativeKernel", before_launch, after_launch },
	{ "CommandListAppendLaunchKernelIndirect", before_launch, after_launch },
	{ "CommandListAppendLaunchMultipleKernelsIndirect", before_launch_several, NULL },
	{ "CommandListAppendMemoryCopy", before_copy, NULL },
	{ "CommandListAppendMemoryCopyWithParameters", before_copy, NULL },
	{ "CommandListAppendMemoryCopyRegion", before_copy, NULL },
	{ "CommandListAppendMemoryCopyFromContext", before_copy, NULL },
	{ "CommandListAppendMemoryFill", before_copy, NULL },
	{ "CommandListAppendMemoryFillWithParameters", before_copy, NULL },
	{ "CommandListAppendImageCopy", before_copy, NULL },
	{ "CommandListAppendImageCopyRegion", before_copy, NULL },
	{ "CommandListAppendImageCopyToMemory", before_copy, NULL },
	{ "CommandListAppendImageCopyToMemoryExt", before_copy, NULL },
	{ "CommandListAppendImageCopyFromMemory", before_copy, NULL },
	{ "CommandListAppendImageCopyFromMemoryExt", before_copy, NULL },
	{ "CommandListAppendQueryKernelTimestamps", before_copy, NULL },
	{},
};

/* A loader that cannot trace a call is too old to have it. */
static void trace_call(void *layer, zel_tracer_handle_t tracer, const struct traced_call *call)
{
	ze_result_t (*add)(zel_tracer_handle_t tracer, zel_tracer_reg_t when, void *callback);
	char symbol[128];

	snprintf(symbol, sizeof(symbol), "zelTracer%sRegisterCallback", call->name);
	add = dlsym(layer, symbol);
	if (!add)
		return;
	add(tracer, ZEL_REGISTER_PROLOGUE, call->before);
	add(tracer, ZEL_REGISTER_EPILOGUE, call->after);
}

/*
 * A loader starts once for each of zeInit(), zeInitDrivers() and zesInit(), and again if it is
 * closed and opened. The tracer lives in the tracing layer's library, which is kept loaded, so one
 * serves them all.
 */
static bool start_tracer(const struct tracer_table *table)
{
	static void *_Atomic traced_layer;
	const zel_tracer_desc_t description = { .stype = ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC,
						.pUserData = (void *)traced_calls };
	void *layer = open_library_at(table->create, RTLD_NODELETE);
	const struct traced_call *call;
	zel_tracer_handle_t tracer;

	if (!layer)
		return false;
	if (atomic_exchange(&traced_layer, layer) == layer)
		return true;
	if (table->create(&description, &tracer))
		return false;
	for (call = traced_calls; call->name; call++)
		trace_call(layer, tracer, call);
	return !table->set_enabled(tracer, true);
}

static void attach(void *loader, const struct tracer_table *table)
{
	const char *enabled = getenv("ZE_ENABLE_TRACING_LAYER");
	void *debug_info = loader ? dlsym(loader, "zetModuleGetDebugInfo") : NULL;

	/* Without that function, the caller is no loader, but another layer or tool. */
	if (!debug_info)
		return;
	/* Of several loaders the latest serves for all, and must then stay loaded. */
	if (get_debug_info && get_debug_info != debug_info)
		open_library_at(debug_info, RTLD_NODELETE);
	get_debug_info = debug_info;
	get_pci_properties = dlsym(loader, "zeDevicePciGetPropertiesExt");

	if (!enabled || strcmp(enabled, "1") != 0)
		modules_miss(NULL,
			     "the program has changed ZE_ENABLE_TRACING_LAYER, which must be 1");
	else if (!table->create || !start_tracer(table))
		modules_miss(
			NULL,
			"Level Zero's loader lacks libze_tracing_layer.so.1; install it beside the loader");
	else
		modules_attach(RUNTIME_LEVEL_ZERO);
}

ze_result_t zelGetTracerApiProcAddrTable(ze_api_version_t version, struct tracer_table *table)
{
	void *caller = open_library_at(__builtin_return_address(0), 0);
	/* The dynamic linker's order: the global scope, then the caller and what it needs. */
	typeof(zelGetTracerApiProcAddrTable) *next = dlsym(RTLD_NEXT, HOOK_NAME);
	ze_result_t result = ZE_RESULT_ERROR_UNINITIALIZED;

	if (!next && caller)
		next = dlsym(caller, HOOK_NAME);
	if (next)
		result = next(version, table);
	if (!result && log_is_wanted())
		attach(caller, table);
	if (caller)
		dlclose(caller);
	/* The program must not find the shim's failed lookups there. */
	dlerror();
	return result;
}
