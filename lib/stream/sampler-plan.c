// SPDX-License-Identifier: MIT
/* Chooses the tiles that a streamer samples, and the sampling period. */
#include "stream/sampler-plan.h"

#include "base/util.h"

#define DEFAULT_OA_PERIOD_NS NSEC_PER_MSEC

uint64_t nearest_period(const struct gputap_source *source, long double cycles)
{
	const uint64_t *periods = source->info.period_cycles;
	uint32_t i = source->info.period_count - 1;

	while (i && 2 * cycles < periods[i - 1] + periods[i])
		i--;
	return periods[i];
}

static int choose_period(const struct gputap_source *source,
			 const struct gputap_streamer_opts *opts, struct sampler *sampler)
{
	uint64_t ns = opts->period_ns, cycles = opts->period_cycles;
	long double wanted_cycles;

	if (ns && cycles)
		return gputap_fail(-EINVAL, "give the period as a time or in cycles, not both");
	if (ns && !sampler->clock_hz)
		return gputap_fail(
			-EINVAL,
			"the driver does not tell this GPU's frequency, so give the period in cycles");
	if (!ns && !cycles && sampler->unit == GPUTAP_UNIT_OA)
		ns = DEFAULT_OA_PERIOD_NS;

	if (ns)
		wanted_cycles = (long double)ns * sampler->clock_hz / NSEC_PER_SEC;
	else if (cycles)
		wanted_cycles = cycles;
	else
		wanted_cycles = UINT64_MAX; /* the longest period */
	sampler->period_cycles = nearest_period(source, wanted_cycles);
	return 0;
}

static void list_stall_samplers(const struct gputap_source *source, struct sampler_plan *plan)
{
	const struct stall_caps *caps = &source->device->stall.caps;
	uint32_t i;

	for (i = 0; i < caps->tile_count; i++)
		plan->samplers[plan->count++] = stall_sampler(caps, &caps->tiles[i]);
}

/* This finds at least one, since a metric set is offered only if some tile has a unit for it. */
static void list_oa_samplers(struct gputap_group *group, struct sampler_plan *plan)
{
	const struct oa_config *config = oa_group_config(group);
	const struct oa_caps *caps = oa_source_caps(group->source);
	uint32_t i;

	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].kind == config->unit)
			plan->samplers[plan->count++] = oa_sampler(caps, &caps->units[i], config);
}

static int apply_tile_mask(const struct gputap_device *device, uint32_t mask,
			   struct sampler_plan *plan)
{
	uint32_t tiles = 0, kept = 0, i;

	for (i = 0; i < plan->count; i++) {
		tiles |= 1u << plan->samplers[i].tile;
		if (!mask || mask & 1u << plan->samplers[i].tile)
			plan->samplers[kept++] = plan->samplers[i];
	}
	if (mask & ~tiles)
		return gputap_fail(-EINVAL, "%s has the tiles %#x, which the mask %#x exceeds",
				   device->info.address.text, tiles, mask);
	plan->count = kept;
	return 0;
}

int sampler_plan_build(struct gputap_group *group, const struct gputap_streamer_opts *opts,
		       struct sampler_plan *plan)
{
	const struct gputap_source *source = group->source;
	int err = 0;
	uint32_t i;

	plan->count = 0;
	if (source->info.unit == GPUTAP_UNIT_OA)
		list_oa_samplers(group, plan);
	else
		list_stall_samplers(source, plan);

	err = apply_tile_mask(source->device, opts->tile_mask, plan);
	for (i = 0; !err && i < plan->count; i++)
		err = choose_period(source, opts, &plan->samplers[i]);
	return err;
}
