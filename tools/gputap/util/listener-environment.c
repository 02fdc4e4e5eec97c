// SPDX-License-Identifier: MIT
/* The variables that load the shim into a command and all its children. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../../shim/channel.h"
#include "util/alloc.h"
#include "util/listener.h"

#define ADDED_VARIABLES 5

/* With @join, the user's value stays, before ours. */
static void set(char **environment, const char *name, const char *value, bool join)
{
	const size_t length = strlen(name);
	char *old;

	while (*environment &&
	       (strncmp(*environment, name, length) != 0 || (*environment)[length] != '='))
		environment++;
	old = *environment;
	if (old && join && old[length + 1])
		*environment = xasprintf("%s:%s", old, value);
	else
		*environment = xasprintf("%s=%s", name, value);
	free(old);
}

static char *find_shim(char **problem)
{
	char self[PATH_MAX] = "", *wanted, *path;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0)
		*strrchr(self, '/') = '\0';
	wanted = xasprintf("%s/../lib/gputap/" SHIM_FILE, self);
	path = realpath(wanted, NULL);
	if (!path)
		*problem = xasprintf(
			"the shim was not loaded, as %s is missing; install it with the command",
			wanted);
	else if (strpbrk(path, " :"))
		*problem = xasprintf(
			"the shim was not loaded, as the loader takes no space or colon in %s; install gputap elsewhere",
			path);
	free(wanted);
	if (!*problem)
		return path;
	free(path);
	return NULL;
}

char **listener_environment(char *const *user, uint64_t name, uint64_t secret, char **problem)
{
	char *shim = find_shim(problem);
	char **environment = NULL, *channel;
	size_t count = 0;

	if (shim) {
		while (user[count])
			count++;
		environment = xalloc(calloc(count + ADDED_VARIABLES + 1, sizeof(*environment)));
		while (count--)
			environment[count] = xstrdup(user[count]);

		channel = xasprintf("%" PRIx64 ":%" PRIx64, name, secret);
		set(environment, CHANNEL_VARIABLE, channel, false);
		free(channel);
		set(environment, "LD_PRELOAD", shim, true);
		set(environment, "OPENCL_LAYERS", shim, true);
		set(environment, "ZE_ENABLE_TRACING_LAYER", "1", false);
		/* Or a program built with AddressSanitizer would refuse to start after a preload. */
		set(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
	}
	free(shim);
	return environment;
}

void listener_free_environment(char **environment)
{
	char **each;

	for (each = environment; each && *each; each++)
		free(*each);
	free(environment);
}
