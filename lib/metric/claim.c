// SPDX-License-Identifier: MIT
/* Gives a source's hardware to one user at a time: a streamer, or a set of queries. */
#include "metric/model.h"

static int fail_claimed(const struct gputap_source *source)
{
	return gputap_fail(
		-EBUSY,
		"this device handle has a streamer or queries on its %s source already; close that, or open the device again",
		source->info.name);
}

int group_claim(struct gputap_device *device, struct gputap_group *group)
{
	struct gputap_source *source = group->source;
	int err = 0;

	pthread_mutex_lock(&device->lock);
	if (source->device != device || source->active != group)
		err = gputap_fail(
			-EAGAIN,
			"the group %s is not active on this device; call gputap_device_activate() first",
			group->info.name);
	else if (source->claimed)
		err = fail_claimed(source);
	else if (!(group->info.sampling & GPUTAP_SAMPLING_TIME))
		err = gputap_fail(-EINVAL, "the group %s cannot be sampled by time",
				  group->info.name);
	else
		source->claimed = true;
	pthread_mutex_unlock(&device->lock);
	return err;
}

int source_claim(struct gputap_source *source, struct gputap_group **was_active)
{
	int err = 0;

	pthread_mutex_lock(source->lock);
	if (source->claimed) {
		err = fail_claimed(source);
	} else {
		source->claimed = true;
		*was_active = source->active;
		if (source->active)
			source->active->holds++;
	}
	pthread_mutex_unlock(source->lock);
	return err;
}

void source_set_active(struct gputap_source *source, struct gputap_group *group)
{
	pthread_mutex_lock(source->lock);
	source->active = group;
	pthread_mutex_unlock(source->lock);
}

void source_unclaim(struct gputap_source *source, struct gputap_group *was_active)
{
	pthread_mutex_lock(source->lock);
	source->claimed = false;
	source->active = was_active;
	if (was_active)
		was_active->holds--;
	pthread_mutex_unlock(source->lock);
}

void group_unclaim(struct gputap_group *group)
{
	pthread_mutex_lock(group->source->lock);
	group->source->claimed = false;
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
