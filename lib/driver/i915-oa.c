// SPDX-License-Identifier: MIT
/* The OA units of the i915 driver. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/util.h"
#include "driver/i915.h"

/* These are newer than the libdrm of some distributions. */
#define PARAM_OA_TIMESTAMP_HZ 57
#define FORMAT_A24U40_A14U32_B8_C8 12
#define FORMAT_MPEC8U32_B8_C8 14

#define PRELIM_FORMAT_A24U40_A14U32_B8_C8 129
#define PRELIM_QUERY_ENGINE_CYCLES 0x10009
#define PRELIM_QUERY_L3_BANKS 0x1000e

struct prelim_engine_cycles {
	struct i915_engine_class_instance engine;
	__u32 flags;
	__u64 cycles, hz, cpu_ns;
	__s32 clock;
	__u32 reserved;
};

#define FIRST_MEDIA_REVISION 7
/* Alchemist's graphics version. Linux drove it and Meteor Lake for a while before it had their OA. */
#define FIRST_LATE_OA_VERSION 1255
#define RENDER_TIMESTAMP 0x2358
#define MAX_SAMPLE_RATE "/proc/sys/dev/i915/oa_max_sample_rate"

static const uint64_t formats[] = {
	[GPUTAP_OA_A45_B8_C8] = I915_OA_FORMAT_A45_B8_C8,
	[GPUTAP_OA_A32U40_A4U32_B8_C8] = I915_OA_FORMAT_A32u40_A4u32_B8_C8,
	[GPUTAP_OA_A24U40_A14U32_B8_C8] = FORMAT_A24U40_A14U32_B8_C8,
	[GPUTAP_OA_MPEC8U32_B8_C8] = FORMAT_MPEC8U32_B8_C8,
};

enum gputap_oa_format i915_oa_format(uint64_t code)
{
	enum gputap_oa_format format;

	if (code == PRELIM_FORMAT_A24U40_A14U32_B8_C8)
		return GPUTAP_OA_A24U40_A14U32_B8_C8;
	for (format = 0; format < ARRAY_SIZE(formats); format++)
		if (formats[format] == code)
			return format;
	return 0;
}

/* 0 for a parameter that the driver does not know. */
static unsigned int get_param(const struct gpu *gpu, int id)
{
	int value = 0;
	struct drm_i915_getparam request = { .param = id, .value = &value };

	gpu_ioctl(gpu->fd, DRM_IOCTL_I915_GETPARAM, &request);
	return value;
}

static int parse_topology(const struct drm_i915_query_topology_info *info, size_t bytes,
			  struct gputap_oa_device *device)
{
	const size_t cores = (size_t)info->max_slices * info->max_subslices;
	size_t core;

	bytes -= sizeof(*info);
	if (cores > GPUTAP_MAX_CORES || info->max_subslices > 8 * info->subslice_stride ||
	    info->subslice_offset + (size_t)info->max_slices * info->subslice_stride > bytes ||
	    info->eu_offset + cores * info->eu_stride > bytes)
		return -EPROTO;

	device->cores_per_slice = info->max_slices > 1 ? info->max_subslices : 0;
	for (core = 0; core < cores; core++) {
		size_t row = info->subslice_offset +
			     core / info->max_subslices * info->subslice_stride;

		if (has_bit(info->data + row, core % info->max_subslices))
			memcpy(&device->core_eus[core],
			       info->data + info->eu_offset + core * info->eu_stride,
			       MIN(info->eu_stride, sizeof(device->core_eus[0])));
	}
	return 0;
}

static int find_cores(const struct gpu *gpu, struct gputap_oa_device *device)
{
	void *answer = NULL;
	int ret;

	ret = i915_query(gpu, DRM_I915_QUERY_TOPOLOGY_INFO, 0,
			 sizeof(struct drm_i915_query_topology_info), &answer);
	if (ret > 0)
		ret = parse_topology(answer, ret, device);
	else if (!ret)
		ret = -EPROTO;
	free(answer);
	return ret;
}

static int count_engine(const struct gpu *gpu __attribute__((unused)),
			struct i915_engine_class_instance engine, void *context)
{
	struct gputap_oa_device *device = context;

