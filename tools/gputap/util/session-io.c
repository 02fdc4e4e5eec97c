// SPDX-License-Identifier: MIT
/* The queue of output, and what both backends share. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/session-io.h"

#define FULL_BYTES (8 << 20)
/* The kernel adds a timeout to its clock, and the sum must not overflow. */
#define LONGEST_SLEEP_NS (86400 * NSEC_PER_SEC)

uint64_t io_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void io_open(struct io *io, const struct output_file *output, unsigned int watch_count)
{
	unsigned int i;

	*io = (struct io){
		.backend = &io_backend_uring,
		.output = output,
		.watches = xalloc(calloc(watch_count + 1, sizeof(*io->watches))),
		.watch_count = watch_count,
		.offset = output->text ? -1 : lseek(output->fd, 0, SEEK_CUR),
	};
	for (i = 0; i < watch_count; i++)
		io->watches[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	/*
	 * Many containers and hardened systems forbid io_uring. And only write() keeps its place in a
	 * file that the command writes to as well.
	 */
	if (output->text || io->backend->open(io))
		io->backend = &io_backend_poll;
}

void io_close(struct io *io)
{
	if (io->backend->close)
		io->backend->close(io);
	/* Whoever shares standard output goes on after the capture. */
	if (io->offset >= 0)
		lseek(io->output->fd, io->offset, SEEK_SET);
	free(io->watches);
	free(io->queued.data);
	free(io->writing.data);
}

void io_watch(struct io *io, unsigned int watch, int fd)
{
	if (fd < 0 && io->backend->forget)
		io->backend->forget(io, watch);
	io->watches[watch].fd = fd;
}

bool io_ready(const struct io *io, unsigned int watch)
{
	return io->watches[watch].revents;
}

void io_wrote(struct io *io, ssize_t result)
{
	if (result == -EINTR || result == -EAGAIN)
		return;
	if (result <= 0) {
		io->error = output_file_failed(io->output, result ? (int)result : -ENOSPC);
		io->queued.bytes = 0;
		io->done = io->writing.bytes;
		return;
	}
	io->done += result;
	io->written += result;
	io->progress_ns = io_now();
	if (io->offset >= 0)
		io->offset += result;
}

static void start_next_buffer(struct io *io)
{
	struct io_buffer spent = io->writing;

	spent.bytes = 0;
	io->writing = io->queued;
	io->queued = spent;
	io->done = 0;
}

int io_wait(struct io *io, uint64_t deadline_ns)
{
	uint64_t now = io_now(), left = MIN(deadline_ns - MIN(deadline_ns, now), LONGEST_SLEEP_NS);
	struct timespec timeout = {
		.tv_sec = (time_t)(left / NSEC_PER_SEC),
		.tv_nsec = (long)(left % NSEC_PER_SEC),
	};
	unsigned int i;
	int err;

	if (io->done == io->writing.bytes) {
		start_next_buffer(io);
		io->progress_ns = now;
	}
	for (i = 0; i < io->watch_count; i++)
		io->watches[i].revents = 0;
	err = io->backend->wait(io, deadline_ns == IO_NEVER ? NULL : &timeout);
	if (!err || err == -EINTR)
		return 0;
	print_error("cannot wait for the GPUs: %s", strerror(-err));
	return err;
}

int io_write(void *context, const void *data, size_t bytes)
{
	struct io *io = context;
	struct io_buffer *queued = &io->queued;

	if (io->error)
		return io->error;
	if (bytes > queued->room - queued->bytes) {
		queued->room = MAX(2 * queued->room, queued->bytes + bytes);
		queued->data = xalloc(realloc(queued->data, queued->room));
	}
	memcpy(queued->data + queued->bytes, data, bytes);
	queued->bytes += bytes;
	return 0;
}

size_t io_backlog(const struct io *io)
{
	return io->writing.bytes - io->done + io->queued.bytes;
}

bool io_is_full(const struct io *io)
{
	return io->queued.bytes >= FULL_BYTES;
}
