/* SPDX-License-Identifier: MIT */
/* Which GPU and tile a device of Level Zero or OpenCL is. */
#ifndef GPUTAP_BASE_RUNTIME_DEVICE_H
#define GPUTAP_BASE_RUNTIME_DEVICE_H

#include <stdint.h>

/* CL_DEVICE_PCI_BUS_INFO_KHR, which RHEL 9's headers lack. */
#define OPENCL_DEVICE_PCI_ADDRESS 0x410F

/* Both APIs give a PCI address in this form. */
struct pci_address {
	uint32_t domain, bus, device, function;
};

/*
 * Intel's runtime ends a device's UUID with 1 more than its tile, or with 0 for a whole GPU. Nothing
 * else tells that in both APIs, and also where the flat hierarchy shows each tile as a GPU.
 */
static inline uint32_t tile_mask_of_uuid(const uint8_t uuid[static 16])
{
	return uuid[15] && uuid[15] <= 32 ? 1U << (uuid[15] - 1) : 0;
}

#endif /* GPUTAP_BASE_RUNTIME_DEVICE_H */
