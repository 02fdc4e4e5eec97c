// SPDX-License-Identifier: MIT
/* Gives a unit of a source to one user at a time: a streamer, or a set of queries. */
#include "metric/model.h"

static int fail_claimed(const struct gputap_source *source)
{
	return gputap_fail(
		-EBUSY,
		"this device handle has a streamer or queries on that unit of its %s source already; close that, or open the device again",
		source->info.name);
}

int group_claim(struct gputap_device *device, struct gputap_group *group)
{
	struct gputap_source *source = group->source;
	int err = 0;

	pthread_mutex_lock(&device->lock);
	if (source->device != device || group_unit(group)->active != group)
		err = gputap_fail(
			-EAGAIN,
			"the group %s is not active on this device; call gputap_device_activate() first",
			group->info.name);
	else if (group_unit(group)->claimed)
		err = fail_claimed(source);
	else if (!(group->info.sampling & GPUTAP_SAMPLING_TIME))
		err = gputap_fail(-EINVAL, "the group %s cannot be sampled by time",
				  group->info.name);
	else
		group_unit(group)->claimed = true;
	pthread_mutex_unlock(&device->lock);
	return err;
}

int source_claim(struct gputap_source *source, struct gputap_group **was_active)
{
	struct source_unit *unit = &source->units[OA_UNIT_MAIN];
	int err = 0;

	pthread_mutex_lock(source->lock);
	if (unit->claimed) {
		err = fail_claimed(source);
	} else {
		unit->claimed = true;
		*was_active = unit->active;
		if (unit->active)
			unit->active->holds++;
	}
	pthread_mutex_unlock(source->lock);
	return err;
}

void source_set_active(struct gputap_source *source, struct gputap_group *group)
{
	pthread_mutex_lock(source->lock);
	source->units[OA_UNIT_MAIN].active = group;
	pthread_mutex_unlock(source->lock);
}

void source_unclaim(struct gputap_source *source, struct gputap_group *was_active)
{
	struct source_unit *unit = &source->units[OA_UNIT_MAIN];

	pthread_mutex_lock(source->lock);
	unit->claimed = false;
	unit->active = was_active;
	if (was_active)
		was_active->holds--;
	pthread_mutex_unlock(source->lock);
}

void group_unclaim(struct gputap_group *group)
{
	pthread_mutex_lock(group->source->lock);
	group_unit(group)->claimed = false;
	pthread_mutex_unlock(group->source->lock);
}

int group_check_closed(const struct gputap_group *group)
{
	if (!group->open)
		return 0;
	return gputap_fail(-EAGAIN, "the group %s has changed; call gputap_group_close() first",
			   group->info.name);
}

int group_hold(struct gputap_group *group)
{
	int err;

	pthread_mutex_lock(group->source->lock);
	err = group_check_closed(group);
	group->holds += !err;
	pthread_mutex_unlock(group->source->lock);
	return err;
}

void group_release(struct gputap_group *group)
{
	pthread_mutex_lock(group->source->lock);
	group->holds--;
	pthread_mutex_unlock(group->source->lock);
}
