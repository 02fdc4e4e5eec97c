// SPDX-License-Identifier: MIT
/* The OA units of the xe driver. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/util.h"
#include "driver/xe.h"

/*
 * xe's codes for report formats: bytes of type, counter select and counter size. The GPU decides
 * which of two formats 0x500 means.
 */
static const uint64_t formats[] = {
	[GPUTAP_OA_A32U40_A4U32_B8_C8] = 0x500,
	[GPUTAP_OA_A24U40_A14U32_B8_C8] = 0x500,
	[GPUTAP_OA_MPEC8U32_B8_C8] = 0x204,
	[GPUTAP_OA_PEC64U64] = 0x10105,
};

/* From this graphics version on, 0x500 means the second of its two formats. */
#define FIRST_A24U40_VERSION 1255

enum gputap_oa_format xe_oa_format(const struct gpu *gpu, uint64_t code)
{
	enum gputap_oa_format format;

	if (code == formats[GPUTAP_OA_A32U40_A4U32_B8_C8]) {
		if (!gpu->family->metric_file)
			return 0;
		return gpu->family->graphics_version < FIRST_A24U40_VERSION ?
			       GPUTAP_OA_A32U40_A4U32_B8_C8 :
			       GPUTAP_OA_A24U40_A14U32_B8_C8;
	}
	for (format = 0; format < ARRAY_SIZE(formats); format++)
		if (formats[format] == code)
			return format;
	return 0;
}

static const struct xe_gt *find_gt(const struct xe_gt_list *list, uint16_t gt_id)
{
	uint32_t i;

	for (i = 0; i < list->num_gt; i++)
		if (list->gt_list[i].gt_id == gt_id)
			return &list->gt_list[i];
	return NULL;
}

/* Keep a tile's main (OAG) unit and its first media (OAM) unit. Other types have no metric sets. */
static void add_unit(const struct xe_oa_unit *unit, const struct xe_gt_list *gts,
		     struct oa_caps *caps)
{
	const struct xe_gt *gt = unit->num_engines ? find_gt(gts, unit->eci[0].gt_id) : NULL;
	const bool media = unit->oa_unit_type == XE_OA_UNIT_OAM;
	uint32_t i;

	if (!gt || gt->tile_id >= GPUTAP_MAX_TILES || !gt->reference_clock ||
	    !unit->oa_timestamp_freq || (!media && unit->oa_unit_type != XE_OA_UNIT_OAG))
		return;
	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].tile == gt->tile_id && caps->units[i].media == media)
			return;

	caps->units[caps->unit_count++] = (struct oa_unit){
		.tile = gt->tile_id,
		.handle = unit->oa_unit_id,
		.media = media,
		.takes_wait_count = unit->capabilities & XE_OA_CAN_WAIT_REPORTS,
		.engine_class = unit->eci[0].engine_class,
		.engine_instance = unit->eci[0].engine_instance,
		.engine_gt = gt->gt_id,
		.engine_hz = gt->reference_clock,
	};
	if (media)
		caps->device.media_timestamp_hz = unit->oa_timestamp_freq;
	else
		caps->device.timestamp_hz = unit->oa_timestamp_freq;
}

static int parse_units(const struct xe_answer *answer, const struct xe_gt_list *gts,
		       struct oa_caps *caps)
{
	const struct xe_oa_unit_list *list = answer->data;
	size_t at = sizeof(*list);
	uint32_t i;

	for (i = 0; i < list->num_oa_units; i++) {
		const struct xe_oa_unit *unit = (const void *)((const char *)list + at);

		at += sizeof(*unit);
		if (at > answer->bytes ||
		    unit->num_engines > (answer->bytes - at) / sizeof(unit->eci[0]))
			return -EPROTO;
		at += unit->num_engines * sizeof(unit->eci[0]);
		add_unit(unit, gts, caps);
	}
	return 0;
}

