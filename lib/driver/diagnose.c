// SPDX-License-Identifier: MIT
/* Why a GPU cannot be sampled, and what to do about it. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "driver/driver.h"

#define BACKPORTS "Intel's out-of-tree i915 (package intel-i915-dkms)"
#define PANTHER_LAKE_VERSION 3000
#define NOVA_LAKE_VERSION 3004
#define OLD_KERNEL "this kernel (%s) is too old: "
#define RUN_MODPROBE(module)                        \
	"no driver is bound; run 'modprobe " module \
	"', and if it is loaded already, see what 'dmesg' says"

#define gpu_fail(gpu, err, format, ...)                                                \
	gputap_fail(err, "%s (%s): " format, (gpu)->address.text, (gpu)->family->name, \
		    ##__VA_ARGS__)

const char *unit_name(enum gputap_unit unit)
{
	return unit == GPUTAP_UNIT_OA ? "OA unit" : "stall sampler";
}

enum xe_module {
	XE_MAY_KNOW_GPU,
	XE_LACKS_GPU,
	XE_IS_MISSING,
};

/* By depmod's list of the PCI ids of each module, which leaves out a driver that is built in. */
static enum xe_module find_xe_module(const struct gpu *gpu, const char *release)
{
	enum xe_module found = XE_IS_MISSING;
	char path[PATH_MAX], line[LINE_MAX], id[32];
	FILE *list;

	if (!access("/sys/module/xe", F_OK) && access("/sys/module/xe/initstate", F_OK))
		return XE_MAY_KNOW_GPU;
	snprintf(path, sizeof(path), "/lib/modules/%s/modules.alias", release);
	list = fopen(path, "re");
	if (!list)
		return XE_MAY_KNOW_GPU;
	snprintf(id, sizeof(id), "pci:v00008086d%08X", gpu->pci_id);
	while (found != XE_MAY_KNOW_GPU && fgets(line, sizeof(line), list))
		if (strstr(line, " xe\n"))
			found = strstr(line, id) ? XE_MAY_KNOW_GPU : XE_LACKS_GPU;
	fclose(list);
	return found;
}

/* A release that takes the GPU with no force_probe, and samples its stalls. */
static const char *kernel_for(const struct gpu_family *family)
{
	if (family->graphics_version < PANTHER_LAKE_VERSION)
		return "Linux 6.15 or later";
	if (family->graphics_version < NOVA_LAKE_VERSION)
		return "Linux 6.18 or later";
	return "the newest Linux";
}

static int fail_no_xe(const struct gpu *gpu)
{
	const char *needed = kernel_for(gpu->family);
	struct utsname system = {};

	uname(&system);
	switch (find_xe_module(gpu, system.release)) {
	case XE_LACKS_GPU:
		return gpu_fail(gpu, -ENODEV, OLD_KERNEL "it has no driver for this GPU; boot %s",
				system.release, needed);
	case XE_IS_MISSING:
		return gpu_fail(
			gpu, -ENODEV,
			"this kernel (%s) has no xe module; boot %s, with all its modules installed",
			system.release, needed);
	default:
		return gpu_fail(gpu, -ENODEV, RUN_MODPROBE("xe") "; this GPU takes %s", needed);
	}
}

int gpu_fail_no_driver(const struct gpu *gpu)
{
	if (gpu->family->stall == STALL_I915_PRELIM)
		return gpu_fail(gpu, -ENODEV,
				"no driver is bound; install " BACKPORTS
				" and run 'modprobe i915'");
	if (gpu->family->stall == STALL_XE)
		return fail_no_xe(gpu);
	return gpu_fail(gpu, -ENODEV, RUN_MODPROBE("i915"));
}

int gpu_fail_node(const struct gpu *gpu)
{
	if (!gpu->node[0])
		return gpu_fail(
			gpu, -ENOENT,
			"it has no render node in /dev/dri; in a container, pass that folder in");
	if (gpu->fd == -EACCES)
		return gpu_fail(
			gpu, -EACCES,
			"no permission to open %s; join its group ('sudo usermod -aG render $USER') and log in again",
			gpu->node);
	return gpu_fail(gpu, gpu->fd, "cannot open %s: %s", gpu->node, strerror(-gpu->fd));
}

