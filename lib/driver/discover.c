// SPDX-License-Identifier: MIT
/* Finds Intel's GPUs and their DRM nodes. Also finds amdgpu's GPUs, whose counters need no node. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>

#include "base/error.h"
#include "base/pci-address.h"
#include "base/util.h"
#include "driver/driver.h"

#define PCI_VENDOR_INTEL 0x8086
#define PCI_BASE_CLASS_DISPLAY 0x03
/* libdrm looks at no more nodes than this. */
#define MAX_DRM_DEVICES 256

static void drm_address(struct gputap_address *address, const drmDevice *device)
{
	const drmPciBusInfo *pci = device->businfo.pci;

	pci_address_format(address, pci->domain, pci->bus, pci->dev, pci->func);
}

static struct gpu *find_gpu(const struct vector *gpus, const char *address)
{
	struct gpu *gpu;

	vector_for_each(gpu, gpus)
		if (!strcmp(gpu->address.text, address))
			return gpu;
	return NULL;
}

static int append_gpu(struct vector *gpus, struct gpu *gpu)
{
	gpu->fd = -ENOENT;
	gpu_identify(gpu);
	return vector_push(gpus, gpu);
}

static int add_drm_device(struct vector *gpus, const drmDevice *device)
{
	struct gpu gpu = {};

	if (device->bustype != DRM_BUS_PCI || device->deviceinfo.pci->vendor_id != PCI_VENDOR_INTEL)
		return 0;

	drm_address(&gpu.address, device);
	gpu.pci_id = device->deviceinfo.pci->device_id;
	if (device->available_nodes & 1 << DRM_NODE_RENDER)
		snprintf(gpu.node, sizeof(gpu.node), "%s", device->nodes[DRM_NODE_RENDER]);
	return append_gpu(gpus, &gpu);
}

static int add_drm_devices(struct vector *gpus)
{
	drmDevicePtr devices[MAX_DRM_DEVICES];
	int count, i, err = 0;

	count = drmGetDevices2(0, devices, ARRAY_SIZE(devices));
	if (count == -ENOENT)
		return 0;
	if (count < 0)
		return gputap_fail(count, "cannot list the GPUs in " DRM_DIR_NAME ": %s",
				   strerror(-count));

	for (i = 0; i < count && !err; i++)
		err = add_drm_device(gpus, devices[i]);
	drmFreeDevices(devices, count);
	return err;
}

/* libdrm misses a GPU that has no DRM node. List it anyway, so that its user can be told why. */
static int add_nodeless_device(const char *address, void *gpus)
{
	struct gpu gpu = {};

	if (strlen(address) >= sizeof(gpu.address.text) || find_gpu(gpus, address))
		return 0;

	memcpy(gpu.address.text, address, strlen(address));
	gpu_sysfs_driver(&gpu);
	if (strcmp(gpu.driver, AMDGPU_DRIVER) != 0 &&
	    (gpu_sysfs_number(&gpu, "vendor") != PCI_VENDOR_INTEL ||
	     gpu_sysfs_number(&gpu, "class") >> 16 != PCI_BASE_CLASS_DISPLAY))
		return 0;
	gpu.pci_id = gpu_sysfs_number(&gpu, "device");
	return append_gpu(gpus, &gpu);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct gpu *a = left, *b = right;

	return strcmp(a->address.text, b->address.text);
}

int gpu_discover(struct vector *gpus)
{
	int err;

	*gpus = (struct vector){};
	err = add_drm_devices(gpus);
	if (!err)
		err = gpu_sysfs_for_each(add_nodeless_device, gpus);
	if (err) {
		vector_free(gpus);
		return err;
	}
	vector_sort(gpus, compare_addresses);
	return 0;
}

static int resolve_node(const char *name, struct gputap_address *address)
{
	drmDevicePtr device = NULL;
	char path[PATH_MAX];
	struct stat node;
	int err = 0;

	snprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : DRM_DIR_NAME "/", name);
	if (stat(path, &node) || !S_ISCHR(node.st_mode) ||
	    drmGetDeviceFromDevId(node.st_rdev, 0, &device) || device->bustype != DRM_BUS_PCI)
		err = gputap_fail(
			-ENODEV,
			"'%s' is neither a PCI address, such as 0000:03:00.0, nor the DRM node of a GPU, such as renderD128",
			name);
	else
		drm_address(address, device);
	drmFreeDevice(&device);
	return err;
}

int gpu_init(const char *name, struct gpu *gpu)
{
	struct gputap_address address;
	const struct gpu *found;
	struct vector gpus;
	int err;

	if (!pci_address_parse(name, &address) && resolve_node(name, &address))
		return -ENODEV;

	err = gpu_discover(&gpus);
	if (err)
		return err;

	found = find_gpu(&gpus, address.text);
	if (!found) {
		vector_free(&gpus);
		return gputap_fail(-ENODEV, "there is no Intel GPU at %s; 'gputap list' shows them",
				   address.text);
	}
	*gpu = *found;
	vector_free(&gpus);

	if (gpu->ops && gpu->node[0]) {
		gpu->fd = open(gpu->node, O_RDWR | O_CLOEXEC);
		if (gpu->fd < 0)
			gpu->fd = -errno;
	}
	return 0;
}

void gpu_fini(struct gpu *gpu)
{
	if (gpu->fd >= 0)
		close(gpu->fd);
}
