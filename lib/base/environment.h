/* SPDX-License-Identifier: MIT */
/* Builds the environment of a program that is to have the shim loaded. */
#ifndef GPUTAP_BASE_ENVIRONMENT_H
#define GPUTAP_BASE_ENVIRONMENT_H

#include <stdbool.h>

#include "base/vector.h"

struct variable {
	const char *name;
	const char *value; /* NULL stands for the full path of the shim */
	bool is_list; /* the user's value stays, before this one */
};

/*
 * Fills the empty @environment with a copy of @user's strings, the variables that load the shim at
 * @shim_path, @count further @variables, and NULL. Free it with vector_free_each(). After a failure
 * it is empty, and the message says why.
 */
int environment_with_shim(struct vector *environment, char *const *user, const char *shim_path,
			  const struct variable *variables, size_t count);

#endif /* GPUTAP_BASE_ENVIRONMENT_H */
