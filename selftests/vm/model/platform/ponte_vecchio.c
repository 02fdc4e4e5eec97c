// SPDX-License-Identifier: MIT
/* The PCI identity of Ponte Vecchio and nothing behind it, for the stand-in driver to bind to. */
#include "../model.h"

static const struct unit *const units[] = { NULL };

const struct platform ponte_vecchio = {
	.device_id = MODEL_PONTE_VECCHIO,
	.class = 0x038000, /* a display controller, but not VGA */
	.revision = 0x2f,
	.units = units,
};
