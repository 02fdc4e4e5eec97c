/* SPDX-License-Identifier: MIT */
/* Timers for times of gputap_clock_ns(). */
#ifndef GPUTAP_BASE_TIMER_H
#define GPUTAP_BASE_TIMER_H

#include <gputap.h>
#include <sys/timerfd.h>

#include "base/util.h"

/* The timer is given the time that is left, since its own clock may be that of a time namespace. */
static inline void timer_expire_at(int timer_fd, uint64_t deadline_ns)
{
	const uint64_t now_ns = gputap_clock_ns();
	/* A time of 0 would turn the timer off. */
	const uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 1;
	const struct itimerspec timer = { .it_value = { (time_t)(left_ns / NSEC_PER_SEC),
							(long)(left_ns % NSEC_PER_SEC) } };

	timerfd_settime(timer_fd, 0, &timer, NULL);
}

static inline void timer_cancel(int timer_fd)
{
	const struct itimerspec never = {};

	timerfd_settime(timer_fd, 0, &never, NULL);
}

#endif /* GPUTAP_BASE_TIMER_H */
