// SPDX-License-Identifier: MIT
/*
 * Signals an eventfd from a poll request of the kernel's asynchronous I/O (AIO). io_uring could do
 * the same, but containers and many systems forbid it.
 */
#include <fcntl.h>
#include <libaio.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/aio-notifier.h"

struct aio_notifier {
	io_context_t context;
	struct iocb request;
	int eventfd; /* our own duplicate */
	bool armed; /* the request was submitted, and its completion has not been collected */
};

static int fail_eventfd(int err)
{
	return gputap_fail(err, "cannot signal that fd, which must be an eventfd: %s",
			   strerror(-err));
}

int aio_notifier_rearm(struct aio_notifier *notifier)
{
	struct timespec no_wait = {};
	struct io_event completion;
	struct iocb *request;
	int submitted;

	if (!notifier)
		return 0;
	/* A request that has not completed is still watching. */
	if (notifier->armed && io_getevents(notifier->context, 0, 1, &completion, &no_wait) != 1)
		return 0;

	request = &notifier->request;
	submitted = io_submit(notifier->context, 1, &request);
	notifier->armed = submitted == 1;
	return submitted < 0 ? fail_eventfd(submitted) : 0;
}

static int start(struct aio_notifier *notifier, int watched, int eventfd)
{
	int err;

	/* The kernel looks up the fd at each re-arm, and by then the caller may have closed it. */
	notifier->eventfd = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
	if (notifier->eventfd < 0)
		return fail_eventfd(-errno);

	err = io_setup(1, &notifier->context);
	if (err)
		return gputap_fail(
			err,
			"an eventfd in direct mode needs the kernel's AIO: %s; poll gputap_streamer_fd() in its place",
			strerror(-err));

	io_prep_poll(&notifier->request, watched, POLLIN);
	io_set_eventfd(&notifier->request, notifier->eventfd);
	return aio_notifier_rearm(notifier);
}

int aio_notifier_open(int watched, int eventfd, struct aio_notifier **notifier)
{
	struct aio_notifier *created = calloc(1, sizeof(*created));
	int err;

	if (!created)
		return gputap_fail_memory();

	err = start(created, watched, eventfd);
	if (err)
		aio_notifier_close(created);
	else
		*notifier = created;
	return err;
}

void aio_notifier_close(struct aio_notifier *notifier)
{
	if (!notifier)
		return;

	if (notifier->context)
		io_destroy(notifier->context);
	if (notifier->eventfd >= 0)
		close(notifier->eventfd);
	free(notifier);
}
