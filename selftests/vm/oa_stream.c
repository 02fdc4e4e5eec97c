// SPDX-License-Identifier: MIT
#include <drm/i915_drm.h>
#include <drm/xe_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "oa_stream.h"

#define UUID "0a0a0a0a-0000-4000-8000-000000000001"
#define XE_PEC64U64 (DRM_XE_OA_FMT_TYPE_PEC | 1 << 8 | 1 << 16)
#define XE_WITH_BC (1 << 24)
#define XE_PROPERTIES 5
#define RENDER_TIMESTAMP 0x2358

/* A metric set that both drivers accept: it clears the first start trigger. */
static const uint32_t metric_set[] = { 0xd900, 0 };

static int call(int fd, unsigned long request, void *argument)
{
	int ret = ioctl(fd, request, argument);

	return ret < 0 ? -errno : ret;
}

static int xe_observe(int device, unsigned int operation, void *argument)
{
	struct drm_xe_observation_param param = {
		.observation_type = DRM_XE_OBSERVATION_TYPE_OA,
		.observation_op = operation,
		.param = (uintptr_t)argument,
	};

	return call(device, DRM_IOCTL_XE_OBSERVATION, &param);
}

static int xe_open_set(const struct oa_stream *stream, uint64_t set)
{
	struct drm_xe_ext_set_property properties[XE_PROPERTIES] = {
		{ .property = DRM_XE_OA_PROPERTY_SAMPLE_OA, .value = 1 },
		{ .property = DRM_XE_OA_PROPERTY_OA_METRIC_SET, .value = set },
		{ .property = DRM_XE_OA_PROPERTY_OA_FORMAT,
		  .value = XE_PEC64U64 | (stream->with_bc ? XE_WITH_BC : 0) },
		{ .property = DRM_XE_OA_PROPERTY_OA_PERIOD_EXPONENT, .value = stream->exponent },
		{ .property = DRM_XE_OA_PROPERTY_OA_BUFFER_SIZE, .value = stream->buffer_bytes },
	};
	int i;

	for (i = 1; i < XE_PROPERTIES; i++)
		properties[i - 1].base.next_extension = (uintptr_t)&properties[i];
	return xe_observe(stream->device, DRM_XE_OBSERVATION_OP_STREAM_OPEN, properties);
}

/* With either driver, a stream keeps its set after the set is removed. */
static int xe_open(const struct oa_stream *stream)
{
	struct drm_xe_oa_config config = { .n_regs = 1, .regs_ptr = (uintptr_t)metric_set };
	int64_t set;
	int fd;

	memcpy(config.uuid, UUID, sizeof(config.uuid));
	set = xe_observe(stream->device, DRM_XE_OBSERVATION_OP_ADD_CONFIG, &config);
	if (set < 0)
		return (int)set;
	fd = xe_open_set(stream, set);
	xe_observe(stream->device, DRM_XE_OBSERVATION_OP_REMOVE_CONFIG, &set);
	return fd;
}

static int i915_open_set(const struct oa_stream *stream, uint64_t set)
{
	const uint64_t properties[][2] = {
		{ DRM_I915_PERF_PROP_SAMPLE_OA, 1 },
		{ DRM_I915_PERF_PROP_OA_METRICS_SET, set },
		{ DRM_I915_PERF_PROP_OA_FORMAT, I915_OA_FORMAT_A32u40_A4u32_B8_C8 },
		{ DRM_I915_PERF_PROP_OA_EXPONENT, stream->exponent },
	};
	struct drm_i915_perf_open_param param = {
		.num_properties = sizeof(properties) / sizeof(properties[0]),
		.properties_ptr = (uintptr_t)properties,
	};

	return call(stream->device, DRM_IOCTL_I915_PERF_OPEN, &param);
}

static int i915_open(const struct oa_stream *stream)
{
	struct drm_i915_perf_oa_config config = {
		.n_boolean_regs = 1,
		.boolean_regs_ptr = (uintptr_t)metric_set,
	};
	int64_t set;
	int fd;

	memcpy(config.uuid, UUID, sizeof(config.uuid));
	set = call(stream->device, DRM_IOCTL_I915_PERF_ADD_CONFIG, &config);
	if (set < 0)
		return (int)set;
	fd = i915_open_set(stream, set);
	call(stream->device, DRM_IOCTL_I915_PERF_REMOVE_CONFIG, &set);
	return fd;
}

int oa_open(struct oa_stream *stream)
{
	char node[MODEL_NAME_BYTES];
	int ret = model_get_render_node(stream->gpu, node);

	stream->device = -1;
	stream->fd = -1;
	stream->used = 0;
	stream->filled = 0;
	if (ret)
		return ret;
	stream->device = open(node, O_RDWR);
	if (stream->device < 0)
		return -errno;
	stream->fd = stream->kind == MODEL_TIGER_LAKE ? i915_open(stream) : xe_open(stream);
	if (stream->fd < 0)
		return stream->fd;
	return fcntl(stream->fd, F_SETFL, O_NONBLOCK) ? -errno : 0;
}

