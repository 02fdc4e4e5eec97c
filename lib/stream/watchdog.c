// SPDX-License-Identifier: MIT
/*
 * Watches the render node for an unbind of the driver, and a timer for a unit that fell silent: an
 * OA unit at any time, and a stall unit after a batch that may have been a replay.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/timer.h"
#include "stream/watchdog.h"

int watchdog_open(struct stream_watchdog *watchdog, const struct backend_request *request)
{
	int err;

	*watchdog = (struct stream_watchdog){
		.gpu = &request->source->device->gpu,
		.node_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
		.timer_fd = -1,
		.silence_ns = sampler_silence_ns(&request->sampler),
	};
	if (watchdog->node_fd < 0)
		return gputap_fail(
			-errno,
			"cannot make an inotify fd: %s; see 'ulimit -n' and the sysctl fs.inotify.max_user_instances",
			strerror(errno));
	/* An unbind removes the node. That changes its link count, which raises IN_ATTRIB. */
	if (inotify_add_watch(watchdog->node_fd, watchdog->gpu->node, IN_ATTRIB) < 0)
		return gpu_fail_call(watchdog->gpu, errno == ENOENT ? -ENODEV : -errno,
				     "let its render node be watched");
	if (request->sampler.unit == GPUTAP_UNIT_STALL) {
		watchdog->replay = malloc(sizeof(*watchdog->replay));
		if (!watchdog->replay)
			return gputap_fail_memory();
		gputap_replay_init(watchdog->replay, request->sampler.buffer_bytes,
				   gputap_clock_ns());
	}

	watchdog->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (watchdog->timer_fd < 0)
		return gputap_fail(-errno, "cannot make a timer: %s", strerror(errno));
	err = backend_watch(request, watchdog->node_fd);
	if (err)
		return err;
	return backend_watch(request, watchdog->timer_fd);
}

void watchdog_close(struct stream_watchdog *watchdog)
{
	if (watchdog->node_fd >= 0)
		close(watchdog->node_fd);
	if (watchdog->timer_fd >= 0)
		close(watchdog->timer_fd);
	free(watchdog->replay);
}

static uint64_t suspect_since_ns(const struct stream_watchdog *watchdog)
{
	return watchdog->replay ? watchdog->replay->suspect_ns : 0;
}

void watchdog_reset(struct stream_watchdog *watchdog)
{
	const uint64_t silence_ns = suspect_since_ns(watchdog) ? GPUTAP_REPLAY_SILENCE_NS :
								 watchdog->silence_ns;

	if (silence_ns) {
		watchdog->deadline_ns = gputap_clock_ns() + silence_ns;
		timer_expire_at(watchdog->timer_fd, watchdog->deadline_ns);
	} else if (watchdog->deadline_ns) {
		watchdog->deadline_ns = 0;
		timer_cancel(watchdog->timer_fd);
	}
}

bool watchdog_driver_unbound(struct stream_watchdog *watchdog)
{
	struct inotify_event event;
	struct stat node;

	while (read(watchdog->node_fd, &event, sizeof(event)) > 0)
		;
	return !fstat(watchdog->gpu->fd, &node) && !node.st_nlink;
}

bool watchdog_timed_out(const struct stream_watchdog *watchdog, uint64_t now_ns)
{
	return watchdog->deadline_ns && now_ns >= watchdog->deadline_ns;
}

uint64_t watchdog_end_ns(const struct stream_watchdog *watchdog, uint64_t drained_ns)
{
	return suspect_since_ns(watchdog) ?: drained_ns;
}
