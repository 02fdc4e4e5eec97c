// SPDX-License-Identifier: MIT
/* Asks the xe driver for a GPU's OA units, and for the properties that metric equations use. */
#include <stdlib.h>

#include "base/util.h"
#include "driver/xe.h"

/* Keys of the hardware table, which the GPU's firmware supplies. */
#define TABLE_MAX_SLICES 1
#define TABLE_EU_THREADS 15
#define TABLE_MAX_CORES 70

#define L3_NODES_PER_COPY_ENGINE 2

struct probe {
	const struct gpu *gpu;
	struct xe_answer units, gts, engines, topology, table;
	struct oa_caps *caps;
};

static const struct xe_gt *find_gt(const struct probe *probe, uint16_t gt_id)
{
	const struct xe_gt_list *list = probe->gts.data;
	uint32_t i;

	for (i = 0; i < list->num_gt; i++)
		if (list->gt_list[i].gt_id == gt_id)
			return &list->gt_list[i];
	return NULL;
}

/* A media unit can have no engine of its own. It works if its GT has any. */
static const struct xe_engine_id *find_media_engine(const struct probe *probe, uint32_t tile)
{
	const struct xe_engine_list *list = probe->engines.data;
	uint32_t i;

	for (i = 0; i < list->num_engines; i++) {
		const struct xe_gt *gt = find_gt(probe, list->engines[i].instance.gt_id);

		if (gt && gt->type != XE_GT_MAIN && gt->tile_id == tile)
			return &list->engines[i].instance;
	}
	return NULL;
}

/* Returns the unit as it was added, or NULL if it cannot be used. */
static const struct oa_unit *add_unit(struct probe *probe, const struct xe_oa_unit *unit,
				      enum oa_unit_kind kind, const struct xe_engine_id *engine)
{
	const struct xe_gt *gt = engine ? find_gt(probe, engine->gt_id) : NULL;
	struct oa_caps *caps = probe->caps;

	if (!gt || gt->tile_id >= GPUTAP_MAX_TILES || !gt->reference_clock ||
	    !unit->oa_timestamp_freq || kind >= OA_UNIT_KINDS || caps->unit_count == OA_MAX_UNITS)
		return NULL;

	if (kind == OA_UNIT_MAIN)
		caps->device.timestamp_hz = unit->oa_timestamp_freq;
	else
		caps->device.media_timestamp_hz = unit->oa_timestamp_freq;
	caps->units[caps->unit_count] = (struct oa_unit){
		.tile = gt->tile_id,
		.handle = unit->oa_unit_id,
		.kind = kind,
		.takes_wait_count = unit->capabilities & XE_OA_CAN_WAIT_REPORTS,
		.engine_class = engine->engine_class,
		.engine_instance = engine->engine_instance,
		.engine_gt = gt->gt_id,
		.engine_hz = gt->reference_clock,
	};
	return &caps->units[caps->unit_count++];
}

/*
 * The driver lists each tile's main unit, and then its media units in the order of their registers.
 * Only that order tells which is which: before Linux 6.17 the first media unit had the type that
 * the others have now. Units of other types have no metric sets.
 */
static int parse_units(struct probe *probe)
{
	const struct xe_oa_unit_list *list = probe->units.data;
	const size_t bytes = probe->units.bytes;
	enum oa_unit_kind kind = OA_UNIT_MAIN;
	const struct oa_unit *main_unit = NULL;
	size_t at = sizeof(*list);
	uint32_t i;

	for (i = 0; i < list->num_oa_units; i++) {
		const struct xe_oa_unit *unit = (const void *)((const char *)list + at);

		at += sizeof(*unit);
		if (at > bytes || unit->num_engines > (bytes - at) / sizeof(unit->eci[0]))
			return -EPROTO;
		at += unit->num_engines * sizeof(unit->eci[0]);

		if (unit->oa_unit_type == XE_OA_UNIT_OAG) {
			kind = OA_UNIT_MAIN;
			main_unit = add_unit(probe, unit, kind,
					     unit->num_engines ? unit->eci : NULL);
		} else if (main_unit && (unit->oa_unit_type == XE_OA_UNIT_OAM ||
					 unit->oa_unit_type == XE_OA_UNIT_OAM_SAG)) {
			kind++;
			add_unit(probe, unit, kind, find_media_engine(probe, main_unit->tile));
		}
	}
	return 0;
}

/* Each entry of the table is a key, a number of values, and those values. 0 if @key is absent. */
static uint32_t look_up(const struct xe_answer *table, uint32_t key)
{
	const uint32_t *words = table->data;
	uint64_t at;

	for (at = 0; at + 2 < table->bytes / sizeof(*words); at += 2 + (uint64_t)words[at + 1])
		if (words[at] == key && words[at + 1])
			return words[at + 2];
	return 0;
}

