// SPDX-License-Identifier: MIT
#include <gputap.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

/* A size above this is garbage, not a later release's structure. */
#define MAX_SIZED_BYTES 4096

static __thread char message[GPUTAP_MESSAGE_BYTES];

const char *gputap_last_error(void)
{
	return message;
}

const char *gputap_version(void)
{
	return GPUTAP_RELEASE;
}

void gputap_set_error(const char *format, ...)
{
	char text[sizeof(message)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, strlen(text) + 1);
}

int gputap_copy_sized(void *own, size_t own_size, const void *given, const char *what)
{
	const unsigned char *bytes = given;
	size_t size, i;

	memset(own, 0, own_size);
	if (!given)
		return 0;

	memcpy(&size, given, sizeof(size));
	if (size < sizeof(size) || size > MAX_SIZED_BYTES)
		return gputap_fail(-EINVAL, "%s has size %zu; set that field to its sizeof", what,
				   size);
	for (i = own_size; i < size; i++)
		if (bytes[i])
			return gputap_fail(-E2BIG, "%s sets a field that libgputap %s lacks", what,
					   GPUTAP_RELEASE);
	memcpy(own, given, size < own_size ? size : own_size);
	return 0;
}
