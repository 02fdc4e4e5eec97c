/* SPDX-License-Identifier: MIT */
/* The patterns in the value of -o. */
#ifndef GPUTAP_OUTPUT_NAME_H
#define GPUTAP_OUTPUT_NAME_H

/* Expands %h, %p, %q{VAR} and %%. Returns the name to free(), or NULL after a usage error. */
char *output_name_expand(const char *pattern, char *const *environment);

#endif /* GPUTAP_OUTPUT_NAME_H */
