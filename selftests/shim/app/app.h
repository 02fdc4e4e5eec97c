/* SPDX-License-Identifier: MIT */
/* A GPU program for Intel's runtime, in one of its two APIs. A call that fails ends the program. */
#ifndef SELFTESTS_SHIM_APP_H
#define SELFTESTS_SHIM_APP_H

#include <err.h>
#include <stddef.h>
#include <stdint.h>

#define check(call)                                         \
	do {                                                \
		int result_ = (call);                       \
		if (result_)                                \
			errx(1, "%s: %#x", #call, result_); \
	} while (0)

void api_start(void);
void api_load(const unsigned char *zebin, size_t bytes);
/* Launch a kernel of the loaded module, and return its address. */
uint64_t api_launch(const char *name, unsigned int times);
void api_unload(void);

#endif
