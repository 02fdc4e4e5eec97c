// SPDX-License-Identifier: MIT
/* PCI configuration space, with the window onto the controls in its spare bytes. */
#include <linux/pci_regs.h>
#include <string.h>

#include "model.h"

#define VENDOR_INTEL 0x8086
#define GRAPHICS_CONTROL 0x50
#define GGTT_8_MIB (3 << 6)
#define MSI 0xac
#define POWER 0xd0
#define APERTURE_BYTES (256 * MIB)

static uint32_t config[CONFIG_BYTES / 4];

static uint32_t writable[CONFIG_BYTES / 4] = {
	[PCI_COMMAND / 4] = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE,
	[PCI_BASE_ADDRESS_0 / 4] = ~(BAR0_BYTES - 1),
	[PCI_BASE_ADDRESS_1 / 4] = ~0U,
	[PCI_BASE_ADDRESS_3 / 4] = ~0U,
	[PCI_INTERRUPT_LINE / 4] = 0xff,
	[MSI / 4] = PCI_MSI_FLAGS_ENABLE << 16,
	[(MSI + PCI_MSI_ADDRESS_LO) / 4] = ~3U,
	[(MSI + PCI_MSI_ADDRESS_HI) / 4] = ~0U,
	[(MSI + PCI_MSI_DATA_64) / 4] = 0xffff,
	[(POWER + PCI_PM_CTRL) / 4] = PCI_PM_CTRL_STATE_MASK,
	[MODEL_CONFIG_INDEX / 4] = ~0U,
};

/* BAR 2 is all of a card's VRAM. An integrated GPU has an aperture there, which reads as zeros. */
uint32_t pci_bar2_bytes(void)
{
	return platform->vram_bytes ?: APERTURE_BYTES;
}

void pci_reset(void)
{
	writable[PCI_BASE_ADDRESS_2 / 4] = ~(pci_bar2_bytes() - 1);
	memset(config, 0, sizeof(config));
	config[PCI_VENDOR_ID / 4] = platform->device_id << 16 | VENDOR_INTEL;
	config[PCI_COMMAND / 4] = PCI_STATUS_CAP_LIST << 16;
	config[PCI_CLASS_REVISION / 4] = platform->class << 8 | platform->revision;
	config[PCI_BASE_ADDRESS_0 / 4] = PCI_BASE_ADDRESS_MEM_TYPE_64;
	config[PCI_BASE_ADDRESS_2 / 4] = PCI_BASE_ADDRESS_MEM_TYPE_64 |
					 PCI_BASE_ADDRESS_MEM_PREFETCH;
	config[PCI_CAPABILITY_LIST / 4] = MSI;
	config[GRAPHICS_CONTROL / 4] = GGTT_8_MIB; /* where xe looks for it in Linux 6.12 */
	config[MSI / 4] = PCI_MSI_FLAGS_64BIT << 16 | POWER << 8 | PCI_CAP_ID_MSI;
	config[POWER / 4] = 3 << 16 | PCI_CAP_ID_PM; /* version 3 */
	config[(POWER + PCI_PM_CTRL) / 4] = PCI_PM_CTRL_NO_SOFT_RESET;
}

void pci_config_read(uint32_t offset, void *data, uint32_t bytes)
{
	if (offset == MODEL_CONFIG_DATA)
		config[offset / 4] = control_read(config[MODEL_CONFIG_INDEX / 4]);
	memcpy(data, (uint8_t *)config + offset, bytes);
}

void pci_config_write(uint32_t offset, const void *data, uint32_t bytes)
{
	const uint8_t *mask = (const uint8_t *)writable + offset, *from = data;
	uint8_t *to = (uint8_t *)config + offset;
	uint32_t value, i;

	if (offset == MODEL_CONFIG_DATA && bytes == sizeof(value)) {
		memcpy(&value, data, sizeof(value));
		control_write(config[MODEL_CONFIG_INDEX / 4], value);
		return;
	}
	for (i = 0; i < bytes; i++)
		to[i] = (to[i] & ~mask[i]) | (from[i] & mask[i]);
}
