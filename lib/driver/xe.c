// SPDX-License-Identifier: MIT
/* The xe driver: its queries, and the ioctl that opens its streams. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "driver/xe.h"

int xe_query(const struct gpu *gpu, uint32_t id, size_t min_bytes, struct xe_answer *answer)
{
	struct xe_query query = { .query = id };

	if (gpu_ioctl(gpu->fd, XE_IOCTL_QUERY, &query))
		return -errno;
	if (query.size < min_bytes)
		return -EPROTO;
	if (!query.size)
		return 0;

	answer->bytes = query.size;
	answer->data = calloc(1, answer->bytes);
	if (!answer->data)
		return -ENOMEM;
	query.data = (uintptr_t)answer->data;
	return gpu_ioctl(gpu->fd, XE_IOCTL_QUERY, &query) ? -errno : 0;
}

int xe_query_gts(const struct gpu *gpu, struct xe_answer *answer)
{
	const struct xe_gt_list *list;
	int err;

	err = xe_query(gpu, XE_QUERY_GT_LIST, sizeof(*list), answer);
	list = answer->data;
	if (!err && list->num_gt > (answer->bytes - sizeof(*list)) / sizeof(list->gt_list[0]))
		err = -EPROTO;
	return err;
}

int xe_query_engines(const struct gpu *gpu, struct xe_answer *answer)
{
	int err = xe_query(gpu, XE_QUERY_ENGINES, sizeof(struct xe_engine_list), answer);
	const struct xe_engine_list *list = answer->data;

	if (!err && list->num_engines > (answer->bytes - sizeof(*list)) / sizeof(list->engines[0]))
		return -EPROTO;
	return err;
}

struct xe_mask xe_topology_mask(const struct xe_answer *topology, uint16_t gt_id, uint32_t types)
{
	const unsigned char *at = topology->data, *end = at + topology->bytes;
	struct xe_topology entry;
	struct xe_mask mask = {};
	size_t i;

	for (; (size_t)(end - at) >= sizeof(entry); at += entry.num_bytes) {
		memcpy(&entry, at, sizeof(entry));
		at += sizeof(entry);
		if (entry.num_bytes > (size_t)(end - at))
			break;
		if (entry.gt_id != gt_id || entry.type >= 32 || !(types & 1u << entry.type))
			continue;
		for (i = 0; i < MIN(entry.num_bytes, sizeof(mask.bytes)); i++)
			mask.bytes[i] |= at[i];
	}
	return mask;
}

int xe_observe(const struct gpu *gpu, uint64_t type, uint64_t op, const void *param)
{
	struct xe_observation request = {
		.observation_type = type,
		.observation_op = op,
		.param = (uintptr_t)param,
	};
	int ret = gpu_ioctl(gpu->fd, XE_IOCTL_OBSERVATION, &request);

	return ret < 0 ? -errno : ret;
}

int xe_open_stream(const struct gpu *gpu, const struct sampler *sampler,
		   struct xe_property *properties, size_t count)
{
	struct xe_observation request = {
		.observation_type = sampler->unit == GPUTAP_UNIT_OA ? XE_OBSERVE_OA :
								      XE_OBSERVE_EU_STALL,
		.observation_op = XE_OBSERVE_OPEN,
		.param = (uintptr_t)properties,
	};
	size_t i;

	for (i = 1; i < count; i++)
		properties[i - 1].next_extension = (uintptr_t)&properties[i];
	return sampler_open_ioctl(gpu, sampler, XE_IOCTL_OBSERVATION, &request);
}

/*
 * A virtual function has no power management, so xe leaves out that folder of each GT. Unlike the
 * refusal of a query, this sign does not depend on the kernel knowing the query.
 */
static bool is_virtual_function(const struct gpu *gpu)
{
	return gpu_sysfs_exists(gpu, "tile0/gt0") && !gpu_sysfs_exists(gpu, "tile0/gt0/gtidle");
}

const struct driver_ops xe_ops = {
	.name = "xe",
	.paranoid_sysctl = "dev.xe.observation_paranoid",
	.is_virtual_function = is_virtual_function,
	.probe_stall = xe_probe_stall,
	.probe_oa = xe_probe_oa,
	.stall = &xe_stall_stream,
	.oa = &xe_oa_stream,
	.add_config = xe_add_config,
	.remove_config = xe_remove_config,
	.switch_config = xe_switch_config,
	.read_timestamp = xe_read_timestamp,
};
