// SPDX-License-Identifier: MIT
/*
 * Which registers a user's batch may reach. The model guards only the controls of the global OA
 * unit, for which the driver must have made an entry in the engine's list.
 */
#include "model.h"

#define FIRST_GUARDED 0xdaf4
#define LAST_GUARDED 0xdb1c

/* The list, from the engine's base. */
#define LIST 0x4d0
#define LIST_ENTRIES 12
#define ENTRY_DENIES BIT(30)
#define ENTRY_WRITE_ONLY BIT(29)
#define ENTRY_READ_ONLY BIT(28)
#define ENTRY_REGISTER 0x3fffffc
#define ENTRY_BYTES(entry) (4U << 2 * ((entry) % 4))

bool batch_may_access(const struct engine *engine, uint32_t reg, bool write)
{
	uint32_t forbids = ENTRY_DENIES | (write ? ENTRY_READ_ONLY : ENTRY_WRITE_ONLY), entry, i;

	if (reg < FIRST_GUARDED || reg > LAST_GUARDED)
		return true;
	for (i = 0; i < LIST_ENTRIES; i++) {
		entry = register_read(engine->base + LIST + 4 * i);
		if (((entry & ENTRY_REGISTER) ^ reg) < ENTRY_BYTES(entry))
			return !(entry & forbids);
	}
	return false;
}
