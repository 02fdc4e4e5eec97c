// SPDX-License-Identifier: MIT
/* Replaces the patterns in a file name by the host, the process id or a variable. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/output-name.h"
#include "util/message.h"

/* Writes '_' for slashes and for a value of only dots, so that it cannot lead to another folder. */
static void put_value(FILE *name, const char *value)
{
	bool only_dots = !value[strspn(value, ".")];

	for (; *value; value++)
		fputc(*value == '/' || only_dots ? '_' : *value, name);
}

/* @text follows a %q. Returns what follows the closing brace, or NULL. */
static const char *put_variable(FILE *name, const char *text, char *const *environment)
{
	const char *close = *text == '{' ? strchr(text, '}') : NULL;
	const char *variable = text + 1;
	int length;

	if (!close || close == variable) {
		usage_error("-o: %%q needs a variable's name in braces, as in %%q{PMI_RANK}");
		return NULL;
	}
	length = (int)(close - variable);
	while (*environment &&
	       (strncmp(*environment, variable, length) || (*environment)[length] != '='))
		environment++;
	if (!*environment || !(*environment)[length + 1]) {
		usage_error("-o: the variable %.*s is %s", length, variable,
			    *environment ? "empty" : "not set");
		return NULL;
	}
	put_value(name, *environment + length + 1);
	return close + 1;
}

/* @text follows a %. Returns what follows the pattern, or NULL. */
static const char *put_pattern(FILE *name, const char *text, char *const *environment)
{
	struct utsname system = {};

	switch (*text) {
	case 'h':
		uname(&system);
		put_value(name, *system.nodename ? system.nodename : "_");
		return text + 1;
	case 'p':
		fprintf(name, "%d", getpid());
		return text + 1;
	case 'q':
		return put_variable(name, text + 1, environment);
	case '%':
		fputc('%', name);
		return text + 1;
	default:
		usage_error("-o: unknown pattern '%%%.1s'; use %%h, %%p, %%q{VAR} or %%%%", text);
		return NULL;
	}
}

char *output_name_expand(const char *pattern, char *const *environment)
{
	char *result = NULL;
	size_t length;
	FILE *name = xalloc(open_memstream(&result, &length));

	while (pattern && *pattern) {
		if (*pattern == '%')
			pattern = put_pattern(name, pattern + 1, environment);
		else
			fputc(*pattern++, name);
	}
	fclose(name);
	if (pattern)
		return xalloc(result);
	free(result);
	return NULL;
}
