// SPDX-License-Identifier: MIT
/* A recorder's shim has the channel, and is in the process only while there is a recorder. */
#include <dlfcn.h>
#include <gputap.h>

void gputap_mark(const char *phase)
{
	void (*mark)(const char *phase) = dlsym(RTLD_DEFAULT, "gputap_shim_mark");

	if (mark)
		mark(phase);
}
