// SPDX-License-Identifier: MIT
/* Waits and writes with plain system calls. */
#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/util.h"
#include "util/session-io.h"

static int poll_wait(struct io *io, const struct timespec *timeout)
{
	struct pollfd *output = &io->watches[io->watch_count];
	size_t bytes = io->writing.bytes - io->done;
	ssize_t result;

	*output = (struct pollfd){ .fd = bytes ? io->output->fd : -1, .events = POLLOUT };
	if (ppoll(io->watches, io->watch_count + 1, timeout, NULL) < 0)
		return -errno;
	if (!output->revents)
		return 0;
	/* A pipe that is writable takes no more than this without blocking. */
	if (io->offset < 0)
		bytes = MIN(bytes, PIPE_BUF);
	result = write(output->fd, io->writing.data + io->done, bytes);
	io_wrote(io, result < 0 ? -errno : result);
	return 0;
}

const struct io_backend io_backend_poll = {
	.wait = poll_wait,
};
