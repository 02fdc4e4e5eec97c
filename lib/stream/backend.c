// SPDX-License-Identifier: MIT
/* What the ring backend and the direct backend have in common. */
#include <string.h>
#include <sys/epoll.h>

#include "base/util.h"
#include "stream/backend.h"

void backend_init(struct stream_backend *backend, const struct backend_ops *ops,
		  const struct backend_request *request)
{
	const struct sampler *sampler = &request->sampler;

	backend->ops = ops;
	backend->gpu = &request->source->device->gpu;
	backend->info = (struct gputap_stream_info){
		.size = sizeof(backend->info),
		.device = backend->gpu->address,
		.pci_id = backend->gpu->pci_id,
		.tile = sampler->tile,
		.unit = sampler->unit,
		.layout = sampler->layout,
		.record_bytes = sampler->record_bytes,
		.period_cycles = sampler->period_cycles,
		.clock_hz = sampler->clock_hz,
	};
	if (request->oa)
		memcpy(backend->info.metric_set, request->oa->uuid,
		       sizeof(backend->info.metric_set));
}

void backend_set_capacity(struct stream_backend *backend, const struct backend_request *request,
			  uint64_t bytes)
{
	backend->info.capacity = bytes / backend->info.record_bytes;
	backend->notify_records = MIN(request->notify_records, backend->info.capacity);
}

int backend_watch(const struct backend_request *request, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(request->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return gputap_fail(-errno, "cannot watch the stream: %s", strerror(errno));
	return 0;
}

int backend_fail_read(const struct stream_backend *backend, int err)
{
	if (err == -ENODEV && backend->info.unit == GPUTAP_UNIT_OA)
		return gputap_fail(
			err, "%s: the OA unit of tile %u fell silent, as after a reset of the GPU",
			backend->info.device.text, backend->info.tile);
	if (err == -ENODEV)
		return gputap_fail(err, "%s: a reset of the GPU ended the stream of tile %u",
				   backend->info.device.text, backend->info.tile);
	return gpu_fail_call(backend->gpu, err, "keep its stream running");
}

int backend_fail_unbound(const struct stream_backend *backend)
{
	return gputap_fail(-ENODEV, "%s: the stream ended because the driver was unbound",
			   backend->info.device.text);
}
