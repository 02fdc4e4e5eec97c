// SPDX-License-Identifier: MIT
/* Allocation that exits when memory runs out. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

void exit_out_of_memory(void)
{
	fputs("gputap: error: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *xalloc(void *allocated)
{
	if (!allocated)
		exit_out_of_memory();
	return allocated;
}

int xalloc_check(int result)
{
	if (result < 0)
		exit_out_of_memory();
	return result;
}

char *xstrdup(const char *text)
{
	return xalloc(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	xalloc_check(vasprintf(&text, format, args));
	va_end(args);
	return text;
}
