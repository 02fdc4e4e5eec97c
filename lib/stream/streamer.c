// SPDX-License-Identifier: MIT
/* Opening and closing a streamer, and its notification. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/module.h"
#include "stream/plan.h"
#include "stream/relay.h"
#include "stream/streamer.h"

static int choose_mode(uint32_t wanted, bool only_join)
{
	int fd;

	if (only_join && wanted == GPUTAP_MODE_DIRECT)
		return gputap_fail(-EINVAL, "direct mode cannot join a stream");
	if (wanted == GPUTAP_MODE_RING || wanted == GPUTAP_MODE_DIRECT)
		return (int)wanted;
	if (wanted != GPUTAP_MODE_AUTO)
		return gputap_fail(-EINVAL, "unknown streamer mode %u", wanted);

	fd = module_open();
	if (fd < 0)
		return fd == -ENOENT && !only_join ? GPUTAP_MODE_DIRECT : fd;
	close(fd);
	return GPUTAP_MODE_RING;
}

static void add_feed(struct gputap_streamer *s, struct feed *feed, const struct sampler *sampler)
{
	uint32_t index = s->info.stream_count++;

	s->feeds[index] = feed;
	s->streams[index] = &feed->info;
	s->accounts[index] = (struct tile_account){
		.counted = feed->first,
		.delivered = feed->first,
		.clock = { .gpu = feed->gpu, .unit = sampler->oa },
	};
	s->info.joined |= feed->joined;
	s->info.notify_records = MAX(s->info.notify_records, feed->notify_records);
}

static int open_feeds(struct gputap_streamer *s, const struct gputap_streamer_opts *opts)
{
	struct feed_request request = {
		.source = s->group->source,
		.oa = gputap_group_oa_info(s->group),
		.ring_bytes = opts->ring_bytes,
		.notify_records = MAX(opts->notify_records, 1),
		.history = opts->flags & GPUTAP_STREAMER_HISTORY,
		.only_join = opts->flags & GPUTAP_STREAMER_JOIN,
	};
	struct feed *feed;
	struct plan plan;
	int mode, err;
	uint32_t i;

	if (opts->flags & ~(GPUTAP_STREAMER_HISTORY | GPUTAP_STREAMER_JOIN))
		return gputap_fail(-EINVAL, "unknown streamer flags %#x", opts->flags);
	mode = plan_make(s->group, opts, &plan) ?: choose_mode(opts->mode, request.only_join);
	if (mode < 0)
		return mode;
	s->info.mode = mode;

	s->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (s->epoll_fd < 0)
		return gputap_fail(-errno, "cannot make an epoll fd: %s", strerror(errno));
	request.epoll_fd = s->epoll_fd;

	for (i = 0; i < plan.count; i++) {
		request.sampler = plan.samplers[i];
		/* If the first joined a stream, the other tiles' counts must be comparable with its. */
		if (i)
			request.sampler.period_cycles = plan_period(s->group->source,
								    s->streams[0]->period_cycles);

		err = mode == GPUTAP_MODE_RING ? ring_feed_open(&request, &feed) :
						 direct_feed_open(&request, &feed);
		if (err)
			return err;
		add_feed(s, feed, &request.sampler);
	}
	return 0;
}

/* Free everything, and return the first error with its message: @err if there is one already. */
static int streamer_free(struct gputap_streamer *s, int err)
{
	uint32_t i;

	if (err)
		snprintf(s->error_message, sizeof(s->error_message), "%s", gputap_last_error());

	relay_close(s->relay);
	for (i = 0; i < s->info.stream_count; i++) {
		int closed = s->feeds[i]->ops->close(s->feeds[i]);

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
	struct gputap_streamer_opts own;
	struct gputap_streamer *s;
	int err;

	if (!device || !group || !streamer)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_streamer_opts") ?:
		      group_claim(device, group);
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

	err = open_feeds(s, &own);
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
		if (s->feeds[i]->ops->refresh)
			s->feeds[i]->ops->refresh(s->feeds[i]);

	watch.fd = s->epoll_fd;
	ready = (int)TEMP_FAILURE_RETRY(poll(&watch, 1, 0));
	return ready < 0 ? gputap_fail(-errno, "cannot poll the stream: %s", strerror(errno)) :
			   ready;
}

int gputap_streamer_set_eventfd(struct gputap_streamer *s, int eventfd)
{
	struct relay *relay = NULL;
	int err = 0;
	uint32_t i;

	if (!s)
		return gputap_fail_null();

	if (s->feeds[0]->ops->set_eventfd) {
		for (i = 0; i < s->info.stream_count && !err; i++)
			err = s->feeds[i]->ops->set_eventfd(s->feeds[i], eventfd);
		return err;
	}

	if (eventfd != -1)
		err = relay_open(s->epoll_fd, eventfd, &relay);
	if (!err) {
		relay_close(s->relay);
		s->relay = relay;
	}
	return err;
}
