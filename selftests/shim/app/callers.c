// SPDX-License-Identifier: MIT
/* The functions through which the steps are called, so that their launches have different stacks. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"

/* No call below is the last thing that its function does, so each keeps its frame. */
static volatile int calls;
static const char *route = "";
static void *plugin;

static __attribute__((noinline)) void prepare(const struct step *step, char **arguments)
{
	step->run(arguments); /* in prepare */
	calls += 1;
}

static inline __attribute__((always_inline)) void sweep(const struct step *step, char **arguments)
{
	step->run(arguments); /* in sweep */
	calls += 2;
}

static __attribute__((noinline)) void solve(const struct step *step, char **arguments)
{
	sweep(step, arguments); /* in solve */
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void recurse(const struct step *step, char **arguments, long depth)
{
	if (depth > 1)
		recurse(step, arguments, depth - 1);
	else
		step->run(arguments);
	calls += 3;
}

void choose_route(char **arguments)
{
	if (plugin)
		check(dlclose(plugin));
	plugin = strchr(arguments[0], '/') ? open_loader(arguments[0]) : NULL;
	route = arguments[0];
}

void run_step(const struct step *step, char **arguments)
{
	void (*relay)(void (*run)(char **), char **) = plugin ? dlsym(plugin, "relay") : NULL;

	if (relay && step->run != choose_route)
		relay(step->run, arguments);
	else if (!strcmp(route, "prepare"))
		prepare(step, arguments);
	else if (!strcmp(route, "solve"))
		solve(step, arguments);
	else if (*route)
		recurse(step, arguments, strtol(route, NULL, 10));
	else
		step->run(arguments);
	calls += 4;
}
