// SPDX-License-Identifier: MIT
/* What the drivers' stall streams have in common. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "driver/driver.h"

#define STREAM_IOCTL_ENABLE _IO('i', 0x0)
#define STREAM_IOCTL_DISABLE _IO('i', 0x1)

/* Each overflow fails one read, and a fresh one can follow. */
#define MAX_READ_TRIES 4

/* The causes that no change of driver or rights would mend come first. */
int gpu_probe_stall(const struct gpu *gpu, struct stall_caps *caps)
{
	if (gpu_sysfs_exists(gpu, "physfn"))
		return gpu_fail_virtual_function(gpu);
	if (!gpu->driver[0])
		return gpu_fail_no_driver(gpu);
	if (!gpu->ops)
		return gpu->family->stall == STALL_NONE ? gpu_fail_no_unit(gpu) :
							  gpu_fail_other_driver(gpu);
	if (gpu->fd < 0)
		return gpu_fail_node(gpu);
	return gpu->ops->probe_stall(gpu, caps);
}

int gpu_open_stall(const struct gpu *gpu, const struct stall_tile *tile, uint64_t period,
		   uint32_t wait_records)
{
	int stream = gpu->ops->open_stall(gpu, tile, period, wait_records);
	int err;

	if (stream == -EACCES)
		return gpu_fail_paranoid(gpu);
	if (stream == -EOPNOTSUPP)
		return gpu_fail_no_unit(gpu);
	if (stream < 0)
		return gpu_fail_call(gpu, stream, "open a stall stream");

	/* xe has no flags for these. */
	if (!fcntl(stream, F_SETFD, FD_CLOEXEC) && !fcntl(stream, F_SETFL, O_NONBLOCK))
		return stream;
	err = -errno;
	close(stream);
	return gpu_fail_call(gpu, err, "set up a stall stream");
}

int gpu_stream_enable(const struct gpu *gpu, int stream, bool enable)
{
	if (ioctl(stream, enable ? STREAM_IOCTL_ENABLE : STREAM_IOCTL_DISABLE, 0))
		return gpu_fail_call(gpu, -errno, enable ? "start sampling" : "stop sampling");
	return 0;
}

ssize_t gpu_stream_read(const struct gpu *gpu, int stream, void *data, size_t bytes,
			uint64_t *overflows)
{
	unsigned int tries;

	for (tries = 0; tries < MAX_READ_TRIES; tries++) {
		ssize_t got = read(stream, data, bytes);

		if (got >= 0)
			return got % GPUTAP_STALL_RECORD_BYTES ? -EPROTO : got;
		if (errno == EAGAIN || errno == EINTR)
			break;
		if (errno != EIO || !gpu->ops->eio_is_overflow)
			return -errno;
		++*overflows;
	}
	return 0;
}
