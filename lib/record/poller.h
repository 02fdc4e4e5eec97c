/* SPDX-License-Identifier: MIT */
/* One epoll file that is readable when any watched file is ready, or a deadline has come. */
#ifndef GPUTAP_RECORD_POLLER_H
#define GPUTAP_RECORD_POLLER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

#include "base/vector.h"

#define NO_DEADLINE UINT64_MAX

/* The registration of one file. A zeroed one is inactive. It must not move while it is active. */
struct watch {
	bool active;
	int fd;
	uint64_t ready_in_wait; /* the number of the latest wait that found the file ready */
};

struct poller {
	int fd;
	int timer_fd;
	struct watch timer;
	uint64_t deadline_ns; /* for which the timer is set */
	uint64_t waits;
	struct vector results; /* of struct epoll_event, with one for each active watch */
};

/* Call poller_close() after a failure too. */
int poller_open(struct poller *poller);
void poller_close(struct poller *poller);

/* Watches @fd for the EPOLL* @events. Does nothing if @watch is active already. */
int poller_add(struct poller *poller, struct watch *watch, int fd, uint32_t events);
/* Call this before the file is closed. Does nothing if @watch is not active. */
void poller_remove(struct poller *poller, struct watch *watch);
/* From @deadline_ns on CLOCK_MONOTONIC, the poller is readable until it gets another deadline. */
void poller_set_deadline(struct poller *poller, uint64_t deadline_ns);

/* A signal ends the wait, and is no error. */
int poller_wait(struct poller *poller, int timeout_ms);
/* Whether the latest wait found the file ready. */
bool poller_is_ready(const struct poller *poller, const struct watch *watch);

#endif /* GPUTAP_RECORD_POLLER_H */
