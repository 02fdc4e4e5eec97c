// SPDX-License-Identifier: MIT
/* What both kinds of feed have in common. */
#include <string.h>
#include <sys/epoll.h>

#include "base/util.h"
#include "stream/feed.h"

#define SILENT_PERIODS 4

void feed_init(struct feed *feed, const struct feed_ops *ops, const struct feed_request *request)
{
	const struct sampler *sampler = &request->sampler;

	feed->ops = ops;
	feed->gpu = &request->source->device->gpu;
	feed->info = (struct gputap_stream_info){
		.size = sizeof(feed->info),
		.device = feed->gpu->address,
		.pci_id = feed->gpu->pci_id,
		.tile = sampler->tile,
		.unit = sampler->unit,
		.layout = sampler->layout,
		.record_bytes = sampler->record_bytes,
		.period_cycles = sampler->period_cycles,
		.clock_hz = sampler->clock_hz,
	};
	if (request->oa)
		memcpy(feed->info.metric_set, request->oa->uuid, sizeof(feed->info.metric_set));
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
	if (err == -ENODEV && feed->info.unit == GPUTAP_UNIT_OA)
		return gputap_fail(
			err, "%s: the OA unit of tile %u fell silent, as after a reset of the GPU",
			feed->info.device.text, feed->info.tile);
	if (err == -ENODEV)
		return gputap_fail(err, "%s: a reset of the GPU ended the stream of tile %u",
				   feed->info.device.text, feed->info.tile);
	return gpu_fail_call(feed->gpu, err, "keep its stream running");
}

int feed_fail_unbound(const struct feed *feed)
{
	return gputap_fail(-ENODEV, "%s: the stream ended because the driver was unbound",
			   feed->info.device.text);
}

/* A reset stops the unit, and neither driver says so. Until then it reports even on an idle GPU. */
uint64_t feed_silence_ns(const struct sampler *sampler)
{
	if (sampler->unit != GPUTAP_UNIT_OA)
		return 0;
	return NSEC_PER_SEC +
	       SILENT_PERIODS * (sampler->period_cycles * NSEC_PER_SEC / sampler->clock_hz);
}
