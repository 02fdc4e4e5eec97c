// SPDX-License-Identifier: MIT
/* The recorder's file to wait on: epoll, with a timerfd for the deadline. */
#include <unistd.h>

#include "base/error.h"
#include "base/timer.h"
#include "record/poller.h"

static int fail_to_wait(void)
{
	return gputap_fail(-errno, "cannot wait for the GPUs: %m");
}

int poller_open(struct poller *poller)
{
	*poller = (struct poller){ .timer_fd = -1, .deadline_ns = NO_DEADLINE };
	poller->fd = epoll_create1(EPOLL_CLOEXEC);
	if (poller->fd < 0)
		return fail_to_wait();
	poller->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (poller->timer_fd < 0)
		return fail_to_wait();
	return poller_add(poller, &poller->timer, poller->timer_fd, EPOLLIN);
}

void poller_close(struct poller *poller)
{
	if (poller->timer_fd >= 0)
		close(poller->timer_fd);
	if (poller->fd >= 0)
		close(poller->fd);
	vector_free(&poller->results);
}

static void drop_result(struct poller *poller)
{
	vector_truncate(&poller->results, vector_count(&poller->results) - 1);
}

int poller_add(struct poller *poller, struct watch *watch, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };
	int err;

	if (watch->active)
		return 0;
	err = vector_push(&poller->results, &event);
	if (err)
		return err;
	if (epoll_ctl(poller->fd, EPOLL_CTL_ADD, fd, &event)) {
		drop_result(poller);
		return fail_to_wait();
	}
	*watch = (struct watch){ .active = true, .fd = fd };
	return 0;
}

void poller_remove(struct poller *poller, struct watch *watch)
{
	if (!watch->active)
		return;
	epoll_ctl(poller->fd, EPOLL_CTL_DEL, watch->fd, NULL);
	drop_result(poller);
	*watch = (struct watch){};
}

/* The timer is never read. Setting it anew is what clears it. */
void poller_set_deadline(struct poller *poller, uint64_t deadline_ns)
{
	if (deadline_ns == poller->deadline_ns)
		return;
	if (deadline_ns == NO_DEADLINE)
		timer_cancel(poller->timer_fd);
	else
		timer_expire_at(poller->timer_fd, deadline_ns);
	poller->deadline_ns = deadline_ns;
}

int poller_wait(struct poller *poller, int timeout_ms)
{
	struct epoll_event *results = vector_items(&poller->results);
	int count, i;

	poller->waits++;
	count = epoll_wait(poller->fd, results, (int)vector_count(&poller->results), timeout_ms);
	if (count < 0 && errno != EINTR)
		return fail_to_wait();
	for (i = 0; i < count; i++) {
		struct watch *watch = results[i].data.ptr;

		watch->ready_in_wait = poller->waits;
	}
	return 0;
}

bool poller_is_ready(const struct poller *poller, const struct watch *watch)
{
	return watch->active && watch->ready_in_wait == poller->waits;
}
