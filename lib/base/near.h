/* SPDX-License-Identifier: MIT */
/* The names that someone may have meant, for the message about one that does not exist. */
#ifndef GPUTAP_BASE_NEAR_H
#define GPUTAP_BASE_NEAR_H

#include <stddef.h>

#define NEAR_NAMES 3
/* Only this much of a name is compared and shown. */
#define NEAR_NAME_BYTES 80

/* Set `wanted`, zero the rest, and offer every name that exists. */
struct near_names {
	const char *wanted;
	size_t count;
	const char *names[NEAR_NAMES]; /* the nearest first */
	size_t distances[NEAR_NAMES];
	char text[NEAR_NAMES * (NEAR_NAME_BYTES + 4) + 24];
};

/* @name must outlive @near. */
void near_offer(struct near_names *near, const char *name);
/* "; did you mean A, B or C?", or @otherwise if no name is near. */
const char *near_advice(struct near_names *near, const char *otherwise);

#endif /* GPUTAP_BASE_NEAR_H */
