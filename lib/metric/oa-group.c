// SPDX-License-Identifier: MIT
/* Creates and changes OA groups. The caller of a change holds the source's lock. */
#include <stdlib.h>

#include "metric/oa.h"

static void assign_set(struct oa_group *group, struct oa_set *set)
{
	const struct oa_source *oa = to_oa_source(group->group.source);
	const struct gputap_oa_device *device = &oa->caps.device;

	group->set = set;
	group->group.unit = set ? set->config.unit : OA_UNIT_MAIN;
	group->group.info.domain = OA_DOMAIN(group->group.unit);
	group->oa.set = set ? set->name : "";
	group->oa.uuid_text = set ? set->config.uuid : "";
	group->oa.format = set ? set->config.format : oa->platform.format;
	group->oa.timestamp_hz = group->oa.format == GPUTAP_OA_MPEC8U32_B8_C8 ?
					 device->media_timestamp_hz :
					 device->timestamp_hz;
	if (set)
		memcpy(group->oa.uuid, set->uuid, sizeof(set->uuid));
	else
		memset(group->oa.uuid, 0, sizeof(group->oa.uuid));
}

void oa_group_init(struct oa_source *oa, struct oa_group *group, struct oa_set *set)
{
	group->group.source = &oa->source;
	group->group.info = (struct gputap_group_info){
		.size = sizeof(group->group.info),
		.description = "",
		.sampling = OA_SAMPLING,
	};
	group->oa = (struct gputap_oa_info){
		.size = sizeof(group->oa),
		.graphics_version = oa->caps.device.graphics_version,
		.device = &oa->caps.device,
	};
	assign_set(group, set);
}

const struct gputap_oa_info *gputap_group_oa_info(const struct gputap_group *group)
{
	return group && group->source->info.unit == GPUTAP_UNIT_OA ? &to_oa_group(group)->oa : NULL;
}

const struct oa_config *oa_group_config(const struct gputap_group *group)
{
	return &to_oa_group(group)->set->config;
}

int oa_group_create(struct gputap_source *source, const char *name, uint32_t sampling,
		    struct gputap_group **group)
{
	struct oa_source *oa = to_oa_source(source);
	struct oa_group *created;
	const size_t length = strlen(name);

	if (!sampling || sampling & ~OA_SAMPLING)
		return gputap_fail(-EINVAL,
				   "a group is sampled by time, by event or both, not 0x%x",
				   sampling);
	if (!length || length > OA_MAX_NAME_BYTES)
		return gputap_fail(-EINVAL, "a group's name has 1 to %d bytes", OA_MAX_NAME_BYTES);

	created = calloc(1, sizeof(*created) + length + 1);
	if (!created)
		return gputap_fail_memory();
	oa_group_init(oa, created, NULL);
	created->group.info.name = memcpy(created + 1, name, length);
	created->group.info.sampling = sampling;
	created->group.open = true;
	created->next = oa->user_groups;
	oa->user_groups = created;
	*group = &created->group;
	return 0;
}

void oa_group_free(struct oa_group *group)
{
	struct oa_group **link = &to_oa_source(group->group.source)->user_groups;

	while (*link != group)
		link = &(*link)->next;
	*link = group->next;
	vector_free(&group->user_metrics);
	free(group);
}

/*
 * The counter whose set programs the hardware for the group: the first that needs registers, or
 * else simply the first. NULL for an empty group.
 */
static const struct oa_counter *find_deciding_counter(const struct gputap_group *group)
{
	uint32_t i;

	for (i = 0; i < group->info.metric_count; i++)
		if (to_oa_counter(group->metrics[i])->needs_registers)
			return to_oa_counter(group->metrics[i]);
	return group->info.metric_count ? to_oa_counter(group->metrics[0]) : NULL;
}

static int check_same_registers(const struct gputap_group *group, const struct oa_counter *new)
{
	const struct oa_counter *old = find_deciding_counter(group);

	if (!old || (old->set->config.format == new->set->config.format &&
		     old->set->config.unit == new->set->config.unit &&
		     (!old->needs_registers || !new->needs_registers ||
		      !memcmp(old->set->uuid, new->set->uuid, sizeof(old->set->uuid)))))
		return 0;
	return gputap_fail(
		-EINVAL,
		"%s of the set %s and %s of the set %s need different registers; take a group's metrics from one set",
		new->metric.info.name, new->set->name, old->metric.info.name, old->set->name);
}

static int add_metric(struct gputap_group *group, struct gputap_metric *metric)
{
	struct vector *metrics = &to_oa_group(group)->user_metrics;
	int err;

	if (metric->source != group->source)
		return gputap_fail(-EINVAL, "the metric %s is of another source than the group %s",
				   metric->info.name, group->info.name);
	if (group->info.metric_count == OA_MAX_COUNTERS)
		return gputap_fail(-E2BIG, "a group has at most %d metrics", OA_MAX_COUNTERS);
	err = check_same_registers(group, to_oa_counter(metric));
	if (err)
		return err;

	err = vector_push(metrics, &metric);
	group->metrics = vector_items(metrics);
	group->info.metric_count = vector_count(metrics);
	return err;
}

static void remove_metric(struct gputap_group *group, uint32_t index)
{
	group->info.metric_count--;
	memmove(&group->metrics[index], &group->metrics[index + 1],
		(group->info.metric_count - index) * sizeof(struct gputap_metric *));
	vector_truncate(&to_oa_group(group)->user_metrics, group->info.metric_count);
}

int oa_group_change(struct gputap_group *group, enum group_change change,
		    struct gputap_metric *metric)
{
	const struct oa_counter *deciding;
	uint32_t at = 0;
	int err = 0;

	while (at < group->info.metric_count && group->metrics[at] != metric)
		at++;
	if ((change == GROUP_ADD) == (at < group->info.metric_count))
		return 0;

	if (change == GROUP_ADD)
		err = add_metric(group, metric);
	else
		remove_metric(group, at);
	if (err)
		return err;

	deciding = find_deciding_counter(group);
	assign_set(to_oa_group(group), deciding ? deciding->set : NULL);
	group->open = true;
	return 0;
}

void oa_group_destroy(struct gputap_group *group)
{
	struct gputap_source *source = group->source;

	if (to_oa_group(group)->owns_source) {
		oa_source_free(source);
		return;
	}
	pthread_mutex_lock(source->lock);
	oa_group_free(to_oa_group(group));
	pthread_mutex_unlock(source->lock);
}
