/* SPDX-License-Identifier: MIT */
/* In direct mode, notices the ends of a stream that the driver does not tell of. */
#ifndef GPUTAP_STREAM_SENTRY_H
#define GPUTAP_STREAM_SENTRY_H

#include "stream/feed.h"

struct sentry {
	const struct gpu *gpu;
	int node_fd; /* readable when the render node changes */
	int timer_fd; /* readable at @due_ns; -1 for a unit that may be silent */
	uint64_t silence_ns;
	uint64_t due_ns;
};

/* Its fds join the request's epoll set. Close it also if this fails. */
int sentry_open(struct sentry *sentry, const struct feed_request *request);
void sentry_close(struct sentry *sentry);
/* The unit has shown signs of life. */
void sentry_reset(struct sentry *sentry);
/* Ask these after a drain that began at @now_ns and found nothing. */
bool sentry_saw_unbind(struct sentry *sentry);
bool sentry_saw_silence(const struct sentry *sentry, uint64_t now_ns);

#endif /* GPUTAP_STREAM_SENTRY_H */
