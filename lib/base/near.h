/* SPDX-License-Identifier: MIT */
/* Suggests similar names ("did you mean") in the message about a name that does not exist. */
#ifndef GPUTAP_BASE_NEAR_H
#define GPUTAP_BASE_NEAR_H

#include <stddef.h>

#define NEAR_NAMES 3
/* Only this much of a name is compared and shown. */
#define NEAR_NAME_BYTES 80

/* Begin with { .wanted = name }, and call near_offer() for every name that exists. */
struct near_names {
	const char *wanted;
	size_t count;
	const char *names[NEAR_NAMES]; /* the nearest first */
	size_t distances[NEAR_NAMES];
	char text[NEAR_NAMES * (NEAR_NAME_BYTES + 4) + 24];
};

/* Keeps a pointer to @name if it is among the most similar so far. */
void near_offer(struct near_names *near, const char *name);
/* "; did you mean A, B or C?", or @otherwise if no name is near. */
const char *near_advice(struct near_names *near, const char *otherwise);

#endif /* GPUTAP_BASE_NEAR_H */