int gpu_fail_no_stall(const struct gpu *gpu)
{
	return gpu_fail(
		gpu, -EOPNOTSUPP,
		"this GPU has no EU stall sampler; that takes Ponte Vecchio, Lunar Lake, Battlemage or later. 'gputap list' shows the metric sets and counters that it has");
}

int gpu_fail_no_oa(const struct gpu *gpu)
{
	return gpu_fail(
		gpu, -EOPNOTSUPP,
		"the %s driver offers no OA unit on this GPU; that takes Haswell or later, under i915 or under xe with GuC submission, and not a virtual function",
		gpu->driver);
}

int gpu_fail_other_driver(const struct gpu *gpu, enum gputap_unit unit)
{
	const char *needed = gpu->family->stall == STALL_XE ? "xe" : BACKPORTS;

	return gpu_fail(gpu, -ENXIO, "the driver in use, %s%s, has no %s; unbind it, and load %s",
			gpu->ops ? "mainline " : "", gpu->driver,
			unit == GPUTAP_UNIT_OA ? "OA stream for this GPU" : "stall stream", needed);
}

int gpu_fail_old_kernel(const struct gpu *gpu, const char *feature, const char *release)
{
	struct utsname system = {};

	uname(&system);
	return gpu_fail(gpu, -ENOSYS, OLD_KERNEL "its %s driver has no %s; boot Linux %s or later",
			system.release, gpu->driver, feature, release);
}

int gpu_fail_virtual_function(const struct gpu *gpu)
{
	return gpu_fail(
		gpu, -EPERM,
		"this is an SR-IOV virtual function, which cannot sample; record on the host, from the physical function");
}

int gpu_fail_paranoid(const struct gpu *gpu)
{
	return gpu_fail(
		gpu, -EACCES,
		"no right to observe the GPU; run as root, grant CAP_PERFMON ('sudo setcap cap_perfmon+ep PROGRAM'), or allow everyone with 'sudo sysctl %s=0'",
		gpu->ops->paranoid_sysctl);
}

int gpu_fail_sample_rate(const struct gpu *gpu)
{
	return gpu_fail(
		gpu, -EACCES,
		"no right to sample this often; ask for a longer period, grant CAP_PERFMON, or raise the sysctl dev.i915.oa_max_sample_rate");
}

/* The pid of a process that has such a stream file open, or 0 if we can see none. */
static long find_holder(const char *file)
{
	char target[GPU_NAME_BYTES];
	glob_t links;
	long pid = 0;
	size_t i;

	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links))
		links.gl_pathc = 0;
	for (i = 0; i < links.gl_pathc && !pid; i++) {
		ssize_t length = readlink(links.gl_pathv[i], target, sizeof(target) - 1);

		target[length > 0 ? length : 0] = '\0';
		if (!strcmp(target, file))
			pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
	}
	globfree(&links);
	return pid;
}

/* A stream file does not say which GPU it samples, hence the "probably". */
int gpu_fail_held(const struct gpu *gpu, enum gputap_unit unit)
{
	long pid = find_holder(gpu_stream_ops(gpu, unit)->file);

	if (pid)
		return gpu_fail(
			gpu, -EBUSY,
			"the %s is held by a program that does not share it, probably process %ld; end that, or have it sample through gputap.ko",
			unit_name(unit), pid);
	return gpu_fail(
		gpu, -EBUSY,
		"the %s is held by a program that does not share it; 'sudo gputap doctor' names the process",
		unit_name(unit));
}

int gpu_fail_call(const struct gpu *gpu, int err, const char *what)
{
	const char *remedy = "see what 'dmesg' says";

	if (err == -ENODEV)
		remedy = "the GPU was reset or has gone, so open it again";
	else if (err == -EMFILE)
		remedy = "raise the limit with 'ulimit -n'";
	return gpu_fail(gpu, err, "the %s driver failed to %s: %s; %s", gpu->driver, what,
			strerror(-err), remedy);
}
