// SPDX-License-Identifier: MIT
/* The driver parses only the header of the GuC's firmware, and the model runs none of it. */
#include <err.h>
#include <stdio.h>

#include "model.h"

/* Sizes, in dwords. */
enum {
	HEADER = 32,
	CODE = 1024,
	KEY = 96,
	MODULUS = 96,
	EXPONENT = 1
};

/* Laid out as struct uc_css_header. The file omits the modulus and the exponent. */
static const uint32_t image[HEADER + CODE + KEY] = {
	[1] = HEADER + KEY + MODULUS + EXPONENT,
	[6] = HEADER + KEY + MODULUS + EXPONENT + CODE,
	[7] = KEY,
	[8] = MODULUS,
	[9] = EXPONENT,
	[16] = 70 << 16 | 53 << 8, /* release 70.53 */
	[17] = 1 << 16 | 26 << 8, /* submission interface 1.26 */
	[30] = 4096, /* bytes of private data */
};

void firmware_print(void)
{
	if (fwrite(image, sizeof(image), 1, stdout) != 1 || fflush(stdout))
		err(1, "cannot write the firmware");
}
