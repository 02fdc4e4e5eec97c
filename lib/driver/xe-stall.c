// SPDX-License-Identifier: MIT
/* The stall stream of the xe driver. */
#include <stdlib.h>

#include "base/util.h"
#include "driver/xe.h"

#define FIRST_XE2_VERSION 20
#define FIRST_XE3P_VERSION 35

/* List the main GT of each tile; media GTs have no EUs. Returns the major graphics version. */
static int find_tiles(const struct xe_answer *answer, struct stall_caps *caps)
{
	const struct xe_gt_list *list = answer->data;
	int version = -EPROTO;
	uint32_t i;

	for (i = 0; i < list->num_gt && caps->tile_count < GPUTAP_MAX_TILES; i++) {
		const struct xe_gt *gt = &list->gt_list[i];

		if (gt->type != XE_GT_MAIN || gt->tile_id >= GPUTAP_MAX_TILES)
			continue;
		caps->tiles[caps->tile_count++] = (struct stall_tile){ .tile = gt->tile_id,
								       .handle = gt->gt_id };
		version = gt->ip_ver_major;
	}
	return version;
}

static int parse_stall_caps(const struct xe_answer *answer, const struct xe_answer *topology,
			    struct stall_caps *caps)
{
	const struct xe_eu_stall *unit = answer->data;
	uint32_t i;

	if (unit->record_size != GPUTAP_STALL_RECORD_BYTES || !unit->num_sampling_rates ||
	    unit->num_sampling_rates > STALL_MAX_PERIODS ||
	    unit->num_sampling_rates > (answer->bytes - sizeof(*unit)) / sizeof(__u64))
		return -EPROTO;

	caps->period_count = unit->num_sampling_rates;
	for (i = 0; i < caps->period_count; i++)
		caps->periods[i] = unit->sampling_rates[i];

	for (i = 0; i < caps->tile_count; i++) {
		struct stall_tile *tile = &caps->tiles[i];
		struct xe_mask cores = xe_topology_mask(topology, tile->handle, XE_ALL_CORES);

		tile->buffer_bytes = unit->per_xecore_buf_size *
				     count_bits(cores.bytes, sizeof(cores.bytes));
		if (!tile->buffer_bytes)
			return -EPROTO;
	}
	return 0;
}

/*
 * Explain why the stall query failed. An old kernel does not know the query, and a still older one
 * gives 0 as the graphics version. From Xe2 on, only a virtual function is refused the sampler.
 */
static int explain_no_stall(const struct gpu *gpu, int err, int version)
{
	if (gpu->family->stall == STALL_I915_PRELIM)
		return gpu_fail_other_driver(gpu, GPUTAP_UNIT_STALL);
	if (version < FIRST_XE2_VERSION && gpu->family->stall != STALL_XE)
		return gpu_fail_no_stall(gpu);
	return err == -EINVAL ? gpu_fail_old_kernel(gpu, "stall stream", "6.15") :
				gpu_fail_virtual_function(gpu);
}

static int probe_unit(const struct gpu *gpu, int version, struct stall_caps *caps)
{
	struct xe_answer unit = {}, topology = {};
	int err;

	err = xe_query(gpu, XE_QUERY_EU_STALL, sizeof(struct xe_eu_stall), &unit);
	if (err == -EINVAL || err == -ENODEV) {
		free(unit.data);
		return explain_no_stall(gpu, err, version);
	}

	if (!err)
		err = xe_query(gpu, XE_QUERY_TOPOLOGY, sizeof(struct xe_topology), &topology);
	if (!err)
		err = parse_stall_caps(&unit, &topology, caps);
	free(unit.data);
	free(topology.data);
	return err ? gpu_fail_call(gpu, err, "describe its stall unit") : 0;
}

int xe_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	struct xe_answer gts = {};
	int version;

	version = xe_query_gts(gpu, &gts);
	if (!version)
		version = find_tiles(&gts, caps);
	free(gts.data);
	if (version < 0)
		return gpu_fail_call(gpu, version, "list its tiles");

	if (version >= FIRST_XE3P_VERSION)
		caps->layout = GPUTAP_LAYOUT_XE3P;
	else
		caps->layout = version >= FIRST_XE2_VERSION ? GPUTAP_LAYOUT_XE2 : GPUTAP_LAYOUT_PVC;
	caps->clock_hz = gpu_sysfs_number(gpu, "tile0/gt0/freq0/rp0_freq") * HZ_PER_MHZ;
	return probe_unit(gpu, version, caps);
}

static int open_stream(const struct gpu *gpu, const struct sampler *sampler,
		       uint64_t config __attribute__((unused)), uint32_t wait_records)
{
	struct xe_property properties[] = {
		{ .property = XE_STALL_GT_ID, .value = sampler->handle },
		{ .property = XE_STALL_SAMPLE_RATE, .value = sampler->period_cycles },
		{ .property = XE_STALL_WAIT_REPORTS, .value = wait_records },
	};

	return xe_open_stream(gpu, sampler, properties, ARRAY_SIZE(properties));
}

static int handle_eio(int stream __attribute__((unused)), struct sampler_loss *loss)
{
	loss->overflows++;
	return 0;
}

const struct stream_ops xe_stall_stream = {
	.file = "anon_inode:[xe_eu_stall]",
	.open = open_stream,
	.replays_twice = true,
	.handle_eio = handle_eio,
};
