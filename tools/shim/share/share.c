// SPDX-License-Identifier: MIT
/*
 * Decides what a program gets when it opens a stream. The driver has answered first, so it has
 * judged the program's rights and most of its arguments. Documentation/sharing.md gives the rules.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "module/module.h"
#include "request.h"
#include "share.h"
#include "trace/variables.h"

/* Level Zero retries EBUSY for ever, and stops at any other error. So no refusal here is EBUSY. */
#define NOT_SHAREABLE (-EOPNOTSUPP)

#define tell_user(format, ...) dprintf(STDERR_FILENO, "gputap: " format "\n", ##__VA_ARGS__)

static int refuse(const struct gpu *gpu, const struct stream_request *request, const char *setting)
{
	tell_user(
		"%s: this program cannot share the running %s, as it asks for %s; end the readers that 'gputap list' shows",
		gpu->address.text, unit_name(request->sampler.unit), setting);
	return NOT_SHAREABLE;
}

/* The setting of @request that the running stream @desc cannot serve, or NULL. */
static const char *find_conflict(const struct stream_request *request,
				 const struct gputap_stream_desc *desc)
{
	const struct sampler *sampler = &request->sampler;

	if (!module_desc_is_valid(desc) || desc->layout != sampler->layout)
		return "another format of records";
	if (sampler->unit == GPUTAP_UNIT_STALL)
		return NULL;
	if (memcmp(desc->metric_set, request->metric_set, sizeof(desc->metric_set)) != 0)
		return "another metric set";
	return sampler->period_cycles % desc->period ? "a shorter period" : NULL;
}

/* Make @fd, which has joined a stream, answer as the file that the driver would have opened. */
static int become_client(const struct gpu *gpu, const struct stream_request *request, int fd)
{
	const struct sampler *sampler = &request->sampler;
	struct gputap_ioc_driver_protocol protocol = {
		.wait_records = request->wait_records,
		.stride = 1,
		.buffer_bytes = request->buffer_bytes,
	};
	struct gputap_ring_params params;
	const char *conflict;

	if (ioctl(fd, GPUTAP_IOC_PARAMS, &params))
		return -errno;
	conflict = find_conflict(request, &params.desc);
	if (conflict)
		return refuse(gpu, request, conflict);

	if (sampler->unit == GPUTAP_UNIT_OA)
		protocol.stride = sampler->period_cycles / params.desc.period;
	else if (sampler->period_cycles != params.desc.period)
		tell_user(
			"%s: this program gets a sample every %llu cycles, as the other readers do, and not every %" PRIu64,
			gpu->address.text, params.desc.period, sampler->period_cycles);

	if (ioctl(fd, GPUTAP_IOC_DRIVER_PROTOCOL, &protocol))
		return -errno;
	if (!request->close_on_exec && fcntl(fd, F_SETFD, 0))
		return -errno;
	if (request->nonblocking && fcntl(fd, F_SETFL, O_NONBLOCK))
		return -errno;
	return request->starts_enabled ? stream_enable(fd, true) : 0;
}

/* The ring must hold as much as the buffer that the program asked for. 0 is the default. */
static uint64_t ring_bytes_for(const struct stream_request *request)
{
	const uint64_t drain_bytes = request->sampler.buffer_bytes;

	return request->buffer_bytes > 2 * drain_bytes ? request->buffer_bytes + drain_bytes : 0;
}

/* Join or publish the stream. @result is the driver's answer, whose file is closed by now. */
static int open_shared(const struct gpu *gpu, const struct stream_request *request, int result)
{
	const struct module_request join = {
		.gpu = gpu,
		.sampler = request->sampler,
		.metric_set = request->sampler.unit == GPUTAP_UNIT_OA ? request->metric_set : NULL,
		.ring_bytes = ring_bytes_for(request),
		.join_only = result == -EACCES,
	};
	static atomic_flag told = ATOMIC_FLAG_INIT;
	bool joined;
	int fd, err;

	fd = module_join(&join, &joined);
	if (fd >= 0) {
		err = become_client(gpu, request, fd);
		if (!err)
			return fd;
		close(fd);
		return err;
	}

	if (result == -EACCES)
		return result;
	if (fd == -EACCES || fd == -EUSERS) {
		tell_user("%s", gputap_last_error());
		return -EACCES;
	}
	/* Another program holds the unit, or no ring can be had. Go on as without gputap. */
	if (fd != -EBUSY && !atomic_flag_test_and_set(&told))
		tell_user("this program's stream is not shared: %s", gputap_last_error());
	return SHARE_OPEN_AGAIN;
}