static int find_units(const struct gpu *gpu, struct oa_caps *caps)
{
	struct xe_answer units = {}, gts = {};
	int err;

	err = xe_query(gpu, XE_QUERY_OA_UNITS, sizeof(struct xe_oa_unit_list), &units);
	if (!err)
		err = xe_query_gts(gpu, &gts);
	if (!err)
		err = parse_units(&units, gts.data, caps);
	free(units.data);
	free(gts.data);
	return err;
}

static int count_engines(const struct gpu *gpu, uint16_t gt_id, struct gputap_oa_device *device)
{
	const struct xe_engine_list *list;
	struct xe_answer answer = {};
	uint32_t i;
	int err;

	err = xe_query_engines(gpu, &answer);
	list = answer.data;
	for (i = 0; !err && i < list->num_engines; i++) {
		const struct xe_engine_id *engine = &list->engines[i].instance;

		if (engine->gt_id != gt_id)
			continue;
		device->compute_engines += engine->engine_class == XE_ENGINE_COMPUTE;
		device->copy_engines += engine->engine_class == XE_ENGINE_COPY;
	}
	free(answer.data);
	return err;
}

/* xe reports one EU mask for all cores, and does not group the cores into slices. */
static int find_cores(const struct gpu *gpu, uint16_t gt_id, struct gputap_oa_device *device)
{
	struct xe_mask cores, eus, banks;
	struct xe_answer topology = {};
	unsigned int i;
	int err;

	err = xe_query(gpu, XE_QUERY_TOPOLOGY, sizeof(struct xe_topology), &topology);
	if (!err) {
		cores = xe_topology_mask(&topology, gt_id, XE_ALL_CORES);
		banks = xe_topology_mask(&topology, gt_id, 1u << XE_TOPOLOGY_L3_BANKS);
		eus = xe_topology_mask(&topology, gt_id,
				       1u << XE_TOPOLOGY_EUS | 1u << XE_TOPOLOGY_SIMD16_EUS);

		device->l3_banks = count_bits(banks.bytes, sizeof(banks.bytes));
		for (i = 0; i < GPUTAP_MAX_CORES; i++)
			if (has_bit(cores.bytes, i))
				device->core_eus[i] = eus.bytes[0] | eus.bytes[1] << 8;
	}
	free(topology.data);
	return err;
}

int xe_probe_oa(const struct gpu *gpu, struct oa_caps *caps)
{
	struct gputap_oa_device *device = &caps->device;
	int err = find_units(gpu, caps);

	if (err == -EINVAL)
		return gpu_fail_old_kernel(gpu, GPUTAP_UNIT_OA);
	if (!err && !device->timestamp_hz)
		return gpu_fail_no_oa(gpu);

	/* The driver lists the main GT of the first tile first. */
	if (!err)
		err = count_engines(gpu, caps->units[0].engine_gt, device);
	if (!err)
		err = find_cores(gpu, caps->units[0].engine_gt, device);
	if (err)
		return gpu_fail_call(gpu, err, "describe its OA units");

	device->driver = GPUTAP_OA_DRIVER_XE;
	device->min_hz = gpu_sysfs_number(gpu, "tile0/gt0/freq0/min_freq") * HZ_PER_MHZ;
	device->max_hz = gpu_sysfs_number(gpu, "tile0/gt0/freq0/max_freq") * HZ_PER_MHZ;
	return 0;
}

int xe_add_config(const struct gpu *gpu, const struct oa_config *config)
{
	struct xe_oa_config request = { .regs_ptr = (uintptr_t)config->registers };
	size_t kind;

	memcpy(request.uuid, config->uuid, sizeof(request.uuid));
	for (kind = 0; kind < OA_REGISTER_KINDS; kind++)
		request.n_regs += config->counts[kind];
	return xe_observe(gpu, XE_OBSERVE_OA, XE_OBSERVE_ADD_CONFIG, &request);
}

int xe_remove_config(const struct gpu *gpu, uint64_t id)
{
	return xe_observe(gpu, XE_OBSERVE_OA, XE_OBSERVE_REMOVE_CONFIG, &id);
}

