// SPDX-License-Identifier: MIT
/* gputap_mark() calls the shim, which is loaded into a program that is to have a log. */
#include <dlfcn.h>
#include <gputap.h>

void gputap_mark(const char *phase)
{
	void (*mark)(const char *phase) = dlsym(RTLD_DEFAULT, "gputap_shim_mark");

	if (mark)
		mark(phase);
}