	device->compute_engines += engine.engine_class == ENGINE_CLASS_COMPUTE;
	device->copy_engines += engine.engine_class == I915_ENGINE_CLASS_COPY;
	return 0;
}

static int count_l3_banks(const struct gpu *gpu, uint16_t engine, struct gputap_oa_device *device)
{
	const int err = i915_query_into(gpu, PRELIM_QUERY_L3_BANKS, compute_engine_flags(engine),
					&device->l3_banks, sizeof(device->l3_banks));

	/* A release of the driver that does not know the query says EINVAL. */
	return err == -EINVAL ? 0 : err;
}

/*
 * Ponte Vecchio has a unit on each tile, and no render engine. The variables of the equations are
 * those of one tile, but the list of engines is of all.
 */
static int add_tile_units(const struct gpu *gpu, struct oa_unit unit, struct oa_caps *caps)
{
	struct i915_tiles tiles;
	const int err = i915_find_tiles(gpu, &tiles);
	uint32_t i;

	if (err)
		return err;
	for (i = 0; i < tiles.count; i++) {
		unit.tile = tiles.list[i].tile;
		unit.handle = unit.tile;
		unit.engine_class = ENGINE_CLASS_COMPUTE;
		unit.engine_instance = tiles.list[i].engine;
		caps->units[caps->unit_count++] = unit;
	}
	caps->device.compute_engines /= tiles.count;
	caps->device.copy_engines /= tiles.count;
	return count_l3_banks(gpu, tiles.list[0].engine, &caps->device);
}

/* Under mainline a second GT is a media GT. The out-of-tree driver has no OA stream for that. */
static bool has_media_unit(const struct gpu *gpu)
{
	return get_param(gpu, I915_PARAM_PERF_REVISION) >= FIRST_MEDIA_REVISION &&
	       gpu_sysfs_exists(gpu, "drm/card*/gt/gt1") && !i915_is_prelim(gpu);
}

/* i915 has no query for OA units. There is always a main one, and a media GT has another. */
static int find_units(const struct gpu *gpu, struct oa_caps *caps)
{
	struct oa_unit unit = { .engine_hz = get_param(gpu, I915_PARAM_CS_TIMESTAMP_FREQUENCY) };

	if (!unit.engine_hz)
		return -EPROTO;
	/* Kernels that lack this parameter drive only GPUs on which the two clocks are equal. */
	caps->device.timestamp_hz = get_param(gpu, PARAM_OA_TIMESTAMP_HZ) ?: unit.engine_hz;
	if (gpu->family->stall == STALL_I915_PRELIM)
		return add_tile_units(gpu, unit, caps);
	caps->units[caps->unit_count++] = unit;

	if (!has_media_unit(gpu))
		return 0;
	unit.kind = OA_UNIT_MEDIA_GT;
	unit.handle = I915_ENGINE_CLASS_VIDEO;
	unit.engine_class = I915_ENGINE_CLASS_VIDEO;
	caps->device.media_timestamp_hz = caps->device.timestamp_hz;
	caps->units[caps->unit_count++] = unit;
	return 0;
}

static int check_has_oa(const struct gpu *gpu)
{
	if (gpu->family->stall == STALL_I915_PRELIM && !i915_is_prelim(gpu))
		return gpu_fail_other_driver(gpu, GPUTAP_UNIT_OA);
	if (gpu_sysfs_exists(gpu, "drm/card*/metrics"))
		return 0;
	if (gpu->family->graphics_version >= FIRST_LATE_OA_VERSION && !i915_is_prelim(gpu))
		return gpu_fail_old_kernel(gpu, "OA stream for this GPU", "6.7");
	return gpu_fail_no_oa(gpu);
}

