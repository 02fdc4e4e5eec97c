// SPDX-License-Identifier: MIT
/* Builds the environment of a traced program. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "record/shim-environment.h"
#include "trace/channel.h"

struct variable {
	const char *name;
	const char *value;
	bool is_list; /* the user's value stays, before ours */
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

static int set_variable(struct vector *environment, const struct variable *variable)
{
	char **old = find_variable(environment, variable->name), *string;
	int length;

	if (old && variable->is_list && (*old)[strlen(variable->name) + 1])
		length = asprintf(&string, "%s:%s", *old, variable->value);
	else
		length = asprintf(&string, "%s=%s", variable->name, variable->value);
	if (length < 0)
		return gputap_fail_memory();
	if (!old)
		return append_string(environment, string);
	free(*old);
	*old = string;
	return 0;
}

int shim_environment_make(struct vector *environment, char *const *user, const char *shim_path,
			  uint64_t socket_name, uint64_t secret)
{
	char shim[PATH_MAX], channel[sizeof("ffffffffffffffff:ffffffffffffffff")], *end = NULL;
	const struct variable variables[] = {
		{ CHANNEL_VARIABLE, channel, false },
		{ "LD_PRELOAD", shim, true },
		{ "OPENCL_LAYERS", shim, true },
		{ "ZE_ENABLE_TRACING_LAYER", "1", false },
		/* Otherwise a program built with AddressSanitizer refuses to start after a preload. */
		{ "ASAN_OPTIONS", "verify_asan_link_order=0", true },
	};
	size_t i;
	int err = 0;

	if (!realpath(shim_path, shim))
		return gputap_fail(-errno, "%s is missing; install it with the command", shim_path);
	if (strpbrk(shim, " :"))
		return gputap_fail(
			-EINVAL,
			"the loader takes no space or colon in %s; install gputap elsewhere", shim);
	snprintf(channel, sizeof(channel), "%" PRIx64 ":%" PRIx64, socket_name, secret);

	for (i = 0; !err && user && user[i]; i++)
		err = append_string(environment, strdup(user[i]));
	for (i = 0; !err && i < ARRAY_SIZE(variables); i++)
		err = set_variable(environment, &variables[i]);
	if (!err)
		err = vector_push(environment, &end);
	if (err)
		vector_free_each(environment);
	return err;
}