/* Whether the recorder that runs this program holds the unit in direct mode. */
static bool recorder_holds_unit(const struct gpu *gpu, const struct sampler *sampler)
{
	const char *held = getenv(HELD_UNITS_VARIABLE);
	char name[HELD_UNIT_BYTES];

	format_held_unit(name, gpu->address.text, sampler_domain(sampler));
	return held && strstr(held, name);
}

static bool module_is_usable(void)
{
	int fd = module_open();

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int decide(const struct gpu *gpu, const struct stream_request *request, int result)
{
	const struct sampler *sampler = &request->sampler;

	if (result == -EBUSY && recorder_holds_unit(gpu, sampler)) {
		tell_user(
			"%s: this program cannot have the %s, which gputap holds in direct mode; record through gputap.ko to share it",
			gpu->address.text, unit_name(sampler->unit));
		return NOT_SHAREABLE;
	}
	if (request->unshareable && result == -EBUSY && module_holds_unit(gpu, sampler))
		return refuse(gpu, request, request->unshareable);
	if (request->unshareable || !module_is_usable())
		return result;

	/* Open it again, with the buffer and the polling that every reader relies on. */
	if (result >= 0)
		close(result);
	return open_shared(gpu, request, result);
}

static int may_be_joined(const struct gputap_ioc_list *list,
			 const int32_t *pids __attribute__((unused)),
			 void *context __attribute__((unused)))
{
	return list->pid_count > 0;
}

/* Whether the driver's answer leaves anything to do. If so, it has also read @argument. */
static bool is_of_interest(const struct gpu *gpu, unsigned long request, const void *argument,
			   int result)
{
	const struct xe_observation *observation = argument;
	const bool is_xe = (uint32_t)request == XE_IOCTL_OBSERVATION;

	if (is_xe != (gpu->ops == &xe_ops))
		return false;
	if (is_xe && observation->observation_op != XE_OBSERVE_OPEN)
		return false;
	/* A member of the module's group may join a stream that the driver would not let it start. */
	return result != -EACCES || module_for_each_stream(gpu, may_be_joined, NULL) > 0;
}

int share_stream(int drm_fd, unsigned long request, const void *argument, int result)
{
	struct stream_request *wanted;
	struct gpu gpu;
	int err;

	if (result < 0 && result != -EBUSY && result != -EACCES)
		return result;
	if (!gpu_from_fd(drm_fd, &gpu) || !is_of_interest(&gpu, request, argument, result))
		return result;
	wanted = calloc(1, sizeof(*wanted));
	if (!wanted)
		return result;

	err = gpu.ops == &xe_ops ? xe_read_request(&gpu, argument, wanted) :
				   i915_read_request(&gpu, argument, wanted);
	if (!err)
		result = decide(&gpu, wanted, result);
	else if (err == -EINVAL && result == -EBUSY && module_is_usable())
		result = err;
	free(wanted);
	return result;
}

static int take_stall_period(const struct gputap_ioc_list *list,
			     const int32_t *pids __attribute__((unused)), void *period)
{
	if (!list->pid_count || list->params.desc.unit != GPUTAP_DESC_UNIT_STALL)
		return 0;
	*(uint64_t *)period = list->params.desc.period;
	return 1;
}

/* The program then picks the period that it will get, and reports it rightly. */
void share_edit_periods(int drm_fd, struct xe_eu_stall *answer)
{
	uint64_t period;
	struct gpu gpu;

	if (!gpu_from_fd(drm_fd, &gpu) || gpu.ops != &xe_ops ||
	    module_for_each_stream(&gpu, take_stall_period, &period) <= 0)
		return;
	answer->num_sampling_rates = 1;
	answer->sampling_rates[0] = period;
}

void share_explain_refused_config(int fd)
{
	char path[32], target[sizeof("/dev/gputap") + 1] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (readlink(path, target, sizeof(target) - 1) > 0 && !strcmp(target, "/dev/gputap"))
		tell_user(
			"this program cannot change the metric set of a shared stream; run it without gputap, or with 'record --no-shim'");
}
