// SPDX-License-Identifier: MIT
/*
 * Turns tracing on in both loaders, and leaves the environment as it is. Each loader reads one
 * variable for that. The shim takes getenv(), and gives its own answer only if a loader asks.
 *
 * OpenCL has no call to add a layer. Level Zero has zelEnableTracingLayer(), but older loaders lack
 * it, and a loader undoes it at each further start, such as a zesInit() after zeInit().
 */
#include <extras.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "shim.h"

static typeof(getenv) *_Atomic next_getenv;
static _Atomic bool has_turned_tracing_on;

/* Not at the first call, which can come from inside an allocator that dlsym() would call. */
static __attribute__((constructor)) void find_next_getenv(void)
{
	next_getenv = dlsym(RTLD_NEXT, "getenv");
}

static char *read_variable(const char *name)
{
	char **string;
	size_t length;

	if (next_getenv)
		return next_getenv(name);
	length = strlen(name);
	for (string = environ; length && string && *string; string++)
		if (!strncmp(*string, name, length) && (*string)[length] == '=')
			return *string + length + 1;
	return NULL;
}

/* Whether the library that holds @caller defines @symbol itself, and is to be traced. */
static bool is_loader(const void *caller, const char *symbol)
{
	void *library = log_is_wanted() ? open_library_at(caller, 0) : NULL;
	const void *function = library ? dlsym(library, symbol) : NULL;
	Dl_info of_caller, of_function;
	const bool found = function && dladdr(caller, &of_caller) &&
			   dladdr(function, &of_function) &&
			   of_caller.dli_fbase == of_function.dli_fbase;

	if (library)
		dlclose(library);
	/* The program must not find the shim's failed lookups there. */
	dlerror();
	return found;
}

/* An answer must stay valid. They are kept in a list, so that no leak checker finds fault. */
struct answer {
	struct answer *next;
	char text[];
};

/* Each loader gets a copy of its own, as ocl-icd cuts the list up in place. */
static char *add_layer(char *layers)
{
	static struct answer *_Atomic answers;
	struct answer *answer;
	Dl_info shim;

	if (!dladdr(add_layer, &shim) || (layers && strstr(layers, SHIM_FILE)))
		return layers;
	answer = malloc(sizeof(*answer) + strlen(layers ?: "") + strlen(shim.dli_fname) + 2);
	if (!answer)
		return layers;
	sprintf(answer->text, "%s%s%s", layers ?: "", layers && *layers ? ":" : "", shim.dli_fname);
	answer->next = atomic_exchange(&answers, answer);
	return answer->text;
}

static char *look_up(const char *name, const void *caller)
{
	char *value = read_variable(name);

	if (HAVE_LEVEL_ZERO && *name == 'Z' && !value && !strcmp(name, TRACING_VARIABLE) &&
	    is_loader(caller, "zelTracerCreate")) {
		has_turned_tracing_on = true;
		return "1";
	}
	if (HAVE_OPENCL && *name == 'O' && !strcmp(name, "OPENCL_LAYERS") &&
	    is_loader(caller, "clGetPlatformIDs"))
		return add_layer(value);
	return value;
}

bool variables_turned_tracing_on(void)
{
	return has_turned_tracing_on;
}

SHIM_EXPORT char *getenv(const char *name)
{
	return look_up(name, __builtin_return_address(0));
}

/* Khronos's loader for OpenCL uses this one. */
SHIM_EXPORT char *secure_getenv(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : look_up(name, __builtin_return_address(0));
}
