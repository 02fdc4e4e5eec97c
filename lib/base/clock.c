// SPDX-License-Identifier: MIT
/*
 * The machine's own monotonic clock. The module and the drivers stamp their data with it, but a
 * process in a time namespace reads CLOCK_MONOTONIC with that namespace's offset added.
 */
#include <gputap.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"

#define OFFSET_UNKNOWN INT64_MIN
#define OFFSET_LABEL "monotonic"

static _Atomic int64_t cached_offset_ns = OFFSET_UNKNOWN;

/* Linux shows only the offsets for children, which are not ours after unshare(). */
static bool children_share_namespace(void)
{
	struct stat own, children;

	return stat("/proc/self/ns/time", &own) ||
	       stat("/proc/self/ns/time_for_children", &children) || own.st_ino == children.st_ino;
}

/* The first line has the label, seconds and nanoseconds. Without time namespaces it is absent. */
static int64_t read_offset_ns(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	char line[128], *rest;
	int64_t offset_ns = 0;

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file) && !strncmp(line, OFFSET_LABEL, strlen(OFFSET_LABEL))) {
		offset_ns = strtoll(line + strlen(OFFSET_LABEL), &rest, 10) * (int64_t)NSEC_PER_SEC;
		offset_ns += strtoll(rest, NULL, 10);
	}
	fclose(file);
	return offset_ns;
}

/* A child may be born in another time namespace. */
static void forget_offset(void)
{
	cached_offset_ns = OFFSET_UNKNOWN;
}

static void forget_offset_in_children(void)
{
	pthread_atfork(NULL, NULL, forget_offset);
}

static int64_t namespace_offset_ns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const int saved_errno = errno;

	if (cached_offset_ns == OFFSET_UNKNOWN) {
		pthread_once(&once, forget_offset_in_children);
		cached_offset_ns = children_share_namespace() ? read_offset_ns() : 0;
		errno = saved_errno;
	}
	return cached_offset_ns;
}

uint64_t gputap_clock_ns(void)
{
	const int64_t offset_ns = namespace_offset_ns();
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - offset_ns;
}
