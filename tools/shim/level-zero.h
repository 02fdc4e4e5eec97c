/* SPDX-License-Identifier: MIT */
#ifndef GPUTAP_SHIM_LEVEL_ZERO_H
#define GPUTAP_SHIM_LEVEL_ZERO_H

#include <level_zero/ze_api.h>

#include "shim.h"

/* This is newer than the headers of some distributions. */
struct _ze_init_driver_type_desc_t;
SHIM_EXPORT ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
				      struct _ze_init_driver_type_desc_t *description);

#endif
