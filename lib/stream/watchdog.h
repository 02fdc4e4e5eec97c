/* SPDX-License-Identifier: MIT */
/*
 * Detects two ends of a direct-mode stream that the driver does not report: an unbind of the
 * driver, and a GPU reset.
 */
#ifndef GPUTAP_STREAM_WATCHDOG_H
#define GPUTAP_STREAM_WATCHDOG_H

#include "../../kmod/protocol/replay.h"
#include "stream/backend.h"

struct stream_watchdog {
	const struct gpu *gpu;
	int node_fd; /* readable when the render node changes */
	int timer_fd; /* readable at @deadline_ns */
	uint64_t silence_ns; /* how long an OA unit may give nothing; 0 for stalls */
	uint64_t deadline_ns; /* when silence means a reset; 0 if it does not */
	struct gputap_replay *replay; /* for the reader to show each batch to; NULL for OA */
};

/* Adds its fds to the request's epoll set. Call watchdog_close() even if this fails. */
int watchdog_open(struct stream_watchdog *watchdog, const struct backend_request *request);
void watchdog_close(struct stream_watchdog *watchdog);
/* Restart the timeout, because the unit has given data. */
void watchdog_reset(struct stream_watchdog *watchdog);
/* Call these after a drain that ended at @now_ns and found nothing. */
bool watchdog_driver_unbound(struct stream_watchdog *watchdog);
bool watchdog_timed_out(const struct stream_watchdog *watchdog, uint64_t now_ns);
/* For a stream that has ended: when it last gave good data, given its last drain with no error. */
uint64_t watchdog_end_ns(const struct stream_watchdog *watchdog, uint64_t drained_ns);

#endif /* GPUTAP_STREAM_WATCHDOG_H */
