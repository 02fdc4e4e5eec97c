// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest.h"
#include "unit.h"
#include "vm/standin/control.h"

/* xe and i915 use the same ioctl number. */

const struct unit_driver *driver;

static void __attribute__((constructor)) choose_driver(void)
{
	driver = access("/sys/bus/pci/devices/" STANDIN_ADDRESS, F_OK) ? &unit_xe : &unit_standin;
}

void units_idle(void)
{
	unsigned int unit;

	must(driver->reset());
	for (unit = 0; unit < UNITS; unit++)
		must(driver->set_rate(unit, 0));
}

void units_restore(void)
{
	unsigned int unit;

	for (unit = 0; unit < UNITS; unit++) {
		must(unit_bind(unit));
		unit_share_node(unit, false);
		must(eventually(!unit_enabled(unit)) ? 0 : -ETIMEDOUT);
	}
	must(driver->reset());
}

int unit_open_device(unsigned int unit)
{
	char node[MODEL_NAME_BYTES];

	return driver->get_node(unit, node) ?: or_errno(open(node, O_RDWR | O_CLOEXEC));
}

int unit_open_stream_on(unsigned int unit, int drm_fd)
{
	struct open_ioctl call;
	int fd;

	driver->prepare_open(unit, &call);
	fd = or_errno(ioctl(drm_fd, call.request, call.argument));
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

int unit_open_stream(unsigned int unit)
{
	int drm_fd = unit_open_device(unit), stream_fd;

	if (drm_fd < 0)
		return drm_fd;
	stream_fd = unit_open_stream_on(unit, drm_fd);
	close(drm_fd);
	return stream_fd;
}

int unit_enable(int stream_fd)
{
	return or_errno(ioctl(stream_fd, STREAM_ENABLE, 0));
}

bool unit_enabled(unsigned int unit)
{
	bool enabled;

	must(driver->get_enabled(unit, &enabled));
	return enabled;
}

bool unit_free(unsigned int unit)
{
	int stream_fd = unit_open_stream(unit);

	return stream_fd != -EBUSY && !close(must(stream_fd));
}

uint64_t unit_produced(unsigned int unit)
{
	uint64_t records;

	must(driver->get_produced(unit, &records));
	return records;
}

uint64_t unit_dropped(unsigned int unit)
{
	uint64_t records;

	must(driver->get_dropped(unit, &records));
	return records;
}

uint32_t unit_period(unsigned int unit)
{
	uint32_t cycles;

	must(driver->get_period(unit, &cycles));
	return cycles;
}

void unit_share_node(unsigned int unit, bool share)
{
	char node[MODEL_NAME_BYTES];

	must(driver->get_node(unit, node));
	must(or_errno(chmod(node, share ? 0666 : 0600)));
}

void unit_reset_gt(unsigned int unit)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/sys/kernel/debug/dri/%s/gt0/force_reset_sync",
		 driver->addresses[unit]);
	must(write_text(path, "1"));
}

static int tell_driver(unsigned int unit, const char *file)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/sys/bus/pci/drivers/%s/%s", driver->name, file);
	return write_text(path, driver->addresses[unit]);
}

int unit_unbind(unsigned int unit)
{
	return tell_driver(unit, "unbind");
}

int unit_bind(unsigned int unit)
{
	char node[MODEL_NAME_BYTES];

	return driver->get_node(unit, node) ? tell_driver(unit, "bind") : 0;
}
