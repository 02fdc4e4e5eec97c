// SPDX-License-Identifier: MIT
/* One GPU and its DRM files. The shim links this and what it uses, so none of it may use libdrm. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "base/pci-address.h"
#include "base/util.h"
#include "driver/driver.h"

#define DRM_MAJOR 226

static const struct driver_ops *const drivers[] = { &xe_ops, &i915_ops };

static const struct gpu_family amd = { .name = "AMD GPU", .stall = STALL_NONE };

void gpu_identify(struct gpu *gpu)
{
	size_t i;

	gpu_sysfs_driver(gpu);
	gpu->family = strcmp(gpu->driver, AMDGPU_DRIVER) ? gpu_family_find(gpu->pci_id) : &amd;
	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(gpu->driver, drivers[i]->name))
			gpu->ops = drivers[i];
}

/* Only the host's sysfs has the link. */
bool gpu_is_virtual_function(const struct gpu *gpu)
{
	return gpu_sysfs_exists(gpu, "physfn") || (gpu->ops && gpu->ops->is_virtual_function(gpu));
}

bool gpu_address_of_fd(int fd, struct gputap_address *address)
{
	char path[64], target[NAME_MAX] = "";
	struct stat node;

	if (fstat(fd, &node) || !S_ISCHR(node.st_mode) || major(node.st_rdev) != DRM_MAJOR)
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device", DRM_MAJOR, minor(node.st_rdev));
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       pci_address_parse(basename(target), address);
}

bool gpu_from_fd(int fd, struct gpu *gpu)
{
	*gpu = (struct gpu){ .fd = fd };
	if (!gpu_address_of_fd(fd, &gpu->address))
		return false;
	gpu->pci_id = gpu_sysfs_number(gpu, "device");
	gpu_identify(gpu);
	return gpu->ops;
}

int gpu_borrow_fd(const struct gpu *gpu, int fd, struct gpu *copy)
{
	struct gputap_address address;

	if (!gpu_address_of_fd(fd, &address) || strcmp(address.text, gpu->address.text) != 0)
		return gputap_fail(-EINVAL, "fd %d is not a DRM node of %s", fd, gpu->address.text);
	*copy = *gpu;
	copy->fd = fd;
	return 0;
}

int gpu_ioctl(int fd, unsigned long request, void *argument)
{
	int result;

	do
		result = ioctl(fd, OWN_IOCTL_TAG | (uint32_t)request, argument);
	while (result < 0 && (errno == EINTR || errno == EAGAIN));
	return result;
}
