// SPDX-License-Identifier: MIT
/* Level Zero's chunks, imported and calculated. The first byte chooses the layout, and raw. */
#include "fuzz.h"

static void calculate(enum gputap_layout layout, const uint8_t *data, size_t bytes)
{
	size_t tile_counts[GPUTAP_MAX_TILES], count = 0, sum = 0, i;
	const struct gputap_calculate_opts opts = { .size = sizeof(opts),
						    .tiles = GPUTAP_MAX_TILES,
						    .tile_counts = tile_counts };
	union gputap_value *values;
	struct gputap_group *group;

	forget_error();
	require(!gputap_group_from_layout(layout, &group));
	if (!succeeded(gputap_group_calculate(group, &opts, data, bytes, &count, NULL)) || !count)
		return;
	values = calloc(count, sizeof(*values));
	require(!gputap_group_calculate(group, &opts, data, bytes, &count, values));
	for (i = 0; i < GPUTAP_MAX_TILES; i++)
		sum += tile_counts[i];
	require(sum == count);
	free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct gputap_import_opts opts = { .format = GPUTAP_IMPORT_LEVEL_ZERO };

	if (!bytes)
		return 0;
	opts.layout = GPUTAP_LAYOUT_PVC + *data % 3;
	opts.flags = *data & 4 ? GPUTAP_WRITER_RAW : 0;
	check_import(&opts, data + 1, bytes - 1);
	calculate(opts.layout, data + 1, bytes - 1);
	return 0;
}