/* xe reports one EU mask for all cores, and only the hardware table groups them into slices. */
static void describe_cores(const struct probe *probe, uint16_t gt_id,
			   struct gputap_oa_device *device)
{
	const struct xe_mask cores = xe_topology_mask(&probe->topology, gt_id, XE_ALL_CORES);
	const struct xe_mask eus = xe_topology_mask(&probe->topology, gt_id,
						    1u << XE_TOPOLOGY_EUS |
							    1u << XE_TOPOLOGY_SIMD16_EUS);
	const uint64_t slices = look_up(&probe->table, TABLE_MAX_SLICES);
	unsigned int i;

	for (i = 0; i < GPUTAP_MAX_CORES; i++)
		if (has_bit(cores.bytes, i))
			device->core_eus[i] = eus.bytes[0] | eus.bytes[1] << 8;
	device->eu_threads = look_up(&probe->table, TABLE_EU_THREADS);
	if (slices)
		device->cores_per_slice = howmany(look_up(&probe->table, TABLE_MAX_CORES), slices);
}

/* Cuts @mask into groups of @bits, and counts those in which any is set. */
static uint32_t count_groups(const struct xe_mask *mask, unsigned int bits)
{
	unsigned int count = 0, next_group = 0, i;

	for (i = 0; i < 8 * sizeof(mask->bytes); i++) {
		if (has_bit(mask->bytes, i) && i / bits >= next_group) {
			next_group = i / bits + 1;
			count++;
		}
	}
	return count;
}

/* The copy engines that equations count sit at the L3 nodes. They are not those that take work. */
static void describe_l3(const struct probe *probe, uint16_t gt_id, struct gputap_oa_device *device)
{
	const struct xe_mask banks = xe_topology_mask(&probe->topology, gt_id,
						      1u << XE_TOPOLOGY_L3_BANKS);
	const uint32_t per_node =
		gpu_family_parts(probe->gpu->family, device->graphics_version)->banks_per_node;

	device->l3_banks = count_groups(&banks, 1);
	device->l3_nodes = count_groups(&banks, per_node);
	device->copy_engines = count_groups(&banks, per_node * L3_NODES_PER_COPY_ENGINE);
}

static void describe_device(const struct probe *probe, struct gputap_oa_device *device)
{
	/* The driver lists the main GT of the first tile first. */
	const struct xe_gt *gt = find_gt(probe, probe->caps->units[0].engine_gt);
	const struct xe_engine_list *list = probe->engines.data;
	uint32_t i;

	device->driver = GPUTAP_OA_DRIVER_XE;
	/* Both numbers are 0 before Meteor Lake. */
	device->graphics_version = gt->ip_ver_major * 100 + gt->ip_ver_minor;
	device->min_hz = gpu_sysfs_number(probe->gpu, "tile0/gt0/freq0/rpn_freq") * HZ_PER_MHZ;
	device->max_hz = gpu_sysfs_number(probe->gpu, "tile0/gt0/freq0/rp0_freq") * HZ_PER_MHZ;
	for (i = 0; i < list->num_engines; i++)
		device->compute_engines += list->engines[i].instance.gt_id == gt->gt_id &&
					   list->engines[i].instance.engine_class ==
						   XE_ENGINE_COMPUTE;
	describe_cores(probe, gt->gt_id, device);
	describe_l3(probe, gt->gt_id, device);
}

static int ask_driver(struct probe *probe)
{
	const struct gpu *gpu = probe->gpu;
	int err;

	err = xe_query(gpu, XE_QUERY_OA_UNITS, sizeof(struct xe_oa_unit_list), &probe->units);
	if (err == -EINVAL)
		return gpu_fail_old_kernel(gpu, "OA stream", "6.11");
	if (!err)
		err = xe_query_gts(gpu, &probe->gts);
	if (!err)
		err = xe_query_engines(gpu, &probe->engines);
	if (!err)
		err = xe_query(gpu, XE_QUERY_TOPOLOGY, sizeof(struct xe_topology),
			       &probe->topology);
	/* The table is empty on older GPUs. */
	if (!err)
		err = xe_query(gpu, XE_QUERY_HWCONFIG, 0, &probe->table);
	if (!err)
		err = parse_units(probe);
	if (err)
		return gpu_fail_call(gpu, err, "describe its OA units");
	return probe->caps->unit_count ? 0 : gpu_fail_no_oa(gpu);
}

int xe_probe_oa(const struct gpu *gpu, struct oa_caps *caps)
{
	struct probe probe = { .gpu = gpu, .caps = caps };
	const int err = ask_driver(&probe);

	if (!err)
		describe_device(&probe, &caps->device);
	free(probe.units.data);
	free(probe.gts.data);
	free(probe.engines.data);
	free(probe.topology.data);
	free(probe.table.data);
	return err;
}
