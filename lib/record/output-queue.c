// SPDX-License-Identifier: MIT
/* The queue of output, and its two ways to write: io_uring, and write() when the file is ready. */
#include <gputap.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
/* liburing.h takes these from both the kernel and libc, which spell them differently. */
#include <sys/uio.h>
#undef RWF_HIPRI
#undef RWF_DSYNC
#undef RWF_SYNC
#undef RWF_NOWAIT
#undef RWF_APPEND
#include <liburing.h>

#include "base/error.h"
#include "base/util.h"
#include "record/output-queue.h"

/* With so much waiting, the recorder stops reading its sources. */
#define FULL_BYTES (8 << 20)

/* The io_uring has an entry for each request, so io_uring_get_sqe() cannot fail. */
enum request {
	REQUEST_WRITE,
	REQUEST_CANCEL,
	REQUESTS,
};

static int fail_to_write(int err)
{
	return gputap_fail(err, "cannot write the output: %s", strerror(-err));
}

/* Many containers and hardened systems forbid io_uring. The queue then does without. */
static void try_uring(struct output_queue *queue)
{
	struct io_uring *uring = malloc(sizeof(*uring));

	if (!uring || io_uring_queue_init(REQUESTS, uring, 0)) {
		free(uring);
		return;
	}
	queue->uring = uring;
}

int output_queue_open(struct output_queue *queue, struct poller *poller, int fd, bool shared)
{
	*queue = (struct output_queue){ .poller = poller, .offset = -1 };
	queue->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (queue->fd < 0)
		return fail_to_write(-errno);
	queue->is_open = true;
	/* Only write() keeps its place in a file to which others write as well. */
	if (!shared) {
		queue->offset = lseek(queue->fd, 0, SEEK_CUR);
		try_uring(queue);
	}
	return 0;
}

static size_t bytes_to_write(const struct output_queue *queue)
{
	return vector_count(&queue->writing) - queue->done;
}

size_t output_queue_bytes(const struct output_queue *queue)
{
	return bytes_to_write(queue) + vector_count(&queue->queued);
}

bool output_queue_is_full(const struct output_queue *queue)
{
	return vector_count(&queue->queued) >= FULL_BYTES;
}

int output_queue_append(void *context, const void *data, size_t bytes)
{
	struct output_queue *queue = context;

	if (queue->error)
		return fail_to_write(queue->error);
	return vector_append(&queue->queued, data, bytes, 1);
}

/* @result is the number of bytes written, or a negative errno. */
static int complete_write(struct output_queue *queue, ssize_t result)
{
	if (result == -EINTR || result == -EAGAIN || result == -ECANCELED)
		return 0;
	if (result <= 0) {
		queue->error = result ? (int)result : -ENOSPC;
		vector_truncate(&queue->queued, 0);
		queue->done = vector_count(&queue->writing);
		return fail_to_write(queue->error);
	}
	queue->done += result;
	queue->written_bytes += result;
	queue->progress_ns = gputap_clock_ns();
	if (queue->offset >= 0)
		queue->offset += result;
	return 0;
}

static int reap_uring(struct output_queue *queue)
{
	struct io_uring_cqe *cqe;
	int err = 0;

	while (!io_uring_peek_cqe(queue->uring, &cqe)) {
		if (cqe->user_data == REQUEST_WRITE) {
			queue->in_flight = false;
			err = complete_write(queue, cqe->res);
		}
		io_uring_cqe_seen(queue->uring, cqe);
	}
	return err;
}

static void add_uring_write(struct output_queue *queue)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(queue->uring);

	io_uring_prep_write(sqe, queue->fd, vector_at(&queue->writing, queue->done),
			    bytes_to_write(queue), queue->offset);
	sqe->user_data = REQUEST_WRITE;
	queue->in_flight = true;
}

static void swap_buffers(struct output_queue *queue)
{
	struct vector spent = queue->writing;

	vector_truncate(&spent, 0);
	queue->writing = queue->queued;
	queue->queued = spent;
	queue->done = 0;
}

uint64_t output_queue_prepare(struct output_queue *queue)
{
	int err;

	if (!bytes_to_write(queue)) {
		swap_buffers(queue);
		queue->progress_ns = gputap_clock_ns();
	}
	if (!bytes_to_write(queue)) {
		if (!queue->uring)
			poller_remove(queue->poller, &queue->watch);
		return NO_DEADLINE;
	}
	if (!queue->uring) {
		/* epoll refuses a regular file, which is always ready. */
		err = poller_add(queue->poller, &queue->watch, queue->fd, EPOLLOUT);
		return err ? 0 : NO_DEADLINE;
	}

	if (!queue->in_flight)
		add_uring_write(queue);
	/* After a failure the request stays in the ring, and the service submits it again. */
	if (io_uring_submit(queue->uring) < 0)
		return 0;
	err = poller_add(queue->poller, &queue->watch, queue->uring->ring_fd, EPOLLIN);
	return err ? 0 : NO_DEADLINE;
}

static int service_uring(struct output_queue *queue)
{
	int ret = io_uring_sq_ready(queue->uring) ? io_uring_submit(queue->uring) : 0;

	return ret < 0 ? complete_write(queue, ret) : reap_uring(queue);
}

int output_queue_service(struct output_queue *queue)
{
	size_t bytes = bytes_to_write(queue);
	ssize_t result;

	if (!bytes)
		return 0;
	if (queue->uring)
		return service_uring(queue);
	if (queue->watch.active && !poller_is_ready(queue->poller, &queue->watch))
		return 0;
	/* A pipe that is writable takes no more than this without blocking. */
	if (queue->offset < 0)
		bytes = MIN(bytes, PIPE_BUF);
	result = write(queue->fd, vector_at(&queue->writing, queue->done), bytes);
	return complete_write(queue, result < 0 ? -errno : result);
}

/* Waits until the kernel has let go of the buffer. */
static void cancel_uring_write(struct output_queue *queue)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(queue->uring);
	int ret;

	/* Before liburing 2.2, a request to cancel can be named only by a pointer. */
	io_uring_prep_cancel(sqe, NULL, 0);
	sqe->addr = REQUEST_WRITE;
	sqe->user_data = REQUEST_CANCEL;
	do {
		ret = io_uring_submit_and_wait(queue->uring, 1);
		reap_uring(queue);
	} while ((ret >= 0 || ret == -EINTR) && queue->in_flight);
}

void output_queue_close(struct output_queue *queue)
{
	if (!queue->is_open)
		return;
	poller_remove(queue->poller, &queue->watch);
	if (queue->uring) {
		if (queue->in_flight)
			cancel_uring_write(queue);
		io_uring_queue_exit(queue->uring);
		free(queue->uring);
	}
	/* io_uring leaves the file's position alone, and its next writer must come after us. */
	if (queue->offset >= 0)
		lseek(queue->fd, queue->offset, SEEK_SET);
	close(queue->fd);
	vector_free(&queue->queued);
	vector_free(&queue->writing);
	*queue = (struct output_queue){};
}
