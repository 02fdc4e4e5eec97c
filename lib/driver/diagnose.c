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
#define RUN_MODPROBE \
	"no driver is bound; run 'modprobe %s', and if it is loaded already, see what 'dmesg' says"

#define gpu_fail(gpu, err, format, ...)                                                \
	gputap_fail(err, "%s (%s): " format, (gpu)->address.text, (gpu)->family->name, \
		    ##__VA_ARGS__)

const char *unit_name(enum gputap_unit unit)
{
	return unit == GPUTAP_UNIT_OA ? "OA unit" : "stall sampler";
}

enum module_state {
	MODULE_MAY_KNOW_GPU,
	MODULE_LACKS_GPU,
	MODULE_IS_MISSING,
};

static bool is_built_in(const char *module)
{
	char folder[PATH_MAX], state[PATH_MAX];

	snprintf(folder, sizeof(folder), "/sys/module/%s", module);
	snprintf(state, sizeof(state), "/sys/module/%s/initstate", module);
	return !access(folder, F_OK) && access(state, F_OK);
}

/* By depmod's list of the PCI ids of each module, which leaves out a driver that is built in. */
static enum module_state find_module(const struct gpu *gpu, const char *release, const char *module)
{
	enum module_state found = MODULE_IS_MISSING;
	char path[PATH_MAX], line[LINE_MAX], id[32], ending[32];
	FILE *list;

	if (is_built_in(module))
		return MODULE_MAY_KNOW_GPU;
	snprintf(path, sizeof(path), "/lib/modules/%s/modules.alias", release);
	list = fopen(path, "re");
	if (!list)
		return MODULE_MAY_KNOW_GPU;
	snprintf(id, sizeof(id), "pci:v00008086d%08X", gpu->pci_id);
	snprintf(ending, sizeof(ending), " %s\n", module);
	while (found != MODULE_MAY_KNOW_GPU && fgets(line, sizeof(line), list))
		if (strstr(line, ending))
			found = strstr(line, id) ? MODULE_MAY_KNOW_GPU : MODULE_LACKS_GPU;
	fclose(list);
	return found;
}

/* A GPU with no row is older or newer than the table, and i915 knows all the older ones. */
static const char *module_for(const struct gpu *gpu, const char *release)
{
	if (gpu->family->graphics_version)
		return gpu->family->stall == STALL_XE ? "xe" : "i915";
	return find_module(gpu, release, "i915") == MODULE_MAY_KNOW_GPU ? "i915" : "xe";
}

/* A release that takes the GPU with no force_probe, and samples all its units. */
static const char *kernel_for(const struct gpu_family *family)
{
	if (!family->graphics_version || family->graphics_version >= NOVA_LAKE_VERSION)
		return "the newest Linux";
	if (family->graphics_version >= PANTHER_LAKE_VERSION)
		return "Linux 6.18 or later";
	return family->stall == STALL_XE ? "Linux 6.15 or later" : "Linux 6.12 or later";
}

int gpu_fail_no_driver(const struct gpu *gpu)
{
	const char *needed = kernel_for(gpu->family), *module;
	struct utsname system = {};

	if (gpu->family->stall == STALL_I915_PRELIM)
		return gpu_fail(gpu, -ENODEV,
				"no driver is bound; install " BACKPORTS
				" and run 'modprobe i915'");

	uname(&system);
	module = module_for(gpu, system.release);
	switch (find_module(gpu, system.release, module)) {
	case MODULE_LACKS_GPU:
		return gpu_fail(gpu, -ENODEV, OLD_KERNEL "it has no driver for this GPU; boot %s",
				system.release, needed);
	case MODULE_IS_MISSING:
		return gpu_fail(
			gpu, -ENODEV,
			"this kernel (%s) has no %s module; boot %s, with all its modules installed",
			system.release, module, needed);
	default:
		if (gpu->family->stall != STALL_XE)
			return gpu_fail(gpu, -ENODEV, RUN_MODPROBE, module);
		return gpu_fail(gpu, -ENODEV, RUN_MODPROBE "; this GPU takes %s", module, needed);
	}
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
