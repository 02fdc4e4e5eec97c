// SPDX-License-Identifier: MIT
/* A file of metric sets. Each group that it gives must come back from its saved text. */
#include <unistd.h>

#include "fuzz.h"

#define MAX_GROUPS 8

static void check_group(struct gputap_group *group)
{
	const struct gputap_oa_deltas deltas = { .pairs = 1, .delta = { 19200, 1950000, 5 } };
	struct gputap_group *copy;
	char *text;

	use_group(group, &deltas);
	if (!gputap_group_info(group)->metric_count)
		return;
	require(!gputap_group_save(group, &text));
	require(!gputap_group_restore(text, strlen(text), &copy));
	require(gputap_group_info(copy)->metric_count == gputap_group_info(group)->metric_count);
	gputap_group_destroy(copy);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	const struct gputap_oa_device device = { .size = sizeof(device),
						 .timestamp_hz = 19200000,
						 .pci_id = 0x9a49,
						 .core_eus = { 0xffff, 0xffff } };
	struct memory_file file = memory_file(data, bytes);
	struct gputap_group *groups[MAX_GROUPS];
	struct gputap_source *source;
	uint32_t count = MAX_GROUPS;

	forget_error();
	require(!gputap_source_open_oa(&device, file.path, &source));
	succeeded(gputap_source_find_group(source, "Unpublished", GPUTAP_SAMPLING_TIME, groups));
	if (succeeded(gputap_source_groups(source, &count, groups)))
		while (count--)
			check_group(groups[count]);
	gputap_source_close(source);
	close(file.fd);
	return 0;
}
