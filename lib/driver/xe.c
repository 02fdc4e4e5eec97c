// SPDX-License-Identifier: MIT
/* The xe driver. */
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

#include "core/error.h"
#include "core/util.h"
#include "driver/driver.h"
#include "driver/xe_abi.h"

#define FIRST_XE2_VERSION 20
#define FIRST_XE3P_VERSION 35
#define MAX_MASK_BYTES 64

struct answer {
	void *data;
	size_t bytes;
};

/* The caller frees answer->data, also after a failure. */
static int xe_query(const struct gpu *gpu, uint32_t id, size_t min_bytes, struct answer *answer)
{
	struct xe_query query = { .query = id };

	if (drmIoctl(gpu->fd, XE_IOCTL_QUERY, &query))
		return -errno;
	if (query.size < min_bytes)
		return -EPROTO;

	answer->bytes = query.size;
	answer->data = calloc(1, answer->bytes);
	if (!answer->data)
		return -ENOMEM;
	query.data = (uintptr_t)answer->data;
	return drmIoctl(gpu->fd, XE_IOCTL_QUERY, &query) ? -errno : 0;
}

/* The driver samples every core that can do geometry or compute. */
static unsigned int count_cores(const struct answer *topology, uint16_t gt_id)
{
	const unsigned char *at = topology->data, *end = at + topology->bytes;
	unsigned char cores[MAX_MASK_BYTES] = {};
	struct xe_topology entry;
	size_t i;

	for (; (size_t)(end - at) >= sizeof(entry); at += entry.num_bytes) {
		memcpy(&entry, at, sizeof(entry));
		at += sizeof(entry);
		if (entry.num_bytes > (size_t)(end - at))
			break;
		if (entry.gt_id != gt_id || (entry.type != XE_TOPOLOGY_GEOMETRY_CORES &&
					     entry.type != XE_TOPOLOGY_COMPUTE_CORES))
			continue;
		for (i = 0; i < MIN(entry.num_bytes, sizeof(cores)); i++)
			cores[i] |= at[i];
	}
	return count_bits(cores, sizeof(cores));
}

/* A main GT on each tile; media GTs have no cores. Returns the graphics version. */
static int find_tiles(const struct answer *answer, struct stall_caps *caps)
{
	const struct xe_gt_list *list = answer->data;
	int version = -EPROTO;
	uint32_t i;

	if (list->num_gt > (answer->bytes - sizeof(*list)) / sizeof(list->gt_list[0]))
		return -EPROTO;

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

static int take_unit(const struct answer *answer, const struct answer *topology,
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

		tile->buffer_bytes = unit->per_xecore_buf_size *
				     count_cores(topology, tile->handle);
		if (!tile->buffer_bytes)
			return -EPROTO;
	}
	return 0;
}

/* A guest cannot see that its GPU is a virtual function, but only that lacks an Xe2's unit. */
static int explain_no_unit(const struct gpu *gpu, int err, int version)
{
	if (version < FIRST_XE2_VERSION)
		return gpu->family->stall == STALL_I915_PRELIM ? gpu_fail_other_driver(gpu) :
								 gpu_fail_no_unit(gpu);
	return err == -EINVAL ? gpu_fail_old_kernel(gpu) : gpu_fail_virtual_function(gpu);
}

static int probe_unit(const struct gpu *gpu, int version, struct stall_caps *caps)
{
	struct answer unit = {}, topology = {};
	int err;

	err = xe_query(gpu, XE_QUERY_EU_STALL, sizeof(struct xe_eu_stall), &unit);
	if (err == -EINVAL || err == -ENODEV) {
		free(unit.data);
		return explain_no_unit(gpu, err, version);
	}

	if (!err)
		err = xe_query(gpu, XE_QUERY_TOPOLOGY, sizeof(struct xe_topology), &topology);
	if (!err)
		err = take_unit(&unit, &topology, caps);
	free(unit.data);
	free(topology.data);
	return err ? gpu_fail_call(gpu, err, "describe its stall unit") : 0;
}

static int xe_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	struct answer gts = {};
	int version;

	version = xe_query(gpu, XE_QUERY_GT_LIST, sizeof(struct xe_gt_list), &gts);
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

static int xe_open_stall(const struct gpu *gpu, const struct stall_tile *tile, uint64_t period,
			 uint32_t wait_records)
{
	struct xe_property properties[] = {
		{ .property = XE_STALL_GT_ID, .value = tile->handle },
		{ .property = XE_STALL_SAMPLE_RATE, .value = period },
		{ .property = XE_STALL_WAIT_REPORTS, .value = wait_records },
	};
	struct xe_observation request = {
		.observation_type = XE_OBSERVE_EU_STALL,
		.observation_op = XE_OBSERVE_OPEN,
		.param = (uintptr_t)properties,
	};
	size_t i;
	int stream;

	for (i = 1; i < ARRAY_SIZE(properties); i++)
		properties[i - 1].next_extension = (uintptr_t)&properties[i];

	stream = drmIoctl(gpu->fd, XE_IOCTL_OBSERVATION, &request);
	return stream < 0 ? -errno : stream;
}

const struct driver_ops xe_ops = {
	.name = "xe",
	.paranoid = "dev.xe.observation_paranoid",
	.stall_file = "anon_inode:[xe_eu_stall]",
	.eio_is_overflow = true,
	.probe_stall = xe_probe_stall,
	.open_stall = xe_open_stall,
};
