// SPDX-License-Identifier: MIT
/* Run this with the shim preloaded. It prints what the shim adds to an ioctl() of no interest. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "measure.h"

#define CALLS 2000000

/* The kernel refuses this call at once, so little hides the shim's part. */
static void call_often(void *function)
{
	int (*call)(int fd, unsigned long request, ...) = function;
	int i;

	for (i = 0; i < CALLS; i++)
		call(-1, FIONREAD, NULL);
}

int main(void)
{
	void *of_libc = dlsym(dlopen("libc.so.6", RTLD_LAZY), "ioctl");
	void *of_shim = dlsym(RTLD_DEFAULT, "ioctl");
	double alone_ns, shim_ns;

	if (of_shim == of_libc)
		errx(EXIT_FAILURE, "the shim is not preloaded");
	alone_ns = measure(call_often, of_libc, CALLS).best_ns;
	shim_ns = measure(call_often, of_shim, CALLS).best_ns;
	printf("ioctl(): %.1f ns alone, %.1f ns with the shim: %+.1f ns\n", alone_ns, shim_ns,
	       shim_ns - alone_ns);
	return EXIT_SUCCESS;
}