void oa_close(struct oa_stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	if (stream->device >= 0)
		close(stream->device);
	stream->fd = -1;
	stream->device = -1;
}

static struct oa_field field(const uint8_t *report, size_t offset, size_t bytes)
{
	struct oa_field result = { .mask = UINT64_MAX >> (64 - 8 * bytes) };

	memcpy(&result.value, report + offset, bytes);
	return result;
}

static int xe_take(struct oa_stream *stream, struct oa_sample *sample)
{
	const uint8_t *report = stream->data + stream->used;
	size_t i;

	stream->used += stream->with_bc ? 640 : 576;
	sample->id = field(report, 0, 4).value;
	sample->timestamp = field(report, 8, 8);
	sample->cycles = field(report, 24, 8);
	sample->nr_counters = stream->with_bc ? 80 : 64;
	for (i = 0; i < 64; i++)
		sample->counters[i] = field(report, 32 + 8 * i, 8);
	for (; i < sample->nr_counters; i++)
		sample->counters[i] = field(report, 544 + 4 * (i - 64), 4);
	return OA_REPORT;
}

static int i915_take(struct oa_stream *stream, struct oa_sample *sample)
{
	struct drm_i915_perf_record_header header;
	const uint8_t *report = stream->data + stream->used + sizeof(header);
	size_t i;

	memcpy(&header, stream->data + stream->used, sizeof(header));
	stream->used += header.size;
	if (header.type == DRM_I915_PERF_RECORD_OA_REPORT_LOST)
		return OA_REPORT_LOST;
	if (header.type == DRM_I915_PERF_RECORD_OA_BUFFER_LOST)
		return OA_BUFFER_LOST;
	sample->id = field(report, 0, 4).value;
	sample->timestamp = field(report, 4, 4);
	sample->cycles = field(report, 12, 4);
	sample->nr_counters = 52;
	for (i = 0; i < 52; i++)
		sample->counters[i] = field(report, i < 36 ? 16 + 4 * i : 192 + 4 * (i - 36), 4);
	for (i = 0; i < 32; i++) {
		sample->counters[i].value |= (uint64_t)report[160 + i] << 32;
		sample->counters[i].mask = (1ULL << 40) - 1;
	}
	return OA_REPORT;
}

static int xe_explain_error(const struct oa_stream *stream)
{
	struct drm_xe_oa_stream_status status = { 0 };
	int ret = call(stream->fd, DRM_XE_OBSERVATION_IOCTL_STATUS, &status);

	if (status.oa_status == DRM_XE_OASTATUS_REPORT_LOST)
		return OA_REPORT_LOST;
	if (status.oa_status == DRM_XE_OASTATUS_BUFFER_OVERFLOW)
		return OA_BUFFER_LOST;
	return ret ?: -EIO;
}

int oa_next(struct oa_stream *stream, struct oa_sample *sample, int timeout_ms)
{
	struct pollfd ready = { .fd = stream->fd, .events = POLLIN };
	bool xe = stream->kind == MODEL_LUNAR_LAKE;
	ssize_t bytes;

	while (stream->used == stream->filled) {
		if (poll(&ready, 1, timeout_ms) != 1)
			return -ETIMEDOUT;
		bytes = read(stream->fd, stream->data, sizeof(stream->data));
		if (bytes < 0 && errno == EAGAIN)
			continue;
		if (bytes < 0)
			return errno == EIO && xe ? xe_explain_error(stream) : -errno;
		stream->used = 0;
		stream->filled = bytes;
	}
	return xe ? xe_take(stream, sample) : i915_take(stream, sample);
}

int oa_read_timestamp(const struct oa_stream *stream, uint64_t *ticks)
{
	struct drm_i915_reg_read reg = { .offset = RENDER_TIMESTAMP | I915_REG_READ_8B_WA };
	struct drm_xe_query_engine_cycles cycles = { .clockid = CLOCK_MONOTONIC };
	struct drm_xe_device_query query = {
		.query = DRM_XE_DEVICE_QUERY_ENGINE_CYCLES,
		.size = sizeof(cycles),
		.data = (uintptr_t)&cycles,
	};
	int ret;

	if (stream->kind == MODEL_TIGER_LAKE) {
		ret = call(stream->device, DRM_IOCTL_I915_REG_READ, &reg);
		*ticks = reg.val;
	} else {
		ret = call(stream->device, DRM_IOCTL_XE_DEVICE_QUERY, &query);
		*ticks = cycles.engine_cycles;
	}
	return ret;
}
