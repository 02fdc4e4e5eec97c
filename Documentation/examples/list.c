// SPDX-License-Identifier: MIT
/*
 * Lists the GPUs, their sources and the groups of each source. It needs no rights.
 * Usage: list
 */
#include <err.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_DEVICES 64
#define MAX_SOURCES 8

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void print_source(struct gputap_source *source)
{
	const struct gputap_source_info *info = gputap_source_info(source);
	struct gputap_group **groups;
	uint32_t count = 0, i;

	if (info->status) {
		printf("  %s is unavailable: %s\n", info->name, info->problem);
		return;
	}

	/* With a count of 0, a call that gives a list only tells the length of the list. */
	check(gputap_source_groups(source, &count, NULL));
	if (!count)
		return;
	groups = calloc(count, sizeof(struct gputap_group *));
	if (!groups)
		errx(1, "out of memory");
	check(gputap_source_groups(source, &count, groups));

	for (i = 0; i < count; i++) {
		const struct gputap_group_info *group = gputap_group_info(groups[i]);

		printf("  %s: %s, with %u metrics\n", info->name, group->name, group->metric_count);
	}
	free(groups);
}

static void print_device(const char *address)
{
	struct gputap_source *sources[MAX_SOURCES];
	uint32_t count = MAX_SOURCES, i;
	struct gputap_device *device;

	check(gputap_device_open(address, &device));
	printf("%s: %s\n", address, gputap_device_info(device)->name);
	check(gputap_device_sources(device, &count, sources));
	for (i = 0; i < count; i++)
		print_source(sources[i]);
	gputap_device_close(device);
}

int main(void)
{
	struct gputap_address addresses[MAX_DEVICES];
	uint32_t count = MAX_DEVICES, i;

	check(gputap_device_list(&count, addresses));
	printf("GPUs: %u\n", count);
	for (i = 0; i < count; i++)
		print_device(addresses[i].text);
	return 0;
}
