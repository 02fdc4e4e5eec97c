// SPDX-License-Identifier: MIT
/* Gets the loaded binaries of an OpenCL program from Intel's runtime, where that is safe. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "opencl-layer.h"

#define MAX_DEVICES 64

/* Intel's queries for the loaded binaries, and their sizes. */
#define PROGRAM_DEBUG_INFO 0x4100
#define PROGRAM_DEBUG_INFO_SIZES 0x4101

cl_icd_dispatch next_layer;

/* The runtime makes a loaded binary at the first query, and does not guard that against threads. */
static struct shim_lock lock = SHIM_LOCK_INITIALIZER;

static void reset_in_child(void)
{
	lock = (struct shim_lock)SHIM_LOCK_INITIALIZER;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

struct device_list {
	cl_device_id ids[MAX_DEVICES];
	size_t count;
};

/* False for another vendor's program, whose runtime may mean other things by Intel's queries. */
static bool get_devices(cl_program program, struct device_list *devices)
{
	size_t bytes = 0;

	if (next_layer.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(devices->ids),
					devices->ids, &bytes))
		return false;
	devices->count = bytes / sizeof(cl_device_id);
	return devices->count && opencl_space_of(devices->ids[0]);
}

enum build_state {
	NO_CODE, /* source, an object or a library */
	LOADED,
	NOT_LOADED, /* there may be a binary, with no addresses */
};

static enum build_state get_build_state(cl_program program, cl_device_id device)
{
	cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
	cl_build_status status = CL_BUILD_ERROR;

	next_layer.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof(status),
					 &status, NULL);
	next_layer.clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE, sizeof(type),
					 &type, NULL);
	if (status == CL_BUILD_ERROR || status == CL_BUILD_IN_PROGRESS)
		return NOT_LOADED;
	if (type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
		return NO_CODE;
	return status == CL_BUILD_SUCCESS ? LOADED : NOT_LOADED;
}

/* NOT_LOADED if that holds for any device, else LOADED if that does. */
static enum build_state get_program_state(cl_program program, const struct device_list *devices)
{
	enum build_state state = NO_CODE;
	size_t i;

	for (i = 0; i < devices->count && state != NOT_LOADED; i++)
		state = get_build_state(program, devices->ids[i]) ?: state;
	return state;
}

/* The tiles of a GPU share the program's code. So it is loaded once, for all that are its devices. */
static void load(cl_program program, const struct device_list *devices, size_t index,
		 const void *zebin, size_t bytes)
{
	const struct address_space *other = opencl_space_of(devices->ids[index]);
	struct address_space space;
	size_t i;

	if (!other)
		return;
	space = *other;
	for (i = 0; *space.device && i < devices->count; i++) {
		other = opencl_space_of(devices->ids[i]);
		if (!other || strcmp(other->device, space.device) != 0)
			continue;
		if (i < index)
			return;
		space.tile_mask = space.tile_mask && other->tile_mask ?
					  space.tile_mask | other->tile_mask :
					  0;
	}
	modules_load(program, &space, zebin, bytes);
}

/*
 * The runtime leaves a device that has no binary out of the sizes, but not out of the buffers. So
 * each buffer gets the largest size, and the sizes go to those that were filled, in order.
 */
static bool load_binaries(cl_program program, const struct device_list *devices)
{
	size_t sizes[MAX_DEVICES] = {}, largest = 0, filled = 0, i;
	char *buffers[MAX_DEVICES], *memory;
	bool succeeded;

	if (next_layer.clGetProgramInfo(program, PROGRAM_DEBUG_INFO_SIZES,
					devices->count * sizeof(*sizes), sizes, NULL))
		return false;
	for (i = 0; i < devices->count; i++)
		largest = MAX(largest, sizes[i]);
	memory = largest ? calloc(devices->count, largest) : NULL;
	if (!memory)
		return false;
	for (i = 0; i < devices->count; i++)
		buffers[i] = memory + i * largest;

	succeeded = !next_layer.clGetProgramInfo(program, PROGRAM_DEBUG_INFO,
						 devices->count * sizeof(*buffers), buffers, NULL);
	/* No binary begins with a zero. */
	for (i = 0; succeeded && i < devices->count; i++)
		if (*buffers[i])
			load(program, devices, i, buffers[i], sizes[filled++]);
	free(memory);
	return succeeded;
}

static void load_program(cl_program program, bool is_launched)
{
	struct device_list devices;
	enum build_state state;

	if (modules_know(program) || !get_devices(program, &devices))
		return;
	state = get_program_state(program, &devices);

	/* The queries cover all devices, and abort the process at a binary that is not loaded. */
	if (state == NOT_LOADED && is_launched)
		modules_miss(
			program,
			"an OpenCL program has a binary or a failed build for a GPU that it is not built for, so the runtime cannot give out its code; make a program for each GPU");
	else if (state == LOADED && !load_binaries(program, &devices))
		modules_miss(
			program,
			"the OpenCL runtime does not give out a program's binary; if it is Intel's on top of Level Zero, as for Crescent Island, set EnableLEO=0");
}

void opencl_load_program(cl_program program, bool is_launched)
{
	shim_lock(&lock);
	load_program(program, is_launched);
	shim_unlock(&lock);
}

bool opencl_is_from_binary(cl_program program)
{
	size_t source_bytes = 0, il_bytes = 0;

	next_layer.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_bytes);
	if (source_bytes <= 1)
		next_layer.clGetProgramInfo(program, CL_PROGRAM_IL, 0, NULL, &il_bytes);
	return source_bytes <= 1 && !il_bytes;
}
