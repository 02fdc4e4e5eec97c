// SPDX-License-Identifier: MIT
/* What the drivers' stall and OA streams have in common. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "driver/driver.h"

#define STREAM_IOCTL_ENABLE _IO('i', 0x0)
#define STREAM_IOCTL_DISABLE _IO('i', 0x1)

/* Each overflow fails one read, and another overflow can follow at once. */
#define MAX_READ_TRIES 4
#define SILENT_PERIODS 4

/*
 * Check the most basic cause first, so that the message never suggests a remedy that cannot help.
 */
static int check_driver(const struct gpu *gpu, int (*fail_unknown)(const struct gpu *gpu))
{
	if (gpu_is_virtual_function(gpu))
		return gpu_fail_virtual_function(gpu);
	if (!gpu->driver[0])
		return gpu_fail_no_driver(gpu);
	if (!gpu->ops)
		return fail_unknown(gpu);
	return gpu->fd < 0 ? gpu_fail_node(gpu) : 0;
}

static int fail_stall_driver(const struct gpu *gpu)
{
	if (gpu->family->stall == STALL_NONE)
		return gpu_fail_no_stall(gpu);
	return gpu_fail_other_driver(gpu, GPUTAP_UNIT_STALL);
}

int gpu_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	int err = check_driver(gpu, fail_stall_driver);

	/* Of a GPU that is known to have no sampler, the physical function has none either. */
	if (err == -EPERM && gpu->family->stall == STALL_NONE && gpu->family->graphics_version)
		return gpu_fail_no_stall(gpu);
	if (err)
		return err;
	return gpu->ops->probe_stall(gpu, caps);
}

int gpu_probe_oa(const struct gpu *gpu, struct oa_caps *caps)
{
	int err = check_driver(gpu, gpu_fail_no_oa);

	if (err)
		return err;
	*caps = (struct oa_caps){ .device = {
					  .size = sizeof(caps->device),
					  .pci_id = gpu->pci_id,
					  .revision = gpu_sysfs_number(gpu, "revision"),
				  } };
	return gpu->ops->probe_oa(gpu, caps);
}

struct sampler stall_sampler(const struct stall_caps *caps, const struct stall_tile *tile)
{
	return (struct sampler){
		.unit = GPUTAP_UNIT_STALL,
		.tile = tile->tile,
		.handle = tile->handle,
		.layout = caps->layout,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
		.buffer_bytes = tile->buffer_bytes,
		.clock_hz = caps->clock_hz,
	};
}

struct sampler oa_sampler(const struct oa_caps *caps, const struct oa_unit *unit,
			  const struct oa_config *config)
{
	return (struct sampler){
		.unit = GPUTAP_UNIT_OA,
		.tile = unit->tile,
		.handle = unit->handle,
		.layout = config->format,
		.record_bytes = gputap_oa_report_bytes(config->format),
		.buffer_bytes = OA_BUFFER_BYTES,
		.clock_hz = unit->kind == OA_UNIT_MAIN ? caps->device.timestamp_hz :
							 caps->device.media_timestamp_hz,
		.oa = unit,
		.config = config,
	};
}

/*
 * A working OA unit reports in every period, even on an idle GPU. A GPU reset stops it, and neither
 * driver reports that, so silence is the only sign.
 */
uint64_t sampler_silence_ns(const struct sampler *sampler)
{
	if (sampler->unit != GPUTAP_UNIT_OA)
		return 0;
	return NSEC_PER_SEC +
	       SILENT_PERIODS * (sampler->period_cycles * NSEC_PER_SEC / sampler->clock_hz);
}

int sampler_open_ioctl(const struct gpu *gpu, const struct sampler *sampler, unsigned long request,
		       void *argument)
{
	int stream;

	if (sampler->opener)
		return sampler->opener->open(sampler->opener, request, argument);
	stream = gpu_ioctl(gpu->fd, request, argument);
	return stream < 0 ? -errno : stream;
}

static int explain_open(const struct gpu *gpu, const struct sampler *sampler, int err)
{
	const enum gputap_unit unit = sampler->unit;

	if (sampler->query && err == -ENOENT)
		return gputap_fail(err, "%s: the DRM file has no exec queue or context %u",
				   gpu->address.text, sampler->query->queue);
	if (err == -EACCES)
		return gpu_fail_paranoid(gpu);
	if (err == -EDOM)
		return gpu_fail_sample_rate(gpu);
	if (unit == GPUTAP_UNIT_OA)
		return gpu_fail_call(gpu, err, "open an OA stream");
	if (err == -EOPNOTSUPP)
		return gpu_fail_no_stall(gpu);
	return gpu_fail_call(gpu, err, "open a stall stream");
}

int gpu_stream_open(const struct gpu *gpu, const struct sampler *sampler, uint32_t wait_records)
{
	int config = sampler->config ? gpu_config_get(gpu, sampler->config) : 0;
	int stream, err;

	if (config < 0)
		return config;
	stream = gpu_stream_ops(gpu, sampler->unit)->open(gpu, sampler, config, wait_records);
	/*
	 * The stream holds its own reference to the set. Drop ours now, so that a crash leaks
	 * nothing.
	 */
	if (sampler->config)
		gpu_config_put(gpu, sampler->config, config);
	if (stream < 0)
		return explain_open(gpu, sampler, stream);
	if (sampler->opener)
		return 0;

	/* xe's open ioctl has no flags for close-on-exec and non-blocking. */
	err = fcntl(stream, F_SETFD, FD_CLOEXEC);
	if (!err)
		err = fcntl(stream, F_SETFL, O_NONBLOCK);
	if (!err)
		return stream;
	err = -errno;
	close(stream);
	return gpu_fail_call(gpu, err, "set up a stream");
}

int stream_enable(int stream, bool enable)
{
	return ioctl(stream, enable ? STREAM_IOCTL_ENABLE : STREAM_IOCTL_DISABLE, 0) ? -errno : 0;
}

int gpu_stream_enable(const struct gpu *gpu, int stream, bool enable)
{
	int err = stream_enable(stream, enable);

	return err ? gpu_fail_call(gpu, err, enable ? "start sampling" : "stop sampling") : 0;
}

ssize_t gpu_stream_read(const struct gpu *gpu, const struct sampler *sampler, int stream,
			void *data, struct sampler_loss *loss)
{
	const struct stream_ops *ops = gpu_stream_ops(gpu, sampler->unit);
	unsigned int tries;

	for (tries = 0; tries < MAX_READ_TRIES; tries++) {
		ssize_t got = read(stream, data, sampler->buffer_bytes);
		int err;

		if (got >= 0 && ops->extract_records)
			return ops->extract_records(sampler, data, got, loss);
		if (got >= 0)
			return got % sampler->record_bytes ? -EPROTO : got;
		if (errno == EAGAIN || errno == EINTR)
			break;
		err = errno == EIO && ops->handle_eio ? ops->handle_eio(stream, loss) : -errno;
		if (err)
			return err;
	}
	return 0;
}

size_t gpu_stream_reread(const struct gpu *gpu, const struct sampler *sampler, int stream,
			 void *data, size_t bytes, struct sampler_loss *loss)
{
	const struct stream_ops *ops = gpu_stream_ops(gpu, sampler->unit);
	ssize_t got;

	if (!ops->replays_twice || bytes == sampler->buffer_bytes)
		return 0;
	got = read(stream, (char *)data + bytes, sampler->buffer_bytes - bytes);
	/* The driver reports an overflow only once. */
	if (got < 0 && errno == EIO)
		ops->handle_eio(stream, loss);
	return MAX(got, 0);
}
