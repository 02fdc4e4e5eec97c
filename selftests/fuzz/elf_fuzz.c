// SPDX-License-Identifier: MIT
/* GPU binaries and archives of them. */
#include <sys/param.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	const struct gputap_kernel *kernel;
	struct gputap_binary *binary;
	uint64_t offset;
	size_t i;

	forget_error();
	if (!succeeded(gputap_binary_open(data, bytes, &binary)))
		return 0;
	for (i = 0; (kernel = gputap_binary_kernel(binary, i)); i++) {
		/* annotate reads the code. */
		free(as_text(kernel->code, kernel->bytes));
		gputap_kernel_properties(kernel);
		for (offset = 0; offset <= MIN(kernel->bytes, 2048); offset += 48)
			use_kernel(kernel, offset);
	}
	touch(gputap_binary_problem(binary));
	gputap_binary_close(binary);
	return 0;
}
