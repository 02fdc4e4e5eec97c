// SPDX-License-Identifier: MIT
/* Sources, groups and metrics, whatever their kind. */
#include <string.h>

#include "base/near.h"
#include "base/util.h"
#include "metric/model.h"

const struct gputap_source_info *gputap_source_info(const struct gputap_source *source)
{
	return &source->info;
}

int source_load(struct gputap_source *source)
{
	int err;

	if (!source->ops->load)
		return 0;
	pthread_mutex_lock(source->lock);
	err = source->ops->load(source);
	pthread_mutex_unlock(source->lock);
	return err;
}

int gputap_source_groups(struct gputap_source *source, uint32_t *count,
			 struct gputap_group **groups)
{
	int wanted, err, i;

	if (!source)
		return gputap_fail_null();

	err = source_load(source);
	if (err)
		return err;
	wanted = list_begin(count, groups, source->group_count);
	for (i = 0; i < wanted; i++)
		groups[i] = source->groups[i];
	return MIN(wanted, 0);
}

int gputap_source_faults(struct gputap_source *source, uint32_t *count, const char **messages)
{
	const char *const *faults = NULL;
	int wanted, err, i;

	if (!source)
		return gputap_fail_null();
	if (!source->ops->faults)
		return list_begin(count, messages, 0);

	err = source_load(source);
	if (err)
		return err;
	wanted = list_begin(count, messages, source->ops->faults(source, &faults));
	for (i = 0; faults && i < wanted; i++)
		messages[i] = faults[i];
	return MIN(wanted, 0);
}

int gputap_source_find_group(struct gputap_source *source, const char *name, uint32_t sampling,
			     struct gputap_group **group)
{
	struct near_names near = { .wanted = name };
	struct gputap_group *found = NULL;
	uint32_t i;
	int err = 0;

	if (!source || !name || !group)
		return gputap_fail_null();
	if (source->info.status)
		return gputap_fail(source->info.status, "%s", source->info.problem);

	if (source->ops->find) {
		pthread_mutex_lock(source->lock);
		err = source->ops->find(source, name, &found);
		pthread_mutex_unlock(source->lock);
	}
	for (i = 0; !err && !found && i < source->group_count; i++) {
		if (!strcmp(source->groups[i]->info.name, name))
			found = source->groups[i];
		near_offer(&near, source->groups[i]->info.name);
	}
	if (err)
		return err;
	if (!found)
		return gputap_fail(-ENOENT, "the %s source has no group '%.*s'%s",
				   source->info.name, NEAR_NAME_BYTES, name,
				   near_advice(&near, "; 'gputap list' shows them"));
	if (!(found->info.sampling & sampling))
		return gputap_fail(-ENOENT, "the group %s lacks that kind of sampling", name);
	*group = found;
	return 0;
}

int gputap_source_create_group(struct gputap_source *source, const char *name, uint32_t sampling,
			       struct gputap_group **group)
{
	int err;

	if (!source || !name || !group)
		return gputap_fail_null();
	if (!source->ops->create)
		return gputap_fail(-EOPNOTSUPP,
				   "the %s source has no user groups; use its predefined one",
				   source->info.name);
	if (source->info.status)
		return gputap_fail(source->info.status, "%s", source->info.problem);

	pthread_mutex_lock(source->lock);
	err = source->ops->create(source, name, sampling, group);
	pthread_mutex_unlock(source->lock);
	return err;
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
		metrics[i] = group->metrics[i];
	return MIN(wanted, 0);
}

int gputap_group_find_metric(struct gputap_group *group, const char *name,
			     struct gputap_metric **metric)
{
	struct near_names near = { .wanted = name };
	uint32_t i;

	if (!group || !name || !metric)
		return gputap_fail_null();

	for (i = 0; i < group->info.metric_count; i++) {
		if (!strcmp(group->metrics[i]->info.name, name)) {
			*metric = group->metrics[i];
			return 0;
		}
	}
	for (i = 0; i < group->info.metric_count; i++)
		near_offer(&near, group->metrics[i]->info.name);
	return gputap_fail(-ENOENT, "%s has no metric '%.*s'%s", group->info.name, NEAR_NAME_BYTES,
			   name, near_advice(&near, "; 'gputap list' shows them"));
}