int xe_switch_config(int stream, uint64_t id)
{
	struct xe_property property = { .property = XE_OA_METRIC_SET, .value = id };

	return gpu_ioctl(stream, XE_IOCTL_STREAM_CONFIG, &property) < 0 ? -errno : 0;
}

int xe_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
		      struct clock_sample *sample)
{
	struct xe_engine_cycles cycles = {
		.eci = { unit->engine_class, unit->engine_instance, unit->engine_gt, 0 },
		.clockid = CLOCK_MONOTONIC,
	};
	struct xe_query query = {
		.query = XE_QUERY_ENGINE_CYCLES,
		.size = sizeof(cycles),
		.data = (uintptr_t)&cycles,
	};

	if (gpu_ioctl(gpu->fd, XE_IOCTL_QUERY, &query))
		return -errno;
	*sample = (struct clock_sample){ cycles.engine_cycles, cycles.cpu_timestamp,
					 cycles.cpu_delta };
	return 0;
}

static int open_for_queries(const struct gpu *gpu, const struct sampler *sampler, uint64_t config)
{
	const struct oa_query *query = sampler->query;
	struct xe_property properties[] = {
		{ .property = XE_OA_UNIT_ID, .value = sampler->handle },
		{ .property = XE_OA_SAMPLE, .value = query->fills_buffer },
		{ .property = XE_OA_METRIC_SET, .value = config },
		{ .property = XE_OA_FORMAT, .value = formats[sampler->layout] },
		{ .property = XE_OA_DISABLED, .value = 1 },
		{ .property = XE_OA_EXEC_QUEUE, .value = query->queue },
		{ .property = XE_OA_ENGINE_INSTANCE, .value = query->engine_instance },
	};

	return xe_open_stream(gpu, sampler, properties,
			      ARRAY_SIZE(properties) - (query->trigger ? 2 : 0));
}

static int open_periodic(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
			 uint32_t wait_records)
{
	struct xe_property properties[] = {
		{ .property = XE_OA_UNIT_ID, .value = sampler->handle },
		{ .property = XE_OA_SAMPLE, .value = 1 },
		{ .property = XE_OA_METRIC_SET, .value = config },
		{ .property = XE_OA_FORMAT, .value = formats[sampler->layout] },
		{ .property = XE_OA_EXPONENT, .value = oa_exponent(sampler) },
		{ .property = XE_OA_DISABLED, .value = 1 },
		/*
		 * This property comes last, so that it can be left out for older kernels. Ask for
		 * at most half of the buffer, since a full one has already overflowed.
		 */
		{ .property = XE_OA_WAIT_REPORTS,
		  .value = MIN(wait_records, sampler->buffer_bytes / sampler->record_bytes / 2) },
	};

	return xe_open_stream(gpu, sampler, properties,
			      ARRAY_SIZE(properties) - !sampler->oa->takes_wait_count);
}

static int open_stream(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
		       uint32_t wait_records)
{
	return sampler->query ? open_for_queries(gpu, sampler, config) :
				open_periodic(gpu, sampler, config, wait_records);
}

/* After an overflow the buffer mixes old and new reports, and only a restart clears it. */
static int handle_eio(int stream, struct sampler_loss *loss)
{
	struct xe_oa_status status = {};
	int err;

	if (ioctl(stream, XE_IOCTL_STREAM_STATUS, &status))
		return -errno;
	if (status.oa_status & XE_OA_REPORT_LOST)
		loss->overflows++;
	if (!(status.oa_status & XE_OA_BUFFER_OVERFLOW))
		return 0;

	loss->overflows++;
	loss->lost_buffers++;
	err = stream_enable(stream, false);
	if (err)
		return err;
	return stream_enable(stream, true);
}

const struct stream_ops xe_oa_stream = {
	.file = "anon_inode:[xe_oa]",
	.open = open_stream,
	.handle_eio = handle_eio,
};
