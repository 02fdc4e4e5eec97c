// SPDX-License-Identifier: GPL-2.0
/* What a client can ask about the GPU: its engines, their tiles, XeCores and clocks. */
#include <linux/pci.h>
#include <linux/uaccess.h>

#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define PRELIM_QUERY_DISTANCE_INFO 0x10005
#define PRELIM_QUERY_COMPUTE_SUBSLICES 0x10008
#define PRELIM_QUERY_CS_CYCLES 0x10009
#define PRELIM_QUERY_L3BANK_COUNT 0x1000e
#define PARAM_OA_TIMESTAMP_FREQUENCY 57
#define RENDER_TIMESTAMP 0x2358

#define TILE_DISTANCE 1000
#define HOST_DISTANCE 10000
#define MAX_XECORES 64
#define XECORE_EUS 8

struct distance_info {
	struct i915_engine_class_instance engine;
	struct drm_i915_gem_memory_class_instance region;
	s32 distance;
	u32 reserved[3];
};

struct cs_cycles {
	struct i915_engine_class_instance engine;
	u32 flags;
	u64 cycles, frequency, cpu_ns;
	s32 clock;
	u32 reserved;
};

/* What follows a struct drm_i915_query_topology_info. */
struct topology_masks {
	u8 slices;
	u8 xecores[MAX_XECORES / BITS_PER_BYTE];
	u8 eus[MAX_XECORES];
};

/* In the order of the list. The instances of a class run on from one tile to the next. */
static const struct engine_class {
	u16 class;
	u16 per_tile;
} classes[] = {
	{ I915_ENGINE_CLASS_COPY, STANDIN_COPY_ENGINES },
	{ I915_ENGINE_CLASS_COMPUTE, STANDIN_COMPUTE_ENGINES },
};

/* NULL if there is no such engine. */
struct tile *standin_engine_tile(u16 class, u16 instance)
{
	const struct engine_class *c;

	for (c = classes; c < classes + ARRAY_SIZE(classes); c++)
		if (c->class == class && instance / c->per_tile < standin_tile_count)
			return &standin_tiles[instance / c->per_tile];
	return NULL;
}

/* 0 once the item's header is fetched; else the answer, which for length 0 is the size needed. */
static int negotiate(const struct drm_i915_query_item *item, u32 bytes, void *header,
		     size_t header_bytes)
{
	if (!item->length)
		return bytes;
	if ((u32)item->length < bytes)
		return -EINVAL;
	return copy_from_user(header, u64_to_user_ptr(item->data_ptr), header_bytes) ? -EFAULT : 0;
}

static int put_engines(struct drm_i915_engine_info __user *to)
{
	struct drm_i915_engine_info info = { .flags = I915_ENGINE_INFO_HAS_LOGICAL_INSTANCE };
	const struct engine_class *c;
	u16 i;

	for (c = classes; c < classes + ARRAY_SIZE(classes); c++) {
		for (i = 0; i < c->per_tile * standin_tile_count; i++) {
			info.engine.engine_class = c->class;
			info.engine.engine_instance = i;
			info.logical_instance = i % c->per_tile;
			if (copy_to_user(to++, &info, sizeof(info)))
				return -EFAULT;
		}
	}
	return 0;
}

static int query_engines(const struct drm_i915_query_item *item)
{
	struct drm_i915_query_engine_info __user *to = u64_to_user_ptr(item->data_ptr);
	struct drm_i915_query_engine_info header;
	u32 count = 0, bytes, i;
	int ret;

	if (item->flags)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(classes); i++)
		count += classes[i].per_tile * standin_tile_count;
	bytes = struct_size(&header, engines, count);
	ret = standin_fault(&standin_tiles[0], STANDIN_QUERY_ENGINES);
	if (!ret)
		ret = negotiate(item, bytes, &header, sizeof(header));
	if (ret)
		return ret;
	if (memchr_inv(&header, 0, sizeof(header)))
		return -EINVAL;
	if (put_engines(to->engines) || put_user(count, &to->num_engines))
		return -EFAULT;
	return bytes;
}

static int distance_to(const struct tile *tile, struct drm_i915_gem_memory_class_instance region)
{
	if (region.memory_class == I915_MEMORY_CLASS_SYSTEM && !region.memory_instance)
		return HOST_DISTANCE + tile->index * TILE_DISTANCE;
	if (region.memory_class != I915_MEMORY_CLASS_DEVICE ||
	    region.memory_instance >= standin_tile_count)
		return -EINVAL;
	return region.memory_instance == tile->index ? 0 : TILE_DISTANCE;
}

static int query_distance(const struct drm_i915_query_item *item)
{
	struct distance_info __user *to = u64_to_user_ptr(item->data_ptr);
	struct distance_info info;
	struct tile *tile;
	int ret;

	ret = negotiate(item, sizeof(info), &info, sizeof(info));
	if (ret)
		return ret;
	tile = standin_engine_tile(info.engine.engine_class, info.engine.engine_instance);
	if (!tile || memchr_inv(info.reserved, 0, sizeof(info.reserved)))
		return -EINVAL;
	ret = standin_fault(tile, STANDIN_QUERY_DISTANCE) ?: distance_to(tile, info.region);
	if (ret < 0)
		return ret;
	return put_user(ret, &to->distance) ? -EFAULT : (int)sizeof(info);
}