/* Checks that the group may be changed. On success, it returns with the source's lock held. */
static int lock_for_change(struct gputap_group *group)
{
	if (group->info.predefined)
		return gputap_fail(-EOPNOTSUPP, "the group %s is predefined, and cannot be changed",
				   group->info.name);

	pthread_mutex_lock(group->source->lock);
	if (group_unit(group)->active != group && !group->holds)
		return 0;
	pthread_mutex_unlock(group->source->lock);
	return gputap_fail(-EBUSY,
			   "the group %s is active, or in a slot of queries; take it out first",
			   group->info.name);
}

static int change_group(struct gputap_group *group, enum group_change what,
			struct gputap_metric *metric)
{
	int err = lock_for_change(group);

	if (err)
		return err;
	err = group->source->ops->change(group, what, metric);
	pthread_mutex_unlock(group->source->lock);
	return err;
}

int gputap_group_add_metric(struct gputap_group *group, struct gputap_metric *metric)
{
	if (!group || !metric)
		return gputap_fail_null();
	return change_group(group, GROUP_ADD, metric);
}

int gputap_group_remove_metric(struct gputap_group *group, struct gputap_metric *metric)
{
	if (!group || !metric)
		return gputap_fail_null();
	return change_group(group, GROUP_REMOVE, metric);
}

int gputap_group_close(struct gputap_group *group)
{
	int err;

	if (!group)
		return gputap_fail_null();
	err = lock_for_change(group);
	if (err)
		return err;
	if (group->info.metric_count)
		group->open = false;
	else
		err = gputap_fail(-EAGAIN, "the group %s is empty; add a metric first",
				  group->info.name);
	pthread_mutex_unlock(group->source->lock);
	return err;
}

int gputap_group_destroy(struct gputap_group *group)
{
	int err;

	if (!group)
		return 0;
	err = lock_for_change(group);
	if (err)
		return err;
	pthread_mutex_unlock(group->source->lock);
	group->source->ops->destroy(group);
	return 0;
}

const struct gputap_metric_info *gputap_metric_info(const struct gputap_metric *metric)
{
	return &metric->info;
}

struct gputap_source *gputap_metric_source(const struct gputap_metric *metric)
{
	return metric->source;
}

int walk_chunks(const unsigned char *data, size_t bytes, uint32_t tiles, uint32_t record_bytes,
		int (*fn)(void *context, uint32_t tile, const unsigned char *data, size_t bytes),
		void *context)
{
	struct gputap_chunk_header header;
	size_t at = 0;
	int err;

	if (!tiles)
		return fn(context, 0, data, bytes);

	while (at < bytes) {
		if (bytes - at < sizeof(header))
			return gputap_fail(-EINVAL,
					   "the data ends within the chunk header at byte %zu", at);
		memcpy(&header, data + at, sizeof(header));
		err = gputap_chunk_check(&header, tiles, record_bytes);
		if (err)
			return gputap_fail(err, "at byte %zu: %s", at, gputap_last_error());

		at += sizeof(header);
		if (header.bytes > bytes - at)
			return gputap_fail(-EINVAL,
					   "a chunk of %u bytes at byte %zu overruns the data",
					   header.bytes, at - sizeof(header));
		err = fn(context, header.tile, data + at, header.bytes);
		if (err)
			return err;
		at += header.bytes;
	}
	return 0;
}

int gputap_group_calculate(const struct gputap_group *group,
			   const struct gputap_calculate_opts *opts, const void *data, size_t bytes,
			   size_t *count, union gputap_value *values)
{
	struct gputap_calculate_opts copy;
	int err;

	if (!group || !count || (*count && !values) || (bytes && !data))
		return gputap_fail_null();

	err = gputap_copy_sized(&copy, sizeof(copy), opts, "gputap_calculate_opts");
	if (err)
		return err;
	if (copy.calculation > GPUTAP_CALCULATE_MAX)
		return gputap_fail(-EINVAL, "unknown calculation %u", copy.calculation);
	if (copy.tiles > GPUTAP_MAX_TILES)
		return gputap_fail(-EINVAL, "%u tiles are more than the limit of %d", copy.tiles,
				   GPUTAP_MAX_TILES);
	return group->source->ops->calculate(group, &copy, data, bytes, count, values);
}
