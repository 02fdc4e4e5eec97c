// SPDX-License-Identifier: MIT
/* What the module can tell anyone: its limits, and the streams that it runs. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/util.h"
#include "stream/module.h"

#define DEVICE_PATH "/dev/gputap"

_Static_assert(GPUTAP_UNIT_STALL == GPUTAP_DESC_UNIT_STALL &&
		       GPUTAP_LAYOUT_PVC == GPUTAP_DESC_LAYOUT_PVC &&
		       GPUTAP_LAYOUT_XE2 == GPUTAP_DESC_LAYOUT_XE2 &&
		       GPUTAP_LAYOUT_XE3P == GPUTAP_DESC_LAYOUT_XE3P &&
		       sizeof(struct gputap_address) == GPUTAP_DEVICE_NAME_BYTES,
	       "the API and the uapi agree");

int module_open(void)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	/* The last two are a node with nothing behind it, as a container can have. */
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return gputap_fail(
			-ENOENT,
			"the gputap module is not loaded (there is no " DEVICE_PATH
			"); build it with 'make kmod' and load it with 'sudo insmod build/kmod/gputap.ko'");
	return gputap_fail(-errno,
			   "cannot open " DEVICE_PATH ": %s; check its mode, or use direct mode",
			   strerror(errno));
}

int gputap_module_query(struct gputap_module_info *info)
{
	struct gputap_module_info own;
	struct gputap_ioc_info limits;
	int fd, err;

	if (!info)
		return gputap_fail_null();
	err = gputap_copy_sized(&own, sizeof(own), info, "gputap_module_info");
	if (err)
		return err;

	fd = module_open();
	if (fd < 0)
		return fd;
	if (ioctl(fd, GPUTAP_IOC_INFO, &limits))
		err = gputap_fail(-errno, DEVICE_PATH " is not gputap's: %s", strerror(errno));
	close(fd);
	if (err)
		return err;

	own.max_ring_bytes = limits.max_ring_bytes;
	own.max_total_bytes = limits.max_total_bytes;
	own.total_bytes = limits.total_bytes;
	memcpy(info, &own, MIN(own.size, sizeof(own)));
	return 0;
}

int module_describe(const struct gputap_device *device, const struct gputap_ring_params *params,
		    struct gputap_stream_info *info)
{
	const struct gputap_source_info *source = &device->stall.source.info;
	const struct gputap_stream_desc *desc = &params->desc;

	/* A caller who cannot open the render node does not know the layout, and may still list. */
	if (desc->unit != GPUTAP_DESC_UNIT_STALL || !gputap_layout_name(desc->layout) ||
	    (!source->status && desc->layout != source->layout) || desc->tile != desc->instance ||
	    desc->tile >= GPUTAP_MAX_TILES || !desc->period)
		return gputap_fail(
			-EPROTO,
			"%s: the description of the running stream does not fit this GPU; end the program that published it",
			device->info.address.text);

	*info = (struct gputap_stream_info){
		.size = sizeof(*info),
		.device = device->info.address,
		.pci_id = device->info.pci_id,
		.tile = desc->tile,
		.unit = desc->unit,
		.layout = desc->layout,
		.record_bytes = desc->record_bytes,
		.mode = GPUTAP_MODE_RING,
		.period_cycles = desc->period,
		.clock_hz = desc->clock_hz,
		.ring_bytes = params->data_bytes,
		.capacity = (params->data_bytes - params->read_max) / desc->record_bytes,
	};
	memcpy(info->uuid, params->uuid, sizeof(info->uuid));
	return 0;
}

static int visit_streams(struct gputap_device *device, int fd, gputap_stream_fn fn, void *context)
{
	int32_t pids[GPUTAP_MAX_READERS];
	struct gputap_ioc_list list = { .pids = (uintptr_t)pids };
	struct gputap_stream_info info;
	struct gputap_running_stream running = {
		.size = sizeof(running),
		.stream = &info,
		.reader_pids = pids,
	};
	int result = 0;

	while (!result) {
		list.pid_count = ARRAY_SIZE(pids);
		if (ioctl(fd, GPUTAP_IOC_LIST, &list))
			return errno == ENOENT ? 0 :
						 gputap_fail(-errno, "cannot list the streams: %s",
							     strerror(errno));
		if (strcmp(list.params.device, device->info.address.text) != 0 ||
		    module_describe(device, &list.params, &info))
			continue;

		running.records = list.head.record;
		running.overflows = list.head.hw_events;
		running.reader_count = MIN(list.pid_count, ARRAY_SIZE(pids));
		result = fn(&running, context);
	}
	return result;
}

int gputap_device_for_each_stream(struct gputap_device *device, gputap_stream_fn fn, void *context)
{
	int fd, result;

	if (!device || !fn)
		return gputap_fail_null();

	fd = module_open();
	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	result = visit_streams(device, fd, fn, context);
	close(fd);
	return result;
}

static int is_on_tile(const struct gputap_running_stream *running, void *tile)
{
	return running->stream->tile == *(uint32_t *)tile;
}

int module_fail_busy(struct gputap_device *device, uint32_t tile)
{
	if (gputap_device_for_each_stream(device, is_on_tile, &tile) > 0)
		return gputap_fail(
			-EBUSY,
			"%s: the module runs a shared stream on this stall sampler, so direct mode cannot have it; leave direct mode off to join that stream",
			device->info.address.text);
	return gpu_fail_held(&device->gpu);
}
