// SPDX-License-Identifier: MIT
/* Opens a perf event, and explains the kernel's refusals. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "driver/counters.h"

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"
#define ALLOW_ALL "allow everyone with 'sudo sysctl kernel.perf_event_paranoid=0'"
/* Debian added this level, and its derivatives have it too. */
#define PARANOID_ADMIN_ONLY 3

static int fail_permission(int err)
{
	char text[PMU_TEXT_BYTES];
	long level;

	if (sysfs_read_text(PARANOID_FILE, text, sizeof(text)))
		return gputap_fail(err, "no right to count, and %s; run as root",
				   gputap_last_error());

	level = strtol(text, NULL, 10);
	if (err == -EPERM || level <= 0)
		return gputap_fail(
			err,
			"a seccomp filter or a security module forbids perf_event_open(); in a container, add CAP_PERFMON ('--cap-add PERFMON')");
	if (level >= PARANOID_ADMIN_ONLY)
		return gputap_fail(
			err,
			"no right to count: kernel.perf_event_paranoid is %ld, at which Debian's kernels demand CAP_SYS_ADMIN, and CAP_PERFMON is not enough; run as root, or " ALLOW_ALL,
			level);
	return gputap_fail(
		err,
		"no right to count: kernel.perf_event_paranoid is %ld; run as root, grant CAP_PERFMON ('sudo setcap cap_perfmon+ep PROGRAM'), or " ALLOW_ALL,
		level);
}

static const char *cause_of(int err)
{
	switch (err) {
	case -ENOENT:
		return "; it has no such event, GT or engine";
	case -ENODEV:
		return "; it has no such engine, its driver is unbound, or its CPU is offline";
	case -EINVAL:
		return "; it takes no such terms, or the GPU did not wake";
	case -EMFILE:
		return "; raise the limit with 'ulimit -n'";
	default:
		return "";
	}
}

int pmu_open(const struct pmu *pmu, const struct pmu_event *event, int leader, unsigned int flags)
{
	struct perf_event_attr attr = {
		.type = pmu->type,
		.size = sizeof(attr),
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader < 0,
		.pinned = !!(flags & PMU_OPEN_PINNED),
	};
	int fd, err;

	if (flags & PMU_OPEN_GROUP)
		attr.read_format |= PERF_FORMAT_GROUP;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, pmu->cpu, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		return fd;

	err = -errno;
	if (err == -EACCES || err == -EPERM)
		return fail_permission(err);
	return gputap_fail(err, "the PMU %s refuses config %#llx: %s%s", pmu->name, attr.config,
			   strerror(-err), cause_of(err));
}
