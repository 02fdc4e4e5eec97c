// SPDX-License-Identifier: MIT
/* Routes each register access: to a constant, to the unit that takes it, or to plain storage. */
#include <string.h>

#include "model.h"

/* It lies in BAR 0, where the guest reaches the plain pages by itself. */
static uint32_t *storage;

uint32_t register_stored(uint32_t reg)
{
	return reg < REGISTER_BYTES ? storage[reg / 4] : 0;
}

bool constant_find(const struct constant *constants, size_t count, uint32_t reg, uint32_t *value)
{
	size_t i;

	for (i = 0; i < count; i++) {
		if (constants[i].reg == reg) {
			*value = constants[i].value;
			return true;
		}
	}
	return false;
}

uint32_t register_read(uint32_t reg)
{
	const struct unit *const *unit;
	uint32_t value;

	if (constant_find(platform->constants, platform->nr_constants, reg, &value))
		return value;
	for (unit = platform->units; *unit; unit++)
		if ((*unit)->read && (*unit)->read(reg, &value))
			return value;
	return register_stored(reg);
}

void register_write(uint32_t reg, uint32_t value)
{
	const struct unit *const *unit;

	for (unit = platform->units; *unit; unit++)
		if ((*unit)->write && (*unit)->write(reg, value))
			return;
	if (reg < REGISTER_BYTES)
		storage[reg / 4] = value;
}

/* Returns the GT that a register belongs to, and makes @reg the main GT's copy of it. */
enum gt register_split(uint32_t *reg)
{
	uint32_t offset = *reg - GT_REGISTER(MEDIA_GT, 0);

	if (!platform->media_version || offset >= GT_REGISTER_BYTES)
		return MAIN_GT;
	*reg = offset;
	return MEDIA_GT;
}

void units_reset(enum gt gt)
{
	const struct unit *const *unit;

	for (unit = platform->units; *unit; unit++)
		if ((*unit)->reset)
			(*unit)->reset(gt);
}

bool units_advance(void)
{
	const struct unit *const *unit;
	bool busy = false;

	for (unit = platform->units; *unit; unit++)
		if ((*unit)->advance && (*unit)->advance())
			busy = true;
	return busy;
}

/*
 * The guest can overwrite a constant in a plain page, where hardware would ignore the write. xe does
 * so to Battlemage's graphics version, and later reads that to tell programs of it.
 */
void registers_restore_constants(void)
{
	size_t i;

	for (i = 0; i < platform->nr_constants; i++)
		storage[platform->constants[i].reg / 4] = platform->constants[i].value;
}

void registers_power_on(void)
{
	storage = (uint32_t *)memory_bar0();
	memset(storage, 0, REGISTER_BYTES);
	registers_restore_constants();
	units_reset(MAIN_GT);
	units_reset(MEDIA_GT);
}
