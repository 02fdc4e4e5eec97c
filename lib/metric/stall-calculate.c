// SPDX-License-Identifier: MIT
/* Calculates the values of the stall group from records, which are bare or in tile chunks. */
#include "base/util.h"
#include "metric/model.h"

static int add_records(void *sums, uint32_t tile, const unsigned char *data, size_t bytes)
{
	return gputap_sums_add_records(((struct gputap_sums **)sums)[tile], data, bytes);
}

/* Returns the number of values, of which it writes the first @capacity unless @values is NULL. */
static size_t write_values(const struct gputap_group *group, struct gputap_sums *sums,
			   union gputap_value *values, size_t capacity)
{
	const size_t width = group->info.metric_count;
	const struct gputap_stall_row *rows;
	size_t count, i;

	rows = gputap_sums_rows(sums, &count);
	count = MIN(count * width, capacity);
	for (i = 0; values && i < count; i++) {
		const struct gputap_metric *metric = group->metrics[i % width];
		const struct gputap_stall_row *row = &rows[i / width];

		values[i].u64 = metric->info.type == GPUTAP_METRIC_IP ? row->ip :
									row->count[metric->field];
	}
	return count;
}

static void write_tiles(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
			struct gputap_sums **sums, size_t *count, union gputap_value *values)
{
	size_t total = 0, capacity = *count ?: SIZE_MAX;
	uint64_t overflows = 0;
	uint32_t tile;

	for (tile = 0; tile < MAX(opts->tiles, 1); tile++) {
		size_t written = write_values(group, sums[tile], *count ? values + total : NULL,
					      capacity - total);

		if (opts->tile_counts && tile < opts->tiles)
			opts->tile_counts[tile] = written;
		overflows += gputap_sums_overflows(sums[tile]);
		total += written;
	}
	if (opts->overflows)
		*opts->overflows = overflows;
	*count = total;
}

int stall_calculate(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
		    const void *data, size_t bytes, size_t *count, union gputap_value *values)
{
	struct gputap_sums *sums[GPUTAP_MAX_TILES] = {};
	uint32_t tile;
	int err = 0;

	if (opts->calculation != GPUTAP_CALCULATE_VALUES)
		return gputap_fail(-EOPNOTSUPP, "stall counts have no maximum values");

	for (tile = 0; tile < MAX(opts->tiles, 1) && !err; tile++)
		err = gputap_sums_create(group->source->info.layout, &sums[tile]);
	if (!err)
		err = walk_chunks(data, bytes, opts->tiles, GPUTAP_STALL_RECORD_BYTES, add_records,
				  sums);
	if (!err)
		write_tiles(group, opts, sums, count, values);

	for (tile = 0; tile < ARRAY_SIZE(sums); tile++)
		gputap_sums_destroy(sums[tile]);
	return err;
}
