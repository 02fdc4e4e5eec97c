/* SPDX-License-Identifier: MIT */
/* For the benchmarks that write captures. */
#ifndef BENCH_WRITING_H
#define BENCH_WRITING_H

#include <err.h>
#include <errno.h>
#include <gputap-capture.h>
#include <stdio.h>
#include <stdlib.h>

/* @error is the result of a call of the libraries. */
static inline void exit_on_error(int error)
{
	if (error)
		errx(EXIT_FAILURE, "%s", gputap_last_error());
}

/* A writer's sink, whose context is a FILE. */
static inline int write_to_file(void *file, const void *data, size_t bytes)
{
	return fwrite(data, 1, bytes, file) == bytes ? 0 : -errno;
}

/* Reads a binary for a capture, and returns its size. */
static inline size_t read_file(const char *path, void *data, size_t capacity)
{
	FILE *file = fopen(path, "re");
	size_t bytes;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	bytes = fread(data, 1, capacity, file);
	fclose(file);
	return bytes;
}

#endif
