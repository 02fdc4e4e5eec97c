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
#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>
#include <stdlib.h>
#include <string.h>

#include "timing/level-zero-timing.h"

#define HOOK_NAME "zelGetTracerApiProcAddrTable"

/* The loader's zel_tracer_dditable_t, whose header cannot be included as it is installed. */
struct tracer_table {
	ze_result_t (*create)(const zel_tracer_desc_t *description, zel_tracer_handle_t *tracer);
	void *destroy, *set_prologues, *set_epilogues;
	ze_result_t (*set_enabled)(zel_tracer_handle_t tracer, ze_bool_t enable);
};

SHIM_EXPORT ze_result_t zelGetTracerApiProcAddrTable(ze_api_version_t version,
						     struct tracer_table *table);

/* The loader's functions. The shim links no loader, as a machine may have none. */
static _Atomic zet_pfnModuleGetDebugInfo_t get_debug_info;
static _Atomic ze_pfnDeviceGetProperties_t get_properties;
static _Atomic ze_pfnDevicePciGetPropertiesExt_t get_pci_properties; /* may be NULL */

struct address_space level_zero_space_of(ze_device_handle_t device)
{
	ze_pci_ext_properties_t pci = { .stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES };
	ze_device_properties_t properties = { .stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES };
	struct address_space space = { .runtime = RUNTIME_LEVEL_ZERO };

	if (!get_properties(device, &properties) && properties.vendorId == INTEL_VENDOR_ID)
		space.tile_mask = tile_mask_of_uuid(properties.uuid.id);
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
	space = level_zero_space_of(*params->phDevice);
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
		modules_will_run((*params->pphModules)[i],
				 &(struct address_space){ .runtime = RUNTIME_LEVEL_ZERO });
}

/* Likewise for a function that is called through its address. */
CALLBACK(after_get_function, ze_module_get_function_pointer_params_t)
{
	if (!result)
		modules_will_run(*params->phModule,
				 &(struct address_space){ .runtime = RUNTIME_LEVEL_ZERO });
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

CALLBACK(before_copy, void)
{
	modules_expect_copies(RUNTIME_LEVEL_ZERO);
}

static const struct traced_call code_calls[] = {
	{ "ModuleCreate", NULL, after_module_create },
	{ "ModuleDynamicLink", NULL, after_link },
	{ "ModuleGetFunctionPointer", NULL, after_get_function },
	{ "ModuleDestroy", before_module_destroy, NULL },
	{ "KernelCreate", NULL, after_kernel_create },
	{ "KernelDestroy", before_kernel_destroy, NULL },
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
static void trace_calls(void *layer, zel_tracer_handle_t tracer, const struct traced_call *call)
{
	ze_result_t (*add)(zel_tracer_handle_t tracer, zel_tracer_reg_t when, void *callback);
	char symbol[128];

	for (; call->name; call++) {
		snprintf(symbol, sizeof(symbol), "zelTracer%sRegisterCallback", call->name);
		add = dlsym(layer, symbol);
		if (!add)
			continue;
		add(tracer, ZEL_REGISTER_PROLOGUE, call->before);
		add(tracer, ZEL_REGISTER_EPILOGUE, call->after);
	}
}

/* @tables ends with NULL. A tracer has one callback for each call, so timing needs its own. */
static bool add_tracer(void *layer, const struct tracer_table *table,
		       const struct traced_call *const *tables)
{
	const zel_tracer_desc_t description = { .stype = ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC,
						.pUserData = (void *)code_calls };
	zel_tracer_handle_t tracer;

	if (table->create(&description, &tracer))
		return false;
	while (*tables)
		trace_calls(layer, tracer, *tables++);
	return !table->set_enabled(tracer, true);
}

/*
 * A loader starts once for each of zeInit(), zeInitDrivers() and zesInit(), and again if it is
 * closed and opened. The tracers live in the tracing layer's library, which is kept loaded, so they
 * serve them all.
 */
static bool start_tracers(void *loader, const struct tracer_table *table)
{
	static const struct traced_call *const counting[] = { code_calls, list_calls, graph_calls,
							      NULL };
	static const struct traced_call *const timing[] = { timing_calls, NULL };
	static void *_Atomic traced_layer;
	void *layer = open_library_at(table->create, RTLD_NODELETE);

	if (!layer)
		return false;
	if (atomic_exchange(&traced_layer, layer) == layer)
		return true;
	if (!add_tracer(layer, table, counting))
		return false;
	if (timing_is_wanted() && level_zero_timing_attach(loader))
		add_tracer(layer, table, timing);
	return true;
}

static void attach(void *loader, const struct tracer_table *table)
{
	const char *enabled = getenv(TRACING_VARIABLE);
	void *debug_info = loader ? dlsym(loader, "zetModuleGetDebugInfo") : NULL;

	/* Without that function, the caller is no loader, but another layer or tool. */
	if (!debug_info)
		return;
	/* Of several loaders the latest serves for all, and must then stay loaded. */
	if (get_debug_info && get_debug_info != debug_info)
		open_library_at(debug_info, RTLD_NODELETE);
	get_debug_info = debug_info;
	get_properties = dlsym(loader, "zeDeviceGetProperties");
	get_pci_properties = dlsym(loader, "zeDevicePciGetPropertiesExt");
	graphs_attach(loader);
	stacks_attach();

	if (enabled ? strcmp(enabled, "1") != 0 : !variables_turned_tracing_on())
		modules_miss(NULL,
			     "tracing is off in Level Zero's loader; set " TRACING_VARIABLE "=1");
	else if (!table->create || !start_tracers(loader, table))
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

	/* Of two copies of the shim, as from LD_PRELOAD and /etc/ld.so.preload, the first serves. */
	if (caller && (!next || !strcmp(library_name_at(next), SHIM_FILE)))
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
