// SPDX-License-Identifier: MIT
/*
 * Joins a tile's stream in the module, or publishes it if there is none. Other processes may be
 * doing the same at the same time.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/drain.h"
#include "base/error.h"
#include "base/util.h"
#include "module/module.h"

#define MIB (1024 * 1024ULL)
#define DEFAULT_RING_BYTES (64 * MIB)
#define MAX_DRAIN_INTERVAL_NS (20 * NSEC_PER_MSEC)
/* One descriptor for each page: the default ring then holds 82 s of small batches. */
#define BYTES_PER_BATCH 4096
#define MIN_BATCHES 4096

#define RETRY_US 5000
/*
 * How long to retry while the driver's stream is open elsewhere: another process has opened it and
 * not yet shared it, or a forked child holds a copy of our fd.
 */
#define BUSY_TIMEOUT_NS NSEC_PER_SEC
/* How long to wait for another process that is allocating the ring. */
#define SETUP_TIMEOUT_NS (30 * NSEC_PER_SEC)

/* A power of two that is at least @wanted (0 for the default), and holds at least two drains. */
static uint64_t choose_ring_bytes(uint64_t wanted, uint64_t read_max)
{
	uint64_t bytes = 1;

	wanted = wanted ? MAX(wanted, 2 * read_max) : MAX(DEFAULT_RING_BYTES, 4 * read_max);
	while (bytes < wanted && bytes <= UINT64_MAX / 2)
		bytes *= 2;
	return bytes;
}

/* Has the module open the driver's stream. That way, no unbind finds the file in this process. */
struct module_opener {
	struct stream_opener opener;
	int fd;
	struct gputap_ioc_open args;
	int module_error; /* why the call failed, unless that was the driver's doing */
};

static int open_in_module(struct stream_opener *opener, unsigned long request, void *argument)
{
	struct module_opener *module = container_of(opener, struct module_opener, opener);

	module->args.request = request;
	module->args.argument = (uintptr_t)argument;
	if (!gpu_ioctl(module->fd, GPUTAP_IOC_OPEN, &module->args))
		return 0;
	if (!module->args.driver_error)
		module->module_error = -errno;
	return -errno;
}

bool module_cannot_publish(int err)
{
	return err == -ENOEXEC || err == -ETIMEDOUT || err == -EMEDIUMTYPE || err == -EPERM;
}

static int explain_open(const struct gpu *gpu, const struct module_opener *module)
{
	const uint64_t mib = module->args.attach.data_bytes / MIB;
	const int err = module->module_error;
	struct gputap_ioc_info limits = {};

	ioctl(module->fd, GPUTAP_IOC_INFO, &limits);
	switch (err) {
	case -E2BIG:
		return gputap_fail(
			err,
			"a ring of %" PRIu64
			" MiB is above the limit of %llu MiB; ask for less, or raise /sys/module/gputap/parameters/max_ring_mib",
			mib, limits.max_ring_bytes / MIB);
	case -EDQUOT:
		return gputap_fail(
			err,
			"a ring of %" PRIu64
			" MiB does not fit, since all rings hold %llu of the %llu MiB allowed; ask for less, or raise /sys/module/gputap/parameters/max_total_mib. Root finds their holders in /sys/kernel/debug/gputap/rings",
			mib, limits.total_bytes / MIB, limits.max_total_bytes / MIB);
	case -EPERM:
		return gputap_fail(
			err,
			"a ring of %" PRIu64
			" MiB is above this user's limit on locked memory; raise 'ulimit -l', or grant CAP_PERFMON",
			mib);
	case -ENOMEM:
		return gputap_fail(
			err,
			"no memory for a ring of %" PRIu64
			" MiB; ask for less, raise the cgroup's memory limit, or use direct mode",
			mib);
	case -ENOEXEC:
	case -ETIMEDOUT:
		return gputap_fail(
			err,
			"the module cannot load its donor program; name any program in /sys/module/gputap/parameters/donor");
	case -EMEDIUMTYPE:
		return gputap_fail(
			err,
			"the module cannot take this driver's stream, as happens when the driver is built into the kernel");
	case -ENODEV:
		return gpu_fail_call(gpu, err, "open a stream");
	case -ESHUTDOWN:
		return gputap_fail(err, "the system is going to sleep; try again when it is awake");
	default:
		return gputap_fail(err, "the module cannot take the stream: %s", strerror(-err));
	}
}

/* Drain an OA unit four times in the time that its buffer takes to fill, within fixed limits. */
static uint64_t choose_interval_ns(const struct sampler *sampler)
{
	uint64_t ticks = sampler->buffer_bytes / sampler->record_bytes / 4 * sampler->period_cycles;

	if (sampler->unit != GPUTAP_UNIT_OA)
		return DRAIN_INTERVAL_NS;
	return MIN(MAX(ticks * 1000 / sampler->clock_hz * NSEC_PER_MSEC, DRAIN_INTERVAL_NS),
		   MAX_DRAIN_INTERVAL_NS);
}

