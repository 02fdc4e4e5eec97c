/* SPDX-License-Identifier: MIT */
/* The KEY=VALUE arguments of a tool. */
#ifndef SELFTESTS_CAPTURE_KEYS_H
#define SELFTESTS_CAPTURE_KEYS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static char **arguments;

static inline const char *text(const char *key, const char *fallback)
{
	size_t length = strlen(key);
	char **each;

	for (each = arguments; *each; each++)
		if (!strncmp(*each, key, length) && (*each)[length] == '=')
			return *each + length + 1;
	return fallback;
}

static inline uint64_t number(const char *key, const char *fallback)
{
	return strtoull(text(key, fallback), NULL, 0);
}

#endif /* SELFTESTS_CAPTURE_KEYS_H */
