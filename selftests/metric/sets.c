// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "sets.h"

struct gputap_oa_device make_device(uint32_t pci_id, unsigned int cores)
{
	struct gputap_oa_device device = {
		.size = sizeof(device),
		.timestamp_hz = TICK_HZ,
		.min_hz = 300000000,
		.max_hz = 2000000000,
		.pci_id = pci_id,
		.revision = 4,
		.compute_engines = 2,
		.copy_engines = 3,
		.l3_banks = 8,
	};

	while (cores--)
		device.core_eus[cores] = 0xffff;
	return device;
}

struct gputap_source *open_published(uint32_t pci_id)
{
	const struct gputap_oa_device device = make_device(pci_id, 6);
	struct gputap_source *source;

	must(gputap_source_open_oa(&device, NULL, &source));
	return source;
}

struct gputap_source *open_text(const struct gputap_oa_device *device, const char *text)
{
	int fd = must(or_errno(memfd_create("sets", 0)));
	struct gputap_source *source;
	char path[PATH_BYTES];

	must(or_errno(write(fd, text, strlen(text))));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	must(gputap_source_open_oa(device, path, &source));
	return source;
}

int find_set(struct gputap_source *source, const char *name, struct gputap_group **group)
{
	return gputap_source_find_group(source, name, GPUTAP_SAMPLING_TIME, group);
}

struct gputap_metric *metric_of(struct gputap_source *source, const char *set, const char *name)
{
	struct gputap_metric *metric;
	struct gputap_group *group;

	must(find_set(source, set, &group));
	must(gputap_group_find_metric(group, name, &metric));
	return metric;
}
