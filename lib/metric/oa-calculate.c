// SPDX-License-Identifier: MIT
/* Calculates the values of an OA group from reports, or from their summed deltas. */
#include "metric/oa.h"

struct calculation {
	const struct gputap_group *group;
	bool max;
	uint32_t tile;
	const unsigned char *previous;
	union gputap_value *values; /* NULL to count them only */
	size_t count, capacity;
};

/* Write the first @count values of a row. */
static void evaluate(const struct gputap_group *group, const uint64_t *deltas, bool max,
		     union gputap_value *values, size_t count)
{
	union gputap_value all[OA_MAX_COUNTERS];
	const struct oa_set *set = NULL;
	size_t i, j;

	for (i = 0; i < count; i++) {
		const struct oa_counter *counter = to_oa_counter(group->metrics[i]);

		if (counter->set != set) {
			set = counter->set;
			for (j = 0; j < vector_count(&set->counters); j++)
				all[set->order[j]] = equation_evaluate(
					&oa_set_counter(set, set->order[j])->value, deltas, all);
		}
		values[i] = max && counter->max.count ?
				    equation_evaluate(&counter->max, deltas, all) :
				    all[counter->metric.field];
	}
}

int gputap_group_evaluate(const struct gputap_group *group, const struct gputap_oa_deltas *deltas,
			  union gputap_value *values)
{
	if (!group || !deltas || !values)
		return gputap_fail_null();
	if (!gputap_group_oa_info(group))
		return gputap_fail(-EINVAL, "%s is no OA group", group->info.name);
	if (!deltas->pairs)
		return gputap_fail(-ENODATA, "nothing was measured: a value takes two reports");

	evaluate(group, deltas->delta, false, values, group->info.metric_count);
	return 0;
}

static int add_rows(void *context, uint32_t tile, const unsigned char *data, size_t bytes)
{
	struct calculation *c = context;
	const enum gputap_oa_format format = to_oa_group(c->group)->oa.format;
	const size_t report_bytes = gputap_oa_report_bytes(format);
	const unsigned char *report;

	if (tile != c->tile)
		return 0;

	for (report = data; report < data + bytes; c->previous = report, report += report_bytes) {
		size_t width = MIN(c->group->info.metric_count, c->capacity - c->count);

		if (c->previous && c->values && width) {
			struct gputap_oa_deltas deltas = {};

			gputap_oa_accumulate(format, c->previous, report, report_bytes, &deltas);
			evaluate(c->group, deltas.delta, c->max, c->values + c->count, width);
		}
		c->count += c->previous ? width : 0;
	}
	return 0;
}

int oa_calculate(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
		 const void *data, size_t bytes, size_t *count, union gputap_value *values)
{
	const uint32_t report_bytes = gputap_oa_report_bytes(to_oa_group(group)->oa.format);
	struct calculation c = {
		.group = group,
		.max = opts->calculation == GPUTAP_CALCULATE_MAX,
		.values = *count ? values : NULL,
		.capacity = *count ?: SIZE_MAX,
	};

	if (!opts->tiles && bytes % report_bytes)
		return gputap_fail(-EINVAL, "%zu bytes are not whole reports of %u bytes", bytes,
				   report_bytes);

	for (c.tile = 0; c.tile < MAX(opts->tiles, 1); c.tile++) {
		size_t before = c.count;
		int err;

		c.previous = NULL;
		err = walk_chunks(data, bytes, opts->tiles, report_bytes, add_rows, &c);
		if (err)
			return err;
		if (opts->tile_counts && c.tile < opts->tiles)
			opts->tile_counts[c.tile] = c.count - before;
	}
	if (opts->overflows)
		*opts->overflows = 0;
	*count = c.count;
	return 0;
}
