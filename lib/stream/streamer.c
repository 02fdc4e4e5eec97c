// SPDX-License-Identifier: MIT
/* Opening and closing a streamer, and its notification. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/running.h"
#include "stream/sampler-plan.h"
#include "stream/aio-notifier.h"
#include "stream/streamer.h"

static int check_mode(uint32_t mode, bool join_only)
{
	if (join_only && mode == GPUTAP_MODE_DIRECT)
		return gputap_fail(-EINVAL, "direct mode cannot join a stream");
	if (mode > GPUTAP_MODE_DIRECT)
		return gputap_fail(-EINVAL, "unknown streamer mode %u", mode);
	return 0;
}

static void add_backend(struct gputap_streamer *s, struct stream_backend *backend,
			const struct sampler *sampler)
{
	uint32_t index = s->info.stream_count++;

	s->backends[index] = backend;
	s->streams[index] = &backend->info;
	s->tiles[index] = (struct tile_state){
		.counted = backend->start,
		.delivered = backend->start,
		.clock = { .gpu = backend->gpu, .unit = sampler->oa },
	};
	s->info.joined |= backend->joined;
	s->info.notify_records = MAX(s->info.notify_records, backend->notify_records);
}

/* Open a backend for each sampler of @plan, in the mode of @s. */
static int open_tiles(struct gputap_streamer *s, struct backend_request *request,
		      const struct sampler_plan *plan)
{
	struct stream_backend *backend;
	uint32_t i;
	int err;

	for (i = 0; i < plan->count; i++) {
		request->sampler = plan->samplers[i];
		/* A joined stream keeps its period. Give the other tiles the same one. */
		if (i)
			request->sampler.period_cycles =
				nearest_period(s->group->source, s->streams[0]->period_cycles);

		err = s->info.mode == GPUTAP_MODE_RING ? ring_backend_open(request, &backend) :
							 direct_backend_open(request, &backend);
		if (err)
			return err;
		add_backend(s, backend, &request->sampler);
	}
	return 0;
}

/* If it is, the thread's message says so. */
static bool module_is_missing(void)
{
	int fd = module_open();

	if (fd >= 0)
		close(fd);
	return fd == -ENOENT;
}

/* Leave the ring for direct mode. The thread's message says why. */
static void fall_back_to_direct(struct gputap_streamer *s)
{
	snprintf(s->direct_cause, sizeof(s->direct_cause), "%s", gputap_last_error());
	while (s->info.stream_count) {
		struct stream_backend *backend = s->backends[--s->info.stream_count];

		backend->ops->close(backend);
	}
	s->info.direct_cause = s->direct_cause;
	s->info.mode = GPUTAP_MODE_DIRECT;
	s->info.joined = 0;
	s->info.notify_records = 0;
}

static int open_backends(struct gputap_streamer *s, const struct gputap_streamer_opts *opts)
{
	struct backend_request request = {
		.source = s->group->source,
		.oa = gputap_group_oa_info(s->group),
		.ring_bytes = opts->ring_bytes,
		.notify_records = MAX(opts->notify_records, 1),
		.history = opts->flags & GPUTAP_STREAMER_HISTORY,
		.join_only = opts->flags & GPUTAP_STREAMER_JOIN,
	};
	struct sampler_plan plan;
	int err;

	if (opts->flags & ~(GPUTAP_STREAMER_HISTORY | GPUTAP_STREAMER_JOIN))
		return gputap_fail(-EINVAL, "unknown streamer flags %#x", opts->flags);
	err = sampler_plan_build(s->group, opts, &plan);
	if (err)
		return err;
	err = check_mode(opts->mode, request.join_only);
	if (err)
		return err;
	s->info.mode = opts->mode == GPUTAP_MODE_AUTO ? GPUTAP_MODE_RING : opts->mode;

	s->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (s->epoll_fd < 0)
		return gputap_fail(-errno, "cannot make an epoll fd: %s", strerror(errno));
	request.epoll_fd = s->epoll_fd;

	if (opts->mode != GPUTAP_MODE_AUTO || request.join_only)
		return open_tiles(s, &request, &plan);
	if (!module_is_missing()) {
		err = open_tiles(s, &request, &plan);
		if (!module_cannot_publish(err))
			return err;
	}
	fall_back_to_direct(s);
	return open_tiles(s, &request, &plan);
}

