// SPDX-License-Identifier: MIT
/*
 * Names for PCI ids, and which driver could sample them. This only words a diagnosis: under xe, the
 * driver's own answers decide, so a GPU that is newer than this table still works.
 */
#include "base/util.h"
#include "driver/driver.h"

static const struct {
	uint16_t first, last;
	struct gpu_family family;
} families[] = {
	{ 0x0b69, 0x0b6e, { "Ponte Vecchio", STALL_I915_PRELIM } },
	{ 0x0bd0, 0x0be5, { "Ponte Vecchio", STALL_I915_PRELIM } },
	{ 0x4600, 0x46ff, { "Alder Lake", STALL_NONE } },
	{ 0x4905, 0x4909, { "DG1", STALL_NONE } },
	{ 0x4c80, 0x4c9f, { "Rocket Lake", STALL_NONE } },
	{ 0x5690, 0x56ff, { "Alchemist", STALL_NONE } },
	{ 0x6420, 0x64bf, { "Lunar Lake", STALL_XE } },
	{ 0x674c, 0x6750, { "Crescent Island", STALL_XE } },
	{ 0x7d40, 0x7dff, { "Meteor or Arrow Lake", STALL_NONE } },
	{ 0x9a40, 0x9aff, { "Tiger Lake", STALL_NONE } },
	{ 0xa720, 0xa7ff, { "Raptor Lake", STALL_NONE } },
	{ 0xb080, 0xb0bf, { "Panther Lake", STALL_XE } },
	{ 0xd740, 0xd75f, { "Nova Lake", STALL_XE } },
	{ 0xe200, 0xe22f, { "Battlemage", STALL_XE } },
	{ 0xfd80, 0xfd81, { "Wildcat Lake", STALL_XE } },
};

const struct gpu_family *gpu_family_find(uint32_t pci_id)
{
	static const struct gpu_family unknown = { "Intel GPU", STALL_NONE };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		if (pci_id >= families[i].first && pci_id <= families[i].last)
			return &families[i].family;
	return &unknown;
}
