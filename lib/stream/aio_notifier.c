// SPDX-License-Identifier: MIT
/* Signals an eventfd from a poll request of the kernel's asynchronous I/O (AIO). */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/aio_notifier.h"

struct aio_notifier {
	aio_context_t context;
	struct iocb request;
	bool armed;
};

static int aio_notifier_fail(void)
{
	return gputap_fail(-errno, "cannot signal that fd, which must be an eventfd: %s",
			   strerror(errno));
}

int aio_notifier_rearm(struct aio_notifier *notifier)
{
	struct timespec no_wait = {};
	struct io_event done;
	struct iocb *request;

	if (!notifier)
		return 0;
	if (notifier->armed &&
	    syscall(SYS_io_getevents, notifier->context, 0L, 1L, &done, &no_wait) != 1)
		return 0;

	request = &notifier->request;
	notifier->armed = syscall(SYS_io_submit, notifier->context, 1L, &request) == 1;
	return notifier->armed ? 0 : aio_notifier_fail();
}

int aio_notifier_open(int watched, int eventfd, struct aio_notifier **notifier)
{
	struct aio_notifier *created;
	int own, err;

	/* The kernel looks up the fd at each re-arm, and by then the caller may have closed it. */
	own = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
	if (own < 0)
		return aio_notifier_fail();

	created = calloc(1, sizeof(*created));
	if (!created) {
		close(own);
		return gputap_fail_memory();
	}
	created->request = (struct iocb){
		.aio_lio_opcode = IOCB_CMD_POLL,
		.aio_fildes = watched,
		.aio_buf = POLLIN,
		.aio_flags = IOCB_FLAG_RESFD,
		.aio_resfd = own,
	};

	if (syscall(SYS_io_setup, 1L, &created->context))
		err = gputap_fail(
			-errno,
			"an eventfd in direct mode needs the kernel's AIO: %s; poll gputap_streamer_fd() in its place",
			strerror(errno));
	else
		err = aio_notifier_rearm(created);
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
		syscall(SYS_io_destroy, notifier->context);
	close((int)notifier->request.aio_resfd);
	free(notifier);
}
