/* SPDX-License-Identifier: MIT */
/* What the files for OpenCL share. */
#ifndef GPUTAP_SHIM_OPENCL_LAYER_H
#define GPUTAP_SHIM_OPENCL_LAYER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "launches.h"

/* What lies below the shim: another layer, or the loader's way to the runtimes. */
extern cl_icd_dispatch next_layer;

/* The GPU of @device, at an address that stays valid. NULL unless it is one of Intel's. */
const struct address_space *opencl_space_of(cl_device_id device);
const struct address_space *opencl_space_of_queue(cl_command_queue queue);

/*
 * Tell the recorder of @program's code, unless it knows. Until the program @is_launched, a further
 * build may yet make its code known, so there is no warning of what that would mend.
 */
void opencl_load_program(cl_program program, bool is_launched);
/* Whether it has neither source nor an intermediate language. */
bool opencl_is_from_binary(cl_program program);

#endif /* GPUTAP_SHIM_OPENCL_LAYER_H */