/* Of the clocks that the real driver offers, this has only CLOCK_MONOTONIC. */
static int query_cycles(const struct drm_i915_query_item *item)
{
	struct cs_cycles info;
	struct tile *tile;
	int ret;

	ret = negotiate(item, sizeof(info), &info, sizeof(info));
	if (ret)
		return ret;
	tile = standin_engine_tile(info.engine.engine_class, info.engine.engine_instance);
	if (!tile || info.flags || info.reserved || info.clock != CLOCK_MONOTONIC)
		return -EINVAL;
	info.cpu_ns = ktime_get_ns();
	info.cycles = standin_oa_ticks(tile, info.cpu_ns) / (STANDIN_OA_HZ / STANDIN_ENGINE_HZ);
	info.frequency = STANDIN_ENGINE_HZ;
	if (copy_to_user(u64_to_user_ptr(item->data_ptr), &info, sizeof(info)))
		return -EFAULT;
	return sizeof(info);
}

/* Some queries name an engine by a byte of class and a byte of instance. */
static struct tile *tile_in_flags(const struct drm_i915_query_item *item)
{
	return standin_engine_tile(item->flags & 0xff, item->flags >> 8 & 0xff);
}

/* It writes the answer whatever the item's length is. */
static int query_l3_banks(const struct drm_i915_query_item *item)
{
	int __user *to = u64_to_user_ptr(item->data_ptr);

	if (!tile_in_flags(item))
		return -EINVAL;
	return put_user(STANDIN_L3_BANKS, to) ? -EFAULT : (int)sizeof(*to);
}

static int query_xecores(const struct drm_i915_query_item *item, struct tile *tile)
{
	struct drm_i915_query_topology_info __user *to = u64_to_user_ptr(item->data_ptr);
	struct topology_masks masks = { .slices = 1, .xecores = { BIT(STANDIN_XECORES) - 1 } };
	struct drm_i915_query_topology_info header;
	const u32 bytes = sizeof(header) + sizeof(masks);
	int ret;

	if (!tile)
		return -EINVAL;
	ret = standin_fault(tile, STANDIN_QUERY_CORES);
	if (!ret)
		ret = negotiate(item, bytes, &header, sizeof(header));
	if (ret)
		return ret;

	header = (struct drm_i915_query_topology_info){
		.max_slices = 1,
		.max_subslices = MAX_XECORES,
		.max_eus_per_subslice = XECORE_EUS,
		.subslice_offset = offsetof(struct topology_masks, xecores),
		.subslice_stride = sizeof(masks.xecores),
		.eu_offset = offsetof(struct topology_masks, eus),
		.eu_stride = 1,
	};
	memset(masks.eus, BIT(XECORE_EUS) - 1, STANDIN_XECORES);
	if (copy_to_user(to, &header, sizeof(header)) ||
	    copy_to_user(to->data, &masks, sizeof(masks)))
		return -EFAULT;
	return bytes;
}

static int answer(const struct drm_i915_query_item *item)
{
	switch (item->query_id) {
	case DRM_I915_QUERY_TOPOLOGY_INFO:
		return item->flags ? -EINVAL : query_xecores(item, &standin_tiles[0]);
	case DRM_I915_QUERY_ENGINE_INFO:
		return query_engines(item);
	case PRELIM_QUERY_DISTANCE_INFO:
		return standin_prelim ? query_distance(item) : -EINVAL;
	case PRELIM_QUERY_COMPUTE_SUBSLICES:
		return standin_prelim ? query_xecores(item, tile_in_flags(item)) : -EINVAL;
	case PRELIM_QUERY_CS_CYCLES:
		return standin_prelim ? query_cycles(item) : -EINVAL;
	case PRELIM_QUERY_L3BANK_COUNT:
		return standin_prelim ? query_l3_banks(item) : -EINVAL;
	default:
		return -EINVAL;
	}
}

/* An item's failure is its length, and the ioctl succeeds. */
int standin_query_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_i915_query *query = data;
	struct drm_i915_query_item __user *items = u64_to_user_ptr(query->items_ptr);
	struct drm_i915_query_item item;
	int length;
	u32 i;

	if (query->flags)
		return -EINVAL;
	for (i = 0; i < query->num_items; i++) {
		if (copy_from_user(&item, &items[i], sizeof(item)))
			return -EFAULT;
		if (!item.query_id)
			return -EINVAL;
		length = answer(&item);
		if (length != item.length && put_user(length, &items[i].length))
			return -EFAULT;
	}
	return 0;
}

int standin_getparam_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	int ret = standin_fault(&standin_tiles[0], STANDIN_GETPARAM);
	const struct pci_dev *pdev = to_pci_dev(drm->dev);
	const struct drm_i915_getparam *get = data;

	if (ret)
		return ret;
	switch (get->param) {
	case I915_PARAM_CHIPSET_ID:
		return put_user(pdev->device, get->value);
	case I915_PARAM_REVISION:
		return put_user(pdev->revision, get->value);
	case I915_PARAM_PERF_REVISION:
		return put_user(standin_prelim ? 1008 : 7, get->value);
	case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
		return put_user(STANDIN_ENGINE_HZ, get->value);
	case PARAM_OA_TIMESTAMP_FREQUENCY:
		return put_user(STANDIN_OA_HZ, get->value);
	default:
		return -EINVAL;
	}
}

/* The driver allows only the timestamp of the render engine, though this GPU has none. */
int standin_reg_read_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_i915_reg_read *request = data;

	if (standin_vf)
		return -EOPNOTSUPP;
	request->val = 0;
	return (request->offset & ~I915_REG_READ_8B_WA) == RENDER_TIMESTAMP ? 0 : -EINVAL;
}
