// SPDX-License-Identifier: MIT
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
#include "stream/relay.h"

struct relay {
	aio_context_t context;
	struct iocb request;
	bool armed;
};

static int relay_fail(void)
{
	return gputap_fail(-errno, "cannot signal that fd, which must be an eventfd: %s",
			   strerror(errno));
}

int relay_rearm(struct relay *relay)
{
	struct timespec no_wait = {};
	struct io_event done;
	struct iocb *request;

	if (!relay)
		return 0;
	if (relay->armed && syscall(SYS_io_getevents, relay->context, 0L, 1L, &done, &no_wait) != 1)
		return 0;

	request = &relay->request;
	relay->armed = syscall(SYS_io_submit, relay->context, 1L, &request) == 1;
	return relay->armed ? 0 : relay_fail();
}

int relay_open(int watched, int eventfd, struct relay **relay)
{
	struct relay *made;
	int own, err;

	/* The kernel looks the number up at each arming, and the caller may have closed theirs. */
	own = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
	if (own < 0)
		return relay_fail();

	made = calloc(1, sizeof(*made));
	if (!made) {
		close(own);
		return gputap_fail_memory();
	}
	made->request = (struct iocb){
		.aio_lio_opcode = IOCB_CMD_POLL,
		.aio_fildes = watched,
		.aio_buf = POLLIN,
		.aio_flags = IOCB_FLAG_RESFD,
		.aio_resfd = own,
	};

	if (syscall(SYS_io_setup, 1L, &made->context))
		err = gputap_fail(
			-errno,
			"an eventfd in direct mode needs the kernel's AIO: %s; poll gputap_streamer_fd() in its place",
			strerror(errno));
	else
		err = relay_rearm(made);
	if (err)
		relay_close(made);
	else
		*relay = made;
	return err;
}

void relay_close(struct relay *relay)
{
	if (!relay)
		return;

	if (relay->context)
		syscall(SYS_io_destroy, relay->context);
	close((int)relay->request.aio_resfd);
	free(relay);
}
