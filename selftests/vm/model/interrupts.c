// SPDX-License-Identifier: MIT
/*
 * The interrupt tree. The drivers tell a source by its identity and not by its bit, so the first GT
 * bank carries all. Masks are ignored.
 */
#include <err.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "model.h"

#define TILE_MASTER 0x190008
#define GT_MASTER 0x190010
#define MASTER_ARM BIT(31)
#define BANK0_PENDING 0x190018
#define BANK1_PENDING 0x19001c
#define BANK0_IDENTITY 0x190060
#define BANK0_SELECT 0x190070
#define IDENTITY_VALID BIT(31)

static int msi_fd = -1;
static bool armed;
static uint32_t pending;
static uint32_t identities[32];
static enum gt owners[32];

/* Takes ownership of fd, which is -1 while MSI is off. */
void interrupt_set_eventfd(int fd)
{
	if (msi_fd >= 0)
		close(msi_fd);
	msi_fd = fd;
}

static void deliver(void)
{
	if (!armed || !pending || msi_fd < 0)
		return;
	armed = false;
	if (eventfd_write(msi_fd, 1))
		err(1, "cannot raise an interrupt");
}

void interrupt_raise(const struct engine *source, uint32_t events)
{
	identities[source->irq_bit] |= IDENTITY_VALID | source->instance << 20 |
				       source->class << 16 | events;
	owners[source->irq_bit] = source->gt;
	pending |= BIT(source->irq_bit);
	deliver();
}

static void select_identity(uint32_t selector)
{
	unsigned int bit;

	if (!selector)
		return;
	bit = __builtin_ctz(selector);
	register_write(BANK0_IDENTITY, identities[bit]);
	identities[bit] = 0;
	pending &= ~BIT(bit);
}

static bool interrupt_read(uint32_t reg, uint32_t *value)
{
	switch (reg) {
	case TILE_MASTER:
	case GT_MASTER:
		*value = !!pending;
		return true;
	case BANK0_PENDING:
		*value = pending;
		return true;
	case BANK1_PENDING:
		*value = 0;
		return true;
	default:
		return false;
	}
}

static bool interrupt_write(uint32_t reg, uint32_t value)
{
	if (reg == platform->interrupt_master) {
		armed = value & MASTER_ARM;
		deliver();
		return true;
	}
	if (reg == BANK0_SELECT) {
		select_identity(value);
		return true;
	}
	return false;
}

static void interrupt_reset(enum gt gt)
{
	unsigned int bit;

	for (bit = 0; bit < ARRAY_SIZE(identities); bit++) {
		if (owners[bit] == gt) {
			identities[bit] = 0;
			pending &= ~BIT(bit);
		}
	}
}

const struct unit interrupt_unit = {
	.read = interrupt_read,
	.write = interrupt_write,
	.reset = interrupt_reset,
};