int i915_probe_oa(const struct gpu *gpu, struct oa_caps *caps)
{
	struct gputap_oa_device *device = &caps->device;
	int err = check_has_oa(gpu);

	if (err)
		return err;
	err = find_cores(gpu, device);
	if (!err)
		err = i915_for_each_engine(gpu, count_engine, device);
	if (!err)
		err = find_units(gpu, caps);
	if (err)
		return gpu_fail_call(gpu, err, "describe its OA units");

	device->driver = GPUTAP_OA_DRIVER_I915;
	device->min_hz = gpu_sysfs_number(gpu, "drm/card*/gt_RPn_freq_mhz") * HZ_PER_MHZ;
	device->max_hz = gpu_sysfs_number(gpu, "drm/card*/gt_RP0_freq_mhz") * HZ_PER_MHZ;
	return 0;
}

int i915_add_config(const struct gpu *gpu, const struct oa_config *config)
{
	const struct oa_register *boolean = config->registers + config->counts[OA_REGISTERS_MUX];
	struct drm_i915_perf_oa_config request = {
		.n_mux_regs = config->counts[OA_REGISTERS_MUX],
		.n_boolean_regs = config->counts[OA_REGISTERS_BOOLEAN],
		.n_flex_regs = config->counts[OA_REGISTERS_FLEX],
		.mux_regs_ptr = (uintptr_t)config->registers,
		.boolean_regs_ptr = (uintptr_t)boolean,
		.flex_regs_ptr = (uintptr_t)(boolean + config->counts[OA_REGISTERS_BOOLEAN]),
	};
	int id;

	memcpy(request.uuid, config->uuid, sizeof(request.uuid));
	id = gpu_ioctl(gpu->fd, DRM_IOCTL_I915_PERF_ADD_CONFIG, &request);
	return id < 0 ? -errno : id;
}

int i915_remove_config(const struct gpu *gpu, uint64_t id)
{
	return gpu_ioctl(gpu->fd, DRM_IOCTL_I915_PERF_REMOVE_CONFIG, &id) ? -errno : 0;
}

int i915_switch_config(int stream, uint64_t id)
{
	return gpu_ioctl(stream, I915_PERF_IOCTL_CONFIG, (void *)(uintptr_t)id) < 0 ? -errno : 0;
}

/* These ranges cover all GPU generations at once: none has a mux register inside them. */
enum oa_register_kind i915_register_kind(uint32_t address)
{
	static const uint32_t boolean[][2] = {
		{ 0x2710, 0x27ac }, { 0x2b2c, 0x2b2c }, { 0xd900, 0xd97c },
		{ 0xdc00, 0xdc48 }, { 0xdd00, 0xdd48 },
	};
	const uint32_t low = address & 0xff;
	size_t i;

	if (address >= 0xe458 && address <= 0xe758 && (low == 0x58 || low == 0x5c))
		return OA_REGISTERS_FLEX;
	for (i = 0; i < ARRAY_SIZE(boolean); i++)
		if (address >= boolean[i][0] && address <= boolean[i][1])
			return OA_REGISTERS_BOOLEAN;
	return OA_REGISTERS_MUX;
}

/* Only the out-of-tree driver has units that are named by a compute engine. */
static bool is_prelim_unit(const struct oa_unit *unit)
{
	return unit->engine_class == ENGINE_CLASS_COMPUTE;
}

/* The driver reads both clocks with interrupts off, so nothing comes between them. */
static int read_engine_cycles(const struct gpu *gpu, const struct oa_unit *unit,
			      struct clock_sample *sample)
{
	struct prelim_engine_cycles answer = {
		.engine = { unit->engine_class, unit->engine_instance },
		.clock = CLOCK_MONOTONIC,
	};
	const int err = i915_query_into(gpu, PRELIM_QUERY_ENGINE_CYCLES, 0, &answer,
					sizeof(answer));

	if (err)
		return err;
	*sample = (struct clock_sample){ answer.cycles, answer.cpu_ns, 0 };
	return 0;
}

/* Mainline exposes only the render engine's timestamp, so that serves for every unit. */
static int read_render_timestamp(const struct gpu *gpu, struct clock_sample *sample)
{
	struct drm_i915_reg_read request = { .offset = RENDER_TIMESTAMP | I915_REG_READ_8B_WA };
	uint64_t begin_ns = gputap_clock_ns();

	if (gpu_ioctl(gpu->fd, DRM_IOCTL_I915_REG_READ, &request))
		return -errno;
	*sample = (struct clock_sample){ request.val, begin_ns, gputap_clock_ns() - begin_ns };
	return 0;
}