static struct gputap_ioc_attach describe_ring(const struct module_request *request)
{
	const struct sampler *sampler = &request->sampler;
	struct gputap_ioc_attach args = {
		.stream_fd = -1,
		.drm_fd = request->gpu->fd,
		.data_bytes = choose_ring_bytes(request->ring_bytes, sampler->buffer_bytes),
		.read_max = sampler->buffer_bytes,
		.interval_ns = choose_interval_ns(sampler),
		.silence_ns = sampler_silence_ns(sampler),
		.desc = {
			.unit = sampler->unit,
			.instance = module_instance(sampler),
			.tile = sampler->tile,
			.record_bytes = sampler->record_bytes,
			.layout = sampler->layout,
			.period = sampler->period_cycles,
			.clock_hz = sampler->clock_hz,
		},
	};

	if (request->metric_set)
		memcpy(args.desc.metric_set, request->metric_set, sizeof(args.desc.metric_set));
	args.batch_count = MIN(MAX(args.data_bytes / BYTES_PER_BATCH, MIN_BATCHES),
			       GPUTAP_MAX_BATCHES);
	return args;
}

static int open_stream(const struct module_request *request, int fd)
{
	struct module_opener module = {
		.opener.open = open_in_module,
		.fd = fd,
		.args.attach = describe_ring(request),
	};
	struct sampler sampler = request->sampler;
	int err;

	sampler.opener = &module.opener;
	err = gpu_stream_open(request->gpu, &sampler, 1);
	return module.module_error ? explain_open(request->gpu, &module) : err;
}

static int publish(const struct module_request *request, int fd)
{
	uint64_t deadline = gputap_clock_ns() + BUSY_TIMEOUT_NS;

	while (ioctl(fd, GPUTAP_IOC_PUBLISH, 0)) {
		/* Our stream has ended already, or the unit's previous one is still ending. */
		if (errno == EPIPE || errno == EEXIST)
			return -EAGAIN;
		if (errno != EBUSY)
			return gpu_fail_call(request->gpu, -errno, "hand its stream over");
		if (gputap_clock_ns() > deadline)
			return gputap_fail(
				-ETXTBSY,
				"a child that was forked during the open holds a copy of the driver's stream; end it and try again");
		usleep(RETRY_US);
	}
	return 0;
}

/*
 * Joins the stream, or else opens and publishes it. -EAGAIN and -EBUSY mean that the caller
 * should retry; it sets the message if it gives up.
 */
static int try_join(const struct module_request *request, int fd, bool *joined)
{
	const struct gputap_address *address = &request->gpu->address;
	struct gputap_ioc_join args = {
		.unit = request->sampler.unit,
		.instance = module_instance(&request->sampler),
		.drm_fd = request->gpu->fd,
	};
	int err;

	memcpy(args.device, address->text, strlen(address->text));
	*joined = !ioctl(fd, GPUTAP_IOC_JOIN, &args);
	if (*joined)
		return 0;

	switch (errno) {
	case ENOENT:
		if (request->join_only)
			return gputap_fail(
				-ENOENT,
				"%s: no stream runs on its %s; 'gputap serve -e EVENT' keeps one running",
				address->text, unit_name(request->sampler.unit));
		err = open_stream(request, fd);
		if (err)
			return err;
		return publish(request, fd);
	case EAGAIN:
		return -EAGAIN;
	case EACCES:
		return gputap_fail(
			-EACCES,
			"%s: no right to join the running stream; run as root, grant CAP_PERFMON ('sudo setcap cap_perfmon+ep PROGRAM'), or join the group that /sys/module/gputap/parameters/group names",
			address->text);
	case EUSERS:
		return gputap_fail(-EUSERS, "%s: the stream has its limit of %d readers; end some",
				   address->text, GPUTAP_MAX_READERS);
	default:
		return gputap_fail(-errno, "%s: cannot join the stream: %s", address->text,
				   strerror(errno));
	}
}

int module_join(const struct module_request *request, bool *joined)
{
	uint64_t begin = gputap_clock_ns(), busy_since = 0;

	for (;;) {
		int fd = module_open(), err;
		uint64_t now;

		if (fd < 0)
			return fd;
		err = try_join(request, fd, joined);
		if (!err)
			return fd;
		/* A forked child may hold the file, so closing it is not enough. */
		ioctl(fd, GPUTAP_IOC_LEAVE, 0);
		close(fd);
		if (err != -EAGAIN && err != -EBUSY)
			return err;

		now = gputap_clock_ns();
		if (err != -EBUSY)
			busy_since = 0;
		else if (!busy_since)
			busy_since = now;
		if (busy_since && now - busy_since > BUSY_TIMEOUT_NS)
			return gpu_fail_held(request->gpu, request->sampler.unit);
		if (now - begin > SETUP_TIMEOUT_NS)
			return gputap_fail(
				-EBUSY,
				"%s: another process began to publish the stream and has not finished; continue or end it",
				request->gpu->address.text);
		usleep(RETRY_US);
	}
}
