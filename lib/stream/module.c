// SPDX-License-Identifier: MIT
/* Opens /dev/gputap, and asks it what needs no privilege: its limits and its running streams. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/module.h"

#define DEVICE_PATH "/dev/gputap"

/* The library passes these constants to the module unconverted. */
#define SAME(name) _Static_assert(GPUTAP_##name == GPUTAP_DESC_##name, #name " is as in the uapi")

SAME(UNIT_STALL);
SAME(UNIT_OA);
SAME(LAYOUT_PVC);
SAME(LAYOUT_XE2);
SAME(LAYOUT_XE3P);
SAME(OA_A45_B8_C8);
SAME(OA_A32U40_A4U32_B8_C8);
SAME(OA_A24U40_A14U32_B8_C8);
SAME(OA_MPEC8U32_B8_C8);
SAME(OA_PEC64U64);
_Static_assert(sizeof(struct gputap_address) == GPUTAP_DEVICE_NAME_BYTES, "addresses fit the uapi");

int module_open(void)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	/* ENODEV and ENXIO mean a device node with no module behind it, as in a container. */
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return gputap_fail(
			-ENOENT,
			"the gputap module is not loaded (there is no " DEVICE_PATH
			"); run 'sudo modprobe gputap', or in the source 'make kmod' and 'sudo insmod build/kmod/gputap.ko'");
	return gputap_fail(-errno,
			   "cannot open " DEVICE_PATH ": %s; check its mode, or use direct mode",
			   strerror(errno));
}

int gputap_module_query(struct gputap_module_info *info)
{
	struct gputap_module_info copy;
	struct gputap_ioc_info limits;
	int fd, err;

	if (!info)
		return gputap_fail_null();
	err = gputap_copy_sized(&copy, sizeof(copy), info, "gputap_module_info");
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

	copy.max_ring_bytes = limits.max_ring_bytes;
	copy.max_total_bytes = limits.max_total_bytes;
	copy.total_bytes = limits.total_bytes;
	memcpy(info, &copy, MIN(copy.size, sizeof(copy)));
	return 0;
}

/* A tile has one stall sampler, but can have an OA unit for media beside its main one. */
static uint32_t instance_of(uint32_t unit, uint32_t tile, uint32_t layout)
{
	return unit == GPUTAP_UNIT_OA ? 2 * tile + (layout == GPUTAP_OA_MPEC8U32_B8_C8) : tile;
}

uint32_t module_instance(const struct sampler *sampler)
{
	return instance_of(sampler->unit, sampler->tile, sampler->layout);
}

/* The module passes on the publisher's description unchecked, so it cannot be trusted. */
static bool desc_is_valid(const struct gputap_stream_desc *desc)
{
	if (desc->tile >= GPUTAP_MAX_TILES || !desc->period ||
	    desc->instance != instance_of(desc->unit, desc->tile, desc->layout))
		return false;
	if (desc->unit == GPUTAP_DESC_UNIT_OA)
		return desc->clock_hz && desc->record_bytes == gputap_oa_report_bytes(desc->layout);
	return desc->unit == GPUTAP_DESC_UNIT_STALL && gputap_layout_name(desc->layout);
}

static void fill_stream_info(const struct gputap_device *device,
			     const struct gputap_ring_params *params,
			     struct gputap_stream_info *info)
{
	const struct gputap_stream_desc *desc = &params->desc;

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
		.start_ns = params->start_ns,
		.capacity = (params->data_bytes - params->read_max) / desc->record_bytes,
	};
	memcpy(info->uuid, params->uuid, sizeof(info->uuid));
	memcpy(info->metric_set, desc->metric_set, sizeof(info->metric_set));
}

/* The name of a stream's metric set, or else its UUID, which is written to @text. */
static const char *metric_set_name(struct gputap_device *device,
				   const struct gputap_stream_info *info,
				   char text[OA_UUID_TEXT_BYTES])
{
	const char *name;

	if (info->unit != GPUTAP_UNIT_OA)
		return "";
	name = oa_set_name(device, info->metric_set);
	return name ? name : format_uuid(info->metric_set, text);
}

int module_check_stream(const struct backend_request *request,
			const struct gputap_ring_params *params, struct gputap_stream_info *info)
{
	const struct gputap_stream_desc *desc = &params->desc;
	struct gputap_device *device = request->source->device;
	const struct sampler *sampler = &request->sampler;
	char text[OA_UUID_TEXT_BYTES];

	if (!desc_is_valid(desc) || desc->layout != sampler->layout ||
	    (request->oa && desc->clock_hz != sampler->clock_hz))
		return gputap_fail(
			-EPROTO,
			"%s: the description of the running stream does not fit this GPU; end the program that published it",
			device->info.address.text);

	fill_stream_info(device, params, info);
	if (request->oa && memcmp(info->metric_set, request->oa->uuid, sizeof(info->metric_set)))
		return gputap_fail(
			-EBUSY,
			"%s: the OA unit runs the metric set %s, and can run only one; sample that, or end the readers that 'gputap list' shows",
			device->info.address.text, metric_set_name(device, info, text));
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
	char text[OA_UUID_TEXT_BYTES];
	int result = 0;

	while (!result) {
		list.pid_count = ARRAY_SIZE(pids);
		if (ioctl(fd, GPUTAP_IOC_LIST, &list))
			return errno == ENOENT ? 0 :
						 gputap_fail(-errno, "cannot list the streams: %s",
							     strerror(errno));
		if (strcmp(list.params.device, device->info.address.text) != 0 ||
		    !desc_is_valid(&list.params.desc))
			continue;

		fill_stream_info(device, &list.params, &info);
		running.set = metric_set_name(device, &info, text);
		running.records = list.head.record;
		running.overflows = list.head.hw_events;
		running.reader_count = MIN(list.pid_count, ARRAY_SIZE(pids));
		result = fn(&running, context);
	}
	return result;
}

int gputap_device_walk_streams(struct gputap_device *device, gputap_stream_fn fn, void *context)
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

static int is_on_unit(const struct gputap_running_stream *running, void *context)
{
	const struct gputap_stream_info *info = running->stream;
	const struct sampler *sampler = context;

	return info->unit == sampler->unit &&
	       instance_of(info->unit, info->tile, info->layout) == module_instance(sampler);
}

int module_fail_busy(const struct backend_request *request)
{
	struct gputap_device *device = request->source->device;
	struct sampler sampler = request->sampler;

	if (gputap_device_walk_streams(device, is_on_unit, &sampler) > 0)
		return gputap_fail(
			-EBUSY,
			"%s: the module runs a shared stream on this %s, so direct mode cannot have it; leave direct mode off to join that stream",
			device->info.address.text, unit_name(sampler.unit));
	return gpu_fail_held(&device->gpu, sampler.unit);
}
