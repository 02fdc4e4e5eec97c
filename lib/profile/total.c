// SPDX-License-Identifier: MIT
/* From OA deltas and counters' readings to values, with the one rule for when there is no value. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/profile.h"

static bool is_idle(const struct gputap_group *group, const struct gputap_oa_deltas *deltas)
{
	size_t i;

	if (gputap_group_oa_info(group)->format != GPUTAP_OA_A45_B8_C8)
		return !deltas->delta[CLOCK_DELTA];
	/* Haswell's reports have no clock, but in each of its sets some counter is one. */
	for (i = CLOCK_DELTA; i < GPUTAP_OA_DELTAS; i++)
		if (deltas->delta[i])
			return false;
	return true;
}

enum gputap_total_state oa_set_state(const struct gputap_group *group,
				     const struct gputap_oa_deltas *deltas, bool lost)
{
	/* Copies of one report make pairs that span no time. */
	if (!deltas->pairs || !deltas->delta[TIMESTAMP_DELTA])
		return lost ? GPUTAP_TOTAL_LOST : GPUTAP_TOTAL_NOT_MEASURED;
	return is_idle(group, deltas) ? GPUTAP_TOTAL_IDLE : GPUTAP_TOTAL_MEASURED;
}

static bool is_share(const struct gputap_metric_info *info)
{
	return info->type == GPUTAP_METRIC_RATIO || !strcmp(info->unit, "percent");
}

static struct gputap_total total_of_metric(const struct gputap_metric_info *info,
					   union gputap_value value,
					   enum gputap_total_state set_state)
{
	const bool is_real = info->value_type == GPUTAP_VALUE_DOUBLE;
	const bool is_zero = is_real ? value.f64 == 0 : !value.u64;
	struct gputap_total total = {
		info->name, info->unit, set_state, info->value_type, value, 0
	};

	/* Time passes on an idle GPU too, so it has a value. A share of no clocks means nothing. */
	if (set_state == GPUTAP_TOTAL_IDLE && !is_zero && !is_share(info))
		total.state = GPUTAP_TOTAL_MEASURED;
	if (total.state == GPUTAP_TOTAL_MEASURED && is_real && !isfinite(value.f64))
		total.state = GPUTAP_TOTAL_NOT_MEASURED;
	return total;
}

/*
 * The deltas to evaluate. They differ only for a sum over tiles, which follows Intel's Metrics
 * Discovery: the counters are added up, and the time and the clocks count once. That would make a
 * share too large, as its equation divides by the EUs of one tile, so it takes every tile's clocks.
 */
struct set_deltas {
	const struct gputap_oa_deltas *for_shares, *for_the_rest;
};

/* Appends a total for each metric of @group to the *@count of @totals. */
static int evaluate_group(struct gputap_group *group, const struct set_deltas *deltas,
			  enum gputap_total_state set_state, struct gputap_total *totals,
			  size_t *count)
{
	uint32_t metric_count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = calloc(metric_count + 1, sizeof(void *));
	union gputap_value *values = calloc(metric_count + 1, 2 * sizeof(*values));
	union gputap_value *shares = values;
	int err = metrics && values ? 0 : gputap_fail_memory();

	if (!err)
		err = gputap_group_metrics(group, &metric_count, metrics);
	if (!err && deltas->for_the_rest->pairs)
		err = gputap_group_evaluate(group, deltas->for_the_rest, values);
	if (!err && deltas->for_shares->pairs && deltas->for_shares != deltas->for_the_rest) {
		shares = values + metric_count;
		err = gputap_group_evaluate(group, deltas->for_shares, shares);
	}
	for (i = 0; i < metric_count && !err; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		totals[(*count)++] = total_of_metric(info, is_share(info) ? shares[i] : values[i],
						     set_state);
	}
	free(values);
	free(metrics);
	return err;
}

/* Keeps the first total of each name. */
static int drop_repeats(struct gputap_total *totals, size_t *count)
{
	struct map names = {};
	size_t kept = 0, i;
	int result = 0;
	void *unused;

	for (i = 0; i < *count && result >= 0; i++) {
		result = map_add(&names, totals[i].name, strlen(totals[i].name), 0, &unused);
		if (result > 0)
			totals[kept++] = totals[i];
	}
	map_free(&names, NULL);
	*count = kept;
	return MIN(result, 0);
}

static int evaluate_set(struct gputap_group *const *groups, size_t group_count,
			const struct set_deltas *deltas, bool lost, struct gputap_total *totals,
			size_t *count)
{
	enum gputap_total_state state;
	size_t i;
	int err = 0;

	if (!groups || !group_count || !groups[0] || !deltas->for_shares || !totals || !count)
		return gputap_fail_null();
	if (!gputap_group_oa_info(groups[0]))
		return gputap_fail(-EINVAL, "only a group of OA metrics has deltas");

	state = oa_set_state(groups[0], deltas->for_shares, lost);
	*count = 0;
	for (i = 0; i < group_count && !err; i++)
		err = evaluate_group(groups[i], deltas, state, totals, count);
	if (!err && group_count > 1)
		err = drop_repeats(totals, count);
	return err ?: (int)state;
}

int gputap_total_from_oa(struct gputap_group *const *groups, size_t group_count,
			 const struct gputap_oa_deltas *deltas, int lost,
			 struct gputap_total *totals, size_t *count)
{
	return evaluate_set(groups, group_count, &(struct set_deltas){ deltas, deltas }, lost,
			    totals, count);
}

int gputap_total_from_set(const struct gputap_profile_totals *set, struct gputap_total *totals,
			  size_t *count)
{
	struct gputap_oa_deltas of_gpus;

	if (!set)
		return gputap_fail_null();
	of_gpus = set->deltas;
	of_gpus.delta[TIMESTAMP_DELTA] = set->gpu_ticks;
	of_gpus.delta[CLOCK_DELTA] = set->gpu_clocks;
	return evaluate_set(set->groups, set->group_count,
			    &(struct set_deltas){ &set->deltas, &of_gpus },
			    set->counts.lost_records || set->counts.lost_buffers, totals, count);
}

void gputap_total_from_reading(const struct gputap_counter_info *counter,
			       const struct gputap_reading *reading, struct gputap_total *total)
{
	double value;

	*total = (struct gputap_total){ .name = counter->name,
					.unit = counter->unit,
					.type = GPUTAP_VALUE_DOUBLE };
	if (gputap_reading_convert(reading, counter->conversion, counter->scale, &value)) {
		total->state = GPUTAP_TOTAL_NOT_COUNTED;
		return;
	}
	total->value.f64 = value;
	if (!isfinite(value))
		total->state = GPUTAP_TOTAL_NOT_MEASURED;
	if (reading->running_ns < reading->enabled_ns)
		total->running = 100 * (double)reading->running_ns / (double)reading->enabled_ns;

	/* A plain count stays an integer, so that it is exact past the 53 bits of a double. */
	if (counter->conversion == GPUTAP_CONVERT_TOTAL && counter->scale == 1 && value < 0x1p64) {
		total->type = GPUTAP_VALUE_U64;
		total->value.u64 = total->running ? (uint64_t)(value + 0.5) : reading->value;
	}
}
