/* SPDX-License-Identifier: MIT */
/*
 * A session's one place to sleep. While it waits for fds and a deadline, it writes the queued
 * output: in order, and one write at a time.
 */
#ifndef GPUTAP_SESSION_IO_H
#define GPUTAP_SESSION_IO_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/output-file.h"

#define IO_NEVER UINT64_MAX

struct io_buffer {
	char *data;
	size_t bytes;
	size_t room;
};

struct io {
	const struct io_backend *backend;
	void *state; /* the backend's */
	const struct output_file *output;
	struct pollfd *watches; /* with one more for the backend */
	unsigned int watch_count;
	struct io_buffer queued;
	struct io_buffer writing; /* does not move while the kernel may read it */
	size_t done; /* of `writing` */
	off_t offset; /* of the next write; -1 if the output is text, or cannot seek */
	uint64_t written;
	uint64_t progress_ns; /* when the output last took something, or had nothing to take */
	int error; /* of the first write that failed, which has been printed */
};

struct io_backend {
	int (*open)(struct io *io);
	/* Set revents of the ready watches, and pass the result of a write to io_wrote(). */
	int (*wait)(struct io *io, const struct timespec *timeout);
	void (*forget)(struct io *io, unsigned int watch);
	void (*close)(struct io *io);
};

extern const struct io_backend io_backend_uring, io_backend_poll;
void io_wrote(struct io *io, ssize_t result);

/* CLOCK_MONOTONIC. */
uint64_t io_now(void);

void io_open(struct io *io, const struct output_file *output, unsigned int watch_count);
/* Drops what is not written yet. */
void io_close(struct io *io);

/* Let @fd end the waits while it is readable. A watch is given another fd only by way of -1. */
void io_watch(struct io *io, unsigned int watch, int fd);
bool io_ready(const struct io *io, unsigned int watch);
/* Sleep until a watch is ready, a write ends, or @deadline_ns. Prints its error. */
int io_wait(struct io *io, uint64_t deadline_ns);

/* A gputap_sink_fn for a struct io. It never waits, so stop feeding it when io_is_full(). */
int io_write(void *io, const void *data, size_t bytes);
size_t io_backlog(const struct io *io);
bool io_is_full(const struct io *io);

#endif /* GPUTAP_SESSION_IO_H */
