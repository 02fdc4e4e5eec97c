// SPDX-License-Identifier: MIT
/* Sources, groups and metrics, whatever their kind. */
#include "core/util.h"
#include "metric/model.h"

const struct gputap_source_info *gputap_source_info(const struct gputap_source *source)
{
	return &source->info;
}

int gputap_source_groups(struct gputap_source *source, uint32_t *count,
			 struct gputap_group **groups)
{
	int wanted, i;

	if (!source)
		return gputap_fail_null();

	wanted = list_begin(count, groups, source->group_count);
	for (i = 0; i < wanted; i++)
		groups[i] = &source->groups[i];
	return MIN(wanted, 0);
}

int gputap_source_create_group(struct gputap_source *source, const char *name,
			       uint32_t sampling __attribute__((unused)),
			       struct gputap_group **group)
{
	if (!source || !name || !group)
		return gputap_fail_null();
	return gputap_fail(-EOPNOTSUPP, "the %s source has no user groups; use its predefined one",
			   source->info.name);
}

const struct gputap_group_info *gputap_group_info(const struct gputap_group *group)
{
	return &group->info;
}

struct gputap_source *gputap_group_source(const struct gputap_group *group)
{
	return group->source;
}

int gputap_group_metrics(struct gputap_group *group, uint32_t *count,
			 struct gputap_metric **metrics)
{
	int wanted, i;

	if (!group)
		return gputap_fail_null();

	wanted = list_begin(count, metrics, group->info.metric_count);
	for (i = 0; i < wanted; i++)
		metrics[i] = &group->metrics[i];
	return MIN(wanted, 0);
}

/* No source offers user groups, so every group is predefined. */
static int refuse_change(const struct gputap_group *group)
{
	return gputap_fail(-EOPNOTSUPP, "the group %s is predefined, and cannot be changed",
			   group->info.name);
}

int gputap_group_add_metric(struct gputap_group *group, struct gputap_metric *metric)
{
	return group && metric ? refuse_change(group) : gputap_fail_null();
}

int gputap_group_remove_metric(struct gputap_group *group, struct gputap_metric *metric)
{
	return group && metric ? refuse_change(group) : gputap_fail_null();
}

int gputap_group_destroy(struct gputap_group *group)
{
	return group ? refuse_change(group) : 0;
}

const struct gputap_metric_info *gputap_metric_info(const struct gputap_metric *metric)
{
	return &metric->info;
}

struct gputap_source *gputap_metric_source(const struct gputap_metric *metric)
{
	return metric->source;
}

int gputap_group_calculate(const struct gputap_group *group,
			   const struct gputap_calculate_opts *opts, const void *data, size_t bytes,
			   size_t *count, union gputap_value *values)
{
	struct gputap_calculate_opts own;
	int err;

	if (!group || !count || (*count && !values) || (bytes && !data))
		return gputap_fail_null();

	err = gputap_copy_sized(&own, sizeof(own), opts, "gputap_calculate_opts");
	if (err)
		return err;
	if (own.calculation > GPUTAP_CALCULATE_MAX)
		return gputap_fail(-EINVAL, "unknown calculation %u", own.calculation);
	if (own.tiles > GPUTAP_MAX_TILES)
		return gputap_fail(-EINVAL, "%u tiles are more than the limit of %d", own.tiles,
				   GPUTAP_MAX_TILES);
	return group->source->ops->calculate(group, &own, data, bytes, count, values);
}
