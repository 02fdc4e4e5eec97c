// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "guest.h"
#include "unit.h"

/* xe and i915 agree on it. */
#define STREAM_ENABLE _IO('i', 0x0)

const struct unit_driver *driver;

static void __attribute__((constructor)) choose_driver(void)
{
	driver = access("/sys/module/i915", F_OK) ? &unit_xe : &unit_standin;
}

uint64_t unit_buffer_bytes(void)
{
	return (uint64_t)driver->cores * MODEL_XECORE_RECORDS * MODEL_RECORD_BYTES;
}

int unit_open_device(unsigned int unit)
{
	char node[MODEL_NAME_BYTES];

	return driver->get_node(unit, node) ?: or_errno(open(node, O_RDWR | O_CLOEXEC));
}

int unit_open_stream(unsigned int unit)
{
	int drm_fd = unit_open_device(unit), stream_fd;

	if (drm_fd < 0)
		return drm_fd;
	stream_fd = driver->open_stream(unit, drm_fd);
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

static int tell_driver(unsigned int unit, const char *file)
{
	char address[MODEL_NAME_BYTES], path[PATH_BYTES];

	snprintf(path, sizeof(path), "/sys/bus/pci/drivers/%s/%s", driver->name, file);
	return driver->get_address(unit, address) ?: write_text(path, address);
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
