/* SPDX-License-Identifier: MIT */
/* The GPU binaries that the option --binary names. */
#ifndef GPUTAP_UTIL_PROFILE_BINARIES_H
#define GPUTAP_UTIL_PROFILE_BINARIES_H

#include "base/vector.h"

/* Appends to a vector of struct gputap_binary *. Returns an exit status, and prints its errors. */
int binaries_add(struct vector *binaries, const char *path);
void binaries_free(struct vector *binaries);

#endif /* GPUTAP_UTIL_PROFILE_BINARIES_H */
