// SPDX-License-Identifier: MIT
/* From the name of an event to a device's group or counters. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "record/source-handle.h"

#define COMMON_SET "ComputeBasic"

static int find_set(struct source_handle *handle, const char *name)
{
	return gputap_source_find_group(handle->source, name, GPUTAP_SAMPLING_TIME, &handle->group);
}

/* Returns 1, which ends the walk, once it has the set. */
static int take_running_set(const struct gputap_running_stream *running, void *handle)
{
	return running->stream->unit == GPUTAP_UNIT_OA && !find_set(handle, running->set);
}

static int take_running_main_set(const struct gputap_running_stream *running, void *handle)
{
	return running->stream->layout != GPUTAP_OA_MPEC8U32_B8_C8 &&
	       take_running_set(running, handle);
}

/*
 * For a bare "oa". A set that runs on the main unit comes first, as that can run no other beside it.
 * After a gap, the set that ran before comes next. A media set does only where none can be started.
 */
static int find_any_set(struct source_handle *handle)
{
	const char *fault = "the folder of metrics has no set that this GPU can run";
	uint32_t count = 1;
	int err;

	if (gputap_device_walk_streams(handle->device, take_running_main_set, handle) > 0)
		return 0;
	if (handle->joins_only &&
	    gputap_device_walk_streams(handle->device, take_running_set, handle) > 0)
		return 0;
	if (!find_set(handle, *handle->first_set ? handle->first_set : COMMON_SET))
		return 0;
	err = gputap_source_groups(handle->source, &count, &handle->group);
	if (err || count)
		return err;

	count = 1;
	gputap_source_faults(handle->source, &count, &fault);
	return gputap_fail(-ENOENT, "%s", fault);
}

/* Replaces the handle's group, a whole set, by a group of the metrics that the event names. */
static int pick_metrics(struct source_handle *handle, const struct record_event *event)
{
	struct gputap_group *set = handle->group;
	struct gputap_metric *metric;
	size_t i;
	int err;

	err = gputap_source_create_group(handle->source, event->set, GPUTAP_SAMPLING_TIME,
					 &handle->group);
	if (err)
		return err;
	for (i = 0; i < event->given.metric_count; i++) {
		err = gputap_group_find_metric(set, event->given.metrics[i], &metric);
		if (err)
			return err;
		err = gputap_group_add_metric(handle->group, metric);
		if (err)
			return err;
	}
	return gputap_group_close(handle->group);
}

static int find_group(struct source_handle *handle, const struct record_event *event)
{
	const bool stall = event->kind == GPUTAP_SOURCE_STALL;
	int err;

	err = gputap_device_find_source(handle->device,
					stall ? GPUTAP_STALL_SOURCE : GPUTAP_OA_SOURCE,
					&handle->source);
	if (err)
		return err;
	if (stall)
		return find_set(handle, GPUTAP_STALL_GROUP);
	if (!event->set)
		return find_any_set(handle);
	err = find_set(handle, event->set);
	if (err || !event->given.metric_count)
		return err;
	return pick_metrics(handle, event);
}

static bool has_counter(const struct source_handle *handle, const char *name)
{
	const struct gputap_counter_info **info;

	vector_for_each(info, &handle->counter_infos)
		if (!strcmp((*info)->name, name))
			return true;
	return false;
}

/* Two events can name the same counter, which is added once. */
static int add_counter(struct source_handle *handle, const char *name)
{
	const struct gputap_counter_info *info;
	struct open_counter open = {};
	int err;

	err = gputap_counter_create(handle->device, name, &open.counter);
	if (err)
		return err;
	info = gputap_counter_info(open.counter);
	if (has_counter(handle, info->name)) {
		gputap_counter_destroy(open.counter);
		return 0;
	}
	err = vector_push(&handle->counters, &open);
	if (err) {
		gputap_counter_destroy(open.counter);
		return err;
	}
	return vector_append(&handle->counter_infos, &info, 1, sizeof(void *));
}

/* The name of a group stands for all its counters. */
static int add_counters(struct source_handle *handle, const struct record_event *event)
{
	const char *name = event->given.name;
	const bool overview = !strcasecmp(name, GPUTAP_RECORDER_OVERVIEW);
	const char *group = overview ? NULL : name;
	const struct gputap_counter_info **infos;
	uint32_t count = 0, i;
	int err;

	if (record_event_names_pmu(event))
		return add_counter(handle, name);
	err = gputap_device_counters(handle->device, group, &count, NULL);
	if (err)
		return overview ? err : add_counter(handle, name);

	infos = calloc(count, sizeof(void *));
	if (!infos)
		return gputap_fail_memory();
	err = gputap_device_counters(handle->device, group, &count, infos);
	for (i = 0; !err && i < count; i++)
		if (!overview || infos[i]->flags & GPUTAP_COUNTER_DEFAULT)
			err = add_counter(handle, infos[i]->name);
	/* A device that marks none as a default gives its first. */
	if (!err && !vector_count(&handle->counters))
		err = add_counter(handle, infos[0]->name);
	free(infos);
	return err;
}

static int open_device(struct source_handle *handle)
{
	const struct gputap_device_opts opts = { .size = sizeof(opts),
						 .metrics_dir = handle->metrics_dir };

	if (handle->device || !*handle->address.text)
		return 0;
	return gputap_device_open_opts(handle->address.text, &opts, &handle->device);
}

int source_handle_prepare(struct source_handle *handle, const struct record_event *event)
{
	int err = open_device(handle);

	if (err || handle->group)
		return err;
	if (event->kind == GPUTAP_SOURCE_COUNTERS)
		return add_counters(handle, event);

	err = find_group(handle, event);
	if (!err)
		err = gputap_device_activate(handle->device, 1, &handle->group);
	if (err)
		handle->group = NULL;
	return err;
}
