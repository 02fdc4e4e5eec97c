// SPDX-License-Identifier: MIT
/* Opens OpenCL's loader, and finds the devices of one GPU. */
#include <dlfcn.h>
#include <string.h>

#include "base/pci-address.h"
#include "base/runtime-device.h"
#include "base/util.h"
#include "workload.h"

#define MAX_PLATFORMS 16
#define MAX_PLATFORM_DEVICES 128

struct opencl cl;

static void *find_function(void *loader, const char *name)
{
	void *function = loader ? dlsym(loader, name) : NULL;

	if (!function)
		fail(WORKLOAD_NO_LOADER);
	return function;
}

void load_opencl(void)
{
	void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);

#define FIND_FUNCTION(name) cl.name = find_function(loader, #name)
	OPENCL_FUNCTIONS(FIND_FUNCTION);
}

static bool is_at(cl_device_id device, const char *wanted)
{
	struct gputap_address address;
	struct pci_address pci;

	if (cl.clGetDeviceInfo(device, OPENCL_DEVICE_PCI_ADDRESS, sizeof(pci), &pci, NULL))
		return false;
	pci_address_format(&address, pci.domain, pci.bus, pci.device, pci.function);
	return !strcmp(address.text, wanted);
}

/* Mesa's OpenCL drives Intel's GPUs too, but the shim gets no code from it. */
static bool is_of_intels_runtime(cl_platform_id platform)
{
	char vendor[256] = "";

	cl.clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, sizeof(vendor) - 1, vendor, NULL);
	return strstr(vendor, "Intel");
}

/* ZE_AFFINITY_MASK can hide a tile, which may then be another job's. */
static void describe(cl_device_id device)
{
	uint8_t uuid[CL_UUID_SIZE_KHR];

	if (!cl.clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid, NULL))
		status.tile_mask |= tile_mask_of_uuid(uuid);
	cl.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof(status.runtime_version) - 1,
			   status.runtime_version, NULL);
}

static unsigned int find_on_platform(cl_platform_id platform, const char *address,
				     cl_device_id *devices, unsigned int capacity)
{
	cl_device_id all[MAX_PLATFORM_DEVICES];
	unsigned int found = 0;
	cl_uint count, i;

	if (!is_of_intels_runtime(platform) ||
	    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, MAX_PLATFORM_DEVICES, all, &count))
		return 0;
	for (i = 0; i < MIN(count, MAX_PLATFORM_DEVICES) && found < capacity; i++) {
		if (!is_at(all[i], address))
			continue;
		describe(all[i]);
		devices[found++] = all[i];
	}
	if (found)
		add_shim_as_layer(platform);
	return found;
}

unsigned int find_devices(const char *address, cl_device_id *devices, unsigned int capacity)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	unsigned int found = 0;
	cl_uint count, i;

	if (cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count))
		count = 0;
	for (i = 0; i < MIN(count, MAX_PLATFORMS) && !found; i++)
		found = find_on_platform(platforms[i], address, devices, capacity);
	if (!found)
		fail(WORKLOAD_NO_DEVICE);
	return found;
}
