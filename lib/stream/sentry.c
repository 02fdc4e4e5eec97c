// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/sentry.h"

int sentry_open(struct sentry *sentry, const struct feed_request *request)
{
	*sentry = (struct sentry){
		.gpu = &request->source->device->gpu,
		.node_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
		.timer_fd = -1,
		.silence_ns = feed_silence_ns(&request->sampler),
	};
	if (sentry->node_fd < 0)
		return gputap_fail(
			-errno,
			"cannot make an inotify fd: %s; see 'ulimit -n' and the sysctl fs.inotify.max_user_instances",
			strerror(errno));
	/* An unbind removes the node, and the count of links is an attribute. */
	if (inotify_add_watch(sentry->node_fd, sentry->gpu->node, IN_ATTRIB) < 0)
		return gpu_fail_call(sentry->gpu, errno == ENOENT ? -ENODEV : -errno,
				     "let its render node be watched");
	if (!sentry->silence_ns)
		return feed_watch(request, sentry->node_fd);

	sentry->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (sentry->timer_fd < 0)
		return gputap_fail(-errno, "cannot make a timer: %s", strerror(errno));
	return feed_watch(request, sentry->node_fd) ?: feed_watch(request, sentry->timer_fd);
}

void sentry_close(struct sentry *sentry)
{
	if (sentry->node_fd >= 0)
		close(sentry->node_fd);
	if (sentry->timer_fd >= 0)
		close(sentry->timer_fd);
}

void sentry_reset(struct sentry *sentry)
{
	struct itimerspec due = {};

	if (!sentry->silence_ns)
		return;
	sentry->due_ns = monotonic_ns() + sentry->silence_ns;
	due.it_value.tv_sec = (time_t)(sentry->due_ns / NSEC_PER_SEC);
	due.it_value.tv_nsec = (long)(sentry->due_ns % NSEC_PER_SEC);
	timerfd_settime(sentry->timer_fd, TFD_TIMER_ABSTIME, &due, NULL);
}

bool sentry_saw_unbind(struct sentry *sentry)
{
	struct inotify_event event;
	struct stat node;

	while (read(sentry->node_fd, &event, sizeof(event)) > 0)
		;
	return !fstat(sentry->gpu->fd, &node) && !node.st_nlink;
}

bool sentry_saw_silence(const struct sentry *sentry, uint64_t now_ns)
{
	return sentry->silence_ns && now_ns >= sentry->due_ns;
}
