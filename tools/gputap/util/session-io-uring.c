// SPDX-License-Identifier: MIT
/* Waits and writes through io_uring, so that a slow disk does not hold up the reading of GPUs. */
#include <errno.h>
/* liburing.h takes these from both the kernel and libc, which spell them differently. */
#include <sys/uio.h>
#undef RWF_HIPRI
#undef RWF_DSYNC
#undef RWF_SYNC
#undef RWF_NOWAIT
#undef RWF_APPEND
#include <liburing.h>

#include "util/alloc.h"
#include "util/session-io.h"

/* A request's tag is the number of its watch, or one of the two that follow those. */
#define WRITE_TAG(io) ((io)->watch_count)
#define CANCEL_TAG(io) ((io)->watch_count + 1)
#define TAG_COUNT(io) ((io)->watch_count + 2)

struct uring {
	struct io_uring ring; /* has an entry for each tag, so none is ever lacking */
	bool in_flight[]; /* by tag */
};

static int uring_open(struct io *io)
{
	struct uring *uring = xalloc(calloc(1, sizeof(*uring) + TAG_COUNT(io) * sizeof(bool)));
	int err = io_uring_queue_init(TAG_COUNT(io) + 1, &uring->ring, 0);

	if (err) {
		free(uring);
		return err;
	}
	io->state = uring;
	return 0;
}

static void mark(struct uring *uring, struct io_uring_sqe *sqe, unsigned int tag)
{
	io_uring_sqe_set_data64(sqe, tag);
	uring->in_flight[tag] = true;
}

static void reap(struct io *io)
{
	struct uring *uring = io->state;
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&uring->ring, &cqe)) {
		uint64_t tag = io_uring_cqe_get_data64(cqe);

		uring->in_flight[tag] = false;
		if (tag < io->watch_count && cqe->res != -ECANCELED)
			io->watches[tag].revents = POLLIN;
		else if (tag == WRITE_TAG(io) && cqe->res != -ECANCELED)
			io_wrote(io, cqe->res);
		io_uring_cqe_seen(&uring->ring, cqe);
	}
}

static void queue_requests(struct io *io)
{
	struct uring *uring = io->state;
	struct io_uring_sqe *sqe;
	unsigned int i;

	for (i = 0; i < io->watch_count; i++) {
		if (io->watches[i].fd < 0 || uring->in_flight[i])
			continue;
		sqe = io_uring_get_sqe(&uring->ring);
		io_uring_prep_poll_add(sqe, io->watches[i].fd, POLLIN);
		mark(uring, sqe, i);
	}
	if (io->done == io->writing.bytes || uring->in_flight[WRITE_TAG(io)])
		return;
	sqe = io_uring_get_sqe(&uring->ring);
	io_uring_prep_write(sqe, io->output->fd, io->writing.data + io->done,
			    io->writing.bytes - io->done, io->offset);
	mark(uring, sqe, WRITE_TAG(io));
}

static int uring_wait(struct io *io, const struct timespec *timeout)
{
	struct __kernel_timespec limit = {};
	struct uring *uring = io->state;
	struct io_uring_cqe *cqe;
	int ret;

	if (timeout)
		limit = (struct __kernel_timespec){ timeout->tv_sec, timeout->tv_nsec };
	queue_requests(io);
	ret = io_uring_submit_and_wait_timeout(&uring->ring, &cqe, 1, timeout ? &limit : NULL,
					       NULL);
	reap(io);
	return ret >= 0 || ret == -ETIME ? 0 : ret;
}

/* A request holds its file open, and with that the GPU's unit. So wait until it is gone. */
static void uring_forget(struct io *io, unsigned int tag)
{
	struct uring *uring = io->state;
	struct io_uring_sqe *sqe;
	int ret;

	if (!uring->in_flight[tag])
		return;
	sqe = io_uring_get_sqe(&uring->ring);
	io_uring_prep_cancel64(sqe, tag, 0);
	mark(uring, sqe, CANCEL_TAG(io));
	do {
		ret = io_uring_submit_and_wait(&uring->ring, 1);
		reap(io);
	} while ((ret >= 0 || ret == -EINTR) &&
		 (uring->in_flight[tag] || uring->in_flight[CANCEL_TAG(io)]));
}

static void uring_close(struct io *io)
{
	struct uring *uring = io->state;
	unsigned int tag;

	for (tag = 0; tag <= WRITE_TAG(io); tag++)
		uring_forget(io, tag);
	io_uring_queue_exit(&uring->ring);
	free(uring);
}

const struct io_backend io_backend_uring = {
	.open = uring_open,
	.wait = uring_wait,
	.forget = uring_forget,
	.close = uring_close,
};