/*
 * Free the streamer. Returns @err if that is set, else the first error in closing. That error's
 * message is kept.
 */
static int streamer_free(struct gputap_streamer *s, int err)
{
	uint32_t i;

	if (err)
		snprintf(s->error_message, sizeof(s->error_message), "%s", gputap_last_error());

	aio_notifier_close(s->notifier);
	for (i = 0; i < s->info.stream_count; i++) {
		int closed = s->backends[i]->ops->close(s->backends[i]);

		if (closed && !err) {
			err = closed;
			snprintf(s->error_message, sizeof(s->error_message), "%s",
				 gputap_last_error());
		}
	}
	if (s->epoll_fd >= 0)
		close(s->epoll_fd);
	group_unclaim(s->group);

	if (err)
		gputap_set_error("%s", s->error_message);
	free(s);
	return err;
}

int gputap_streamer_open(struct gputap_device *device, struct gputap_group *group,
			 const struct gputap_streamer_opts *opts, struct gputap_streamer **streamer)
{
	struct gputap_streamer_opts own_opts;
	struct gputap_streamer *s;
	int err;

	if (!device || !group || !streamer)
		return gputap_fail_null();
	err = gputap_copy_sized(&own_opts, sizeof(own_opts), opts, "gputap_streamer_opts");
	if (err)
		return err;
	err = group_claim(device, group);
	if (err)
		return err;

	s = calloc(1, sizeof(*s));
	if (!s) {
		group_unclaim(group);
		return gputap_fail_memory();
	}
	s->info.size = sizeof(s->info);
	s->info.streams = s->streams;
	s->group = group;
	s->epoll_fd = -1;

	err = open_backends(s, &own_opts);
	if (err)
		return streamer_free(s, err);
	*streamer = s;
	return 0;
}

int gputap_streamer_close(struct gputap_streamer *s)
{
	return s ? streamer_free(s, 0) : 0;
}

const struct gputap_streamer_info *gputap_streamer_info(const struct gputap_streamer *s)
{
	return &s->info;
}

int gputap_streamer_fd(const struct gputap_streamer *s)
{
	return s ? s->epoll_fd : gputap_fail_null();
}

int gputap_streamer_ready(struct gputap_streamer *s)
{
	struct pollfd watch = { .events = POLLIN };
	uint32_t i;
	int ready;

	if (!s)
		return gputap_fail_null();

	for (i = 0; i < s->info.stream_count; i++)
		if (s->backends[i]->ops->refresh)
			s->backends[i]->ops->refresh(s->backends[i]);

	watch.fd = s->epoll_fd;
	ready = (int)TEMP_FAILURE_RETRY(poll(&watch, 1, 0));
	return ready < 0 ? gputap_fail(-errno, "cannot poll the stream: %s", strerror(errno)) :
			   ready;
}

int gputap_streamer_set_eventfd(struct gputap_streamer *s, int eventfd)
{
	struct aio_notifier *notifier = NULL;
	int err = 0;
	uint32_t i;

	if (!s)
		return gputap_fail_null();

	if (s->backends[0]->ops->set_eventfd) {
		for (i = 0; i < s->info.stream_count && !err; i++)
			err = s->backends[i]->ops->set_eventfd(s->backends[i], eventfd);
		return err;
	}

	if (eventfd != -1)
		err = aio_notifier_open(s->epoll_fd, eventfd, &notifier);
	if (!err) {
		aio_notifier_close(s->notifier);
		s->notifier = notifier;
	}
	return err;
}
