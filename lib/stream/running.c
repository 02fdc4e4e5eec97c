// SPDX-License-Identifier: MIT
/* The streams that the module runs, as the library's callers see them. */
#include <string.h>

#include "base/util.h"
#include "stream/running.h"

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
	};
	if (desc->record_bytes)
		info->capacity = (params->data_bytes - params->read_max) / desc->record_bytes;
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

int running_check_stream(const struct backend_request *request,
			 const struct gputap_ring_params *params, struct gputap_stream_info *info)
{
	const struct gputap_stream_desc *desc = &params->desc;
	struct gputap_device *device = request->source->device;
	const struct sampler *sampler = &request->sampler;
	char text[OA_UUID_TEXT_BYTES];

	if (!module_desc_is_valid(desc) || desc->layout != sampler->layout ||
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

struct walk {
	struct gputap_device *device;
	gputap_stream_fn fn;
	void *context;
};

static int visit_stream(const struct gputap_ioc_list *list, const int32_t *pids, void *context)
{
	const struct walk *walk = context;
	struct gputap_stream_info info;
	struct gputap_running_stream running = {
		.size = sizeof(running),
		.stream = &info,
		.records = list->head.record,
		.overflows = list->head.hw_events,
		.reader_count = MIN(list->pid_count, GPUTAP_MAX_READERS),
		.reader_pids = pids,
		.set = "",
	};
	char text[OA_UUID_TEXT_BYTES];

	fill_stream_info(walk->device, &list->params, &info);
	if (running.reader_count)
		running.set = metric_set_name(walk->device, &info, text);
	return walk->fn(&running, walk->context);
}

int gputap_device_walk_streams(struct gputap_device *device, gputap_stream_fn fn, void *context)
{
	struct walk walk = { device, fn, context };

	if (!device || !fn)
		return gputap_fail_null();
	return module_for_each_stream(&device->gpu, visit_stream, &walk);
}

int running_fail_busy(const struct backend_request *request)
{
	struct gputap_device *device = request->source->device;
	const struct sampler *sampler = &request->sampler;

	if (module_holds_unit(&device->gpu, sampler))
		return gputap_fail(
			-EBUSY,
			"%s: the module runs a shared stream on this %s, so direct mode cannot have it; leave direct mode off to join that stream",
			device->info.address.text, unit_name(sampler->unit));
	return gpu_fail_held(&device->gpu, sampler->unit);
}
