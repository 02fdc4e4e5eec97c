/* SPDX-License-Identifier: MIT */
/* What the files for Level Zero share. */
#ifndef SELFTESTS_SHIM_LEVEL_ZERO_H
#define SELFTESTS_SHIM_LEVEL_ZERO_H

#include <level_zero/ze_api.h>
#include <stdbool.h>

#include "app.h"

#define ze(name) function_of(loader, ze##name)

/* For calls that are newer than the headers of some distributions. */
typedef ze_result_t (*any_fn)();
#define newer(name) ((any_fn)find_function(loader, name))

extern void *loader;
extern ze_driver_handle_t driver;
extern ze_device_handle_t devices[MAX_GPUS];
extern ze_context_handle_t context;
extern ze_command_list_handle_t list;

any_fn of_driver(const char *name);
/* Of the latest module. */
ze_kernel_handle_t create_kernel(const char *name);
void append_with_arguments(ze_command_list_handle_t target, ze_kernel_handle_t kernel);

#endif
