/* SPDX-License-Identifier: MIT */
/* What the files for Level Zero share. */
#ifndef GPUTAP_SHIM_LEVEL_ZERO_TRACER_H
#define GPUTAP_SHIM_LEVEL_ZERO_TRACER_H

#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>

#include "launches.h"

#define UNUSED __attribute__((unused))
#define CALLBACK(name, type)                                                     \
	static void name(typeof(type) *params UNUSED, ze_result_t result UNUSED, \
			 void *data UNUSED, void **instance UNUSED)

/*
 * Some calls are newer than the headers of some distributions. So calls are named in text, and
 * the shim declares the first parameters of those itself. A tracer gets a pointer to each.
 */
struct traced_call {
	const char *name;
	void *before, *after;
};

/* The parameters of each call that executes lists begin like this. */
struct submit_params {
	const void **queue_or_list;
	uint32_t *count;
	const void ***lists;
};

struct extension_params {
	ze_driver_handle_t *driver;
	const char **name;
	void ***function;
};

/* Each table ends with an empty entry. */
extern const struct traced_call list_calls[], graph_calls[];

struct address_space level_zero_space_of(ze_device_handle_t device);

/* Takes the functions that graph_calls need from the loader. */
void graphs_attach(void *loader);

#endif /* GPUTAP_SHIM_LEVEL_ZERO_TRACER_H */
