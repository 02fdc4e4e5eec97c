// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls.h"

static _Atomic unsigned int made;
static unsigned int doomed;
static int doom;

unsigned int calls_made(void)
{
	return made;
}

void calls_fail(unsigned int nth, int error)
{
	doomed = nth ? made + nth : 0;
	doom = error;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *argument;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);

	if (++made == doomed) {
		errno = doom;
		return -1;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
