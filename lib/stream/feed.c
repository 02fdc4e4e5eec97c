// SPDX-License-Identifier: MIT
/* What both kinds of feed have in common. */
#include <string.h>
#include <sys/epoll.h>

#include "core/util.h"
#include "stream/feed.h"

void feed_init(struct feed *feed, const struct feed_ops *ops, const struct feed_request *request)
{
	const struct gputap_source *source = request->source;

	feed->ops = ops;
	feed->gpu = &source->device->gpu;
	feed->info = (struct gputap_stream_info){
		.size = sizeof(feed->info),
		.device = feed->gpu->address,
		.pci_id = feed->gpu->pci_id,
		.tile = request->tile->tile,
		.unit = source->info.unit,
		.layout = source->info.layout,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
		.period_cycles = request->period_cycles,
		.clock_hz = source->info.clock_hz,
	};
}

void feed_set_capacity(struct feed *feed, const struct feed_request *request, uint64_t bytes)
{
	feed->info.capacity = bytes / feed->info.record_bytes;
	feed->notify_records = MIN(request->notify_records, feed->info.capacity);
}

int feed_watch(const struct feed_request *request, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(request->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return gputap_fail(-errno, "cannot watch the stream: %s", strerror(errno));
	return 0;
}

int feed_fail_read(const struct feed *feed, int err)
{
	if (err == -ENODEV)
		return gputap_fail(err, "%s: a reset of the GPU ended the stream of tile %u",
				   feed->info.device.text, feed->info.tile);
	return gpu_fail_call(feed->gpu, err, "keep its stream running");
}
