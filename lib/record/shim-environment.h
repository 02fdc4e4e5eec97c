/* SPDX-License-Identifier: MIT */
/* The variables that load the shim into a program and all its children. */
#ifndef GPUTAP_RECORD_SHIM_ENVIRONMENT_H
#define GPUTAP_RECORD_SHIM_ENVIRONMENT_H

#include "base/vector.h"

/*
 * Fills the empty @environment with a copy of @user's strings, the shim's variables, and NULL. Free
 * it with vector_free_each(). After a failure it is empty, and the message says why.
 */
int shim_environment_make(struct vector *environment, char *const *user, const char *shim_path,
			  uint64_t socket_name, uint64_t secret);

#endif /* GPUTAP_RECORD_SHIM_ENVIRONMENT_H */