int i915_read_timestamp(const struct gpu *gpu, const struct oa_unit *unit,
			struct clock_sample *sample)
{
	return is_prelim_unit(unit) ? read_engine_cycles(gpu, unit, sample) :
				      read_render_timestamp(gpu, sample);
}

static int open_for_queries(const struct gpu *gpu, const struct sampler *sampler, uint64_t config)
{
	const uint64_t properties[][2] = {
		{ DRM_I915_PERF_PROP_CTX_HANDLE, sampler->query->queue },
		{ DRM_I915_PERF_PROP_OA_METRICS_SET, config },
		{ DRM_I915_PERF_PROP_OA_FORMAT, formats[sampler->layout] },
		{ DRM_I915_PERF_PROP_SAMPLE_OA, sampler->query->fills_buffer },
	};

	return i915_open_stream(gpu, sampler, properties, ARRAY_SIZE(properties));
}

static int open_periodic(const struct gpu *gpu, const struct sampler *sampler, uint64_t config)
{
	const bool prelim = is_prelim_unit(sampler->oa);
	const uint64_t properties[][2] = {
		{ DRM_I915_PERF_PROP_SAMPLE_OA, 1 },
		{ DRM_I915_PERF_PROP_OA_METRICS_SET, config },
		{ DRM_I915_PERF_PROP_OA_FORMAT, formats[sampler->layout] },
		{ DRM_I915_PERF_PROP_OA_EXPONENT, oa_exponent(sampler) },
		/* These two come last, so that they can be left out: older kernels lack them. */
		{ prelim ? PRELIM_OA_ENGINE_CLASS : I915_OA_ENGINE_CLASS,
		  sampler->oa->engine_class },
		{ prelim ? PRELIM_OA_ENGINE_INSTANCE : I915_OA_ENGINE_INSTANCE,
		  sampler->oa->engine_instance },
	};
	const bool names_engine = prelim || sampler->oa->kind != OA_UNIT_MAIN;
	const size_t count = ARRAY_SIZE(properties) - (names_engine ? 0 : 2);
	int stream = i915_open_stream(gpu, sampler, properties, count);

	if (stream == -EACCES &&
	    sampler->clock_hz / sampler->period_cycles > sysfs_read_number(MAX_SAMPLE_RATE))
		return -EDOM;
	return stream;
}

static int open_stream(const struct gpu *gpu, const struct sampler *sampler, uint64_t config,
		       uint32_t wait_records __attribute__((unused)))
{
	return sampler->query ? open_for_queries(gpu, sampler, config) :
				open_periodic(gpu, sampler, config);
}

/* i915 puts a header before each report, and reports a loss as a header with no payload. */
static ssize_t extract_records(const struct sampler *sampler, void *data, size_t bytes,
			       struct sampler_loss *loss)
{
	struct drm_i915_perf_record_header header;
	unsigned char *base = data;
	size_t in, out = 0;

	for (in = 0; in + sizeof(header) <= bytes; in += header.size) {
		memcpy(&header, base + in, sizeof(header));
		if (header.size < sizeof(header) || header.size > bytes - in)
			return -EPROTO;

		switch (header.type) {
		case DRM_I915_PERF_RECORD_SAMPLE:
			if (header.size != sizeof(header) + sampler->record_bytes)
				return -EPROTO;
			memmove(base + out, base + in + sizeof(header), sampler->record_bytes);
			out += sampler->record_bytes;
			break;
		case DRM_I915_PERF_RECORD_OA_BUFFER_LOST:
			/*
			 * The driver sends this before any report. A batch cannot describe a gap in
			 * its middle.
			 */
			if (out)
				return -EPROTO;
			loss->lost_buffers++;
			loss->overflows++;
			break;
		case DRM_I915_PERF_RECORD_OA_REPORT_LOST:
			loss->overflows++;
			break;
		}
	}
	return in == bytes ? (ssize_t)out : -EPROTO;
}

const struct stream_ops i915_oa_stream = {
	.file = "anon_inode:[i915_perf]",
	.open = open_stream,
	.extract_records = extract_records,
};
