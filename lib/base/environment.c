// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/util.h"

static const struct variable preload_variables[] = {
	{ "LD_PRELOAD", NULL, true },
	/* Otherwise a program built with AddressSanitizer refuses to start after a preload. */
	{ "ASAN_OPTIONS", "verify_asan_link_order=0", true },
};

/* Takes over @string. NULL means that its allocation failed. */
static int append_string(struct vector *environment, char *string)
{
	int err;

	if (!string)
		return gputap_fail_memory();
	err = vector_push(environment, &string);
	if (err)
		free(string);
	return err;
}

static char **find_variable(const struct vector *environment, const char *name)
{
	const size_t length = strlen(name);
	char **string;

	vector_for_each(string, environment)
		if (!strncmp(*string, name, length) && (*string)[length] == '=')
			return string;
	return NULL;
}

static int set_variable(struct vector *environment, const struct variable *variable,
			const char *shim)
{
	const char *value = variable->value ?: shim;
	char **old = find_variable(environment, variable->name), *string;
	int length;

	if (old && variable->is_list && (*old)[strlen(variable->name) + 1])
		length = asprintf(&string, "%s:%s", *old, value);
	else
		length = asprintf(&string, "%s=%s", variable->name, value);
	if (length < 0)
		return gputap_fail_memory();
	if (!old)
		return append_string(environment, string);
	free(*old);
	*old = string;
	return 0;
}

int environment_with_shim(struct vector *environment, char *const *user, const char *shim_path,
			  const struct variable *variables, size_t count)
{
	char shim[PATH_MAX], *end = NULL;
	size_t i;
	int err = 0;

	if (!realpath(shim_path, shim))
		return gputap_fail(-errno, "%s is missing; install it with the command", shim_path);
	if (strpbrk(shim, " :"))
		return gputap_fail(
			-EINVAL,
			"the loader takes no space or colon in %s; install gputap elsewhere", shim);

	for (i = 0; !err && user && user[i]; i++)
		err = append_string(environment, strdup(user[i]));
	for (i = 0; !err && i < ARRAY_SIZE(preload_variables); i++)
		err = set_variable(environment, &preload_variables[i], shim);
	for (i = 0; !err && i < count; i++)
		err = set_variable(environment, &variables[i], shim);
	if (!err)
		err = vector_push(environment, &end);
	if (err)
		vector_free_each(environment);
	return err;
}
