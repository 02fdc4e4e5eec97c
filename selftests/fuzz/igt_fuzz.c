// SPDX-License-Identifier: MIT
/* IGT's recordings. The first byte chooses the driver, and whether the import is raw. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct gputap_import_opts opts = {};

	if (!bytes)
		return 0;
	opts.format = *data & 1 ? GPUTAP_IMPORT_I915_PERF : GPUTAP_IMPORT_XE_PERF;
	opts.flags = *data & 2 ? GPUTAP_WRITER_RAW : 0;
	check_import(&opts, data + 1, bytes - 1);
	return 0;
}
