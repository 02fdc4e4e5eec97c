// SPDX-License-Identifier: MIT
/* Which GPU and tile an OpenCL device is. Intel's runtime never frees a device, nor a sub-device. */
#include <stdlib.h>

#include "opencl-layer.h"

struct device {
	struct device *next;
	cl_device_id id;
	bool is_intel_gpu;
	struct address_space space;
};

/* It only grows, so a launch reads it with no lock. Two threads may both add one device. */
static struct device *_Atomic devices;

#define get_info(device, name, value) \
	(!next_layer.clGetDeviceInfo((device)->id, name, sizeof(*(value)), value, NULL))

static void describe(struct device *device)
{
	uint8_t uuid[CL_UUID_SIZE_KHR];
	struct pci_address pci;
	cl_device_type type;
	cl_uint vendor;

	device->is_intel_gpu = get_info(device, CL_DEVICE_TYPE, &type) &&
			       (type & CL_DEVICE_TYPE_GPU) &&
			       get_info(device, CL_DEVICE_VENDOR_ID, &vendor) &&
			       vendor == INTEL_VENDOR_ID;
	if (!device->is_intel_gpu)
		return;
	device->space.runtime = RUNTIME_OPENCL;
	if (get_info(device, OPENCL_DEVICE_PCI_ADDRESS, &pci))
		set_device(&device->space, &pci);
	if (get_info(device, CL_DEVICE_UUID_KHR, &uuid))
		device->space.tile_mask = tile_mask_of_uuid(uuid);
}

static struct device *add_device(cl_device_id id)
{
	struct device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	device->id = id;
	describe(device);
	while (!atomic_compare_exchange_weak(&devices, &device->next, device))
		continue;
	return device;
}

const struct address_space *opencl_space_of(cl_device_id device)
{
	const struct device *found = devices;

	while (found && found->id != device)
		found = found->next;
	found = found ?: add_device(device);
	return found && found->is_intel_gpu ? &found->space : NULL;
}

const struct address_space *opencl_space_of_queue(cl_command_queue queue)
{
	cl_device_id device;

	if (next_layer.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
					     NULL))
		return NULL;
	return opencl_space_of(device);
}
