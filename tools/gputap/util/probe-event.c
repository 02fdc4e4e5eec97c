// SPDX-License-Identifier: MIT
/* From the name of an event to the library's group or counters. */
#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/probe.h"

#define USUAL_SET "ComputeBasic"

static int take_running_set(const struct gputap_running_stream *running, void *context)
{
	struct probe *probe = context;

	return running->stream->unit == GPUTAP_UNIT_OA &&
	       !gputap_source_find_group(probe->source, running->set, GPUTAP_SAMPLING_TIME,
					 &probe->group);
}

/* Only the set that runs can be joined. */
static int find_any_set(struct probe *probe)
{
	const char *fault = "the folder of metrics has no set that this GPU can run";
	uint32_t count = 1;
	int err;

	if (gputap_device_walk_streams(probe->device, take_running_set, probe) > 0)
		return 0;
	if (!gputap_source_find_group(probe->source, USUAL_SET, GPUTAP_SAMPLING_TIME,
				      &probe->group))
		return 0;
	err = gputap_source_groups(probe->source, &count, &probe->group);
	if (err || count)
		return probe_check(probe, err);

	count = 1;
	gputap_source_faults(probe->source, &count, &fault);
	probe_set_problem(probe, fault);
	return -ENOENT;
}

static int pick_metrics(struct probe *probe, const struct event *event)
{
	struct gputap_group *set = probe->group;
	struct gputap_metric *metric;
	size_t i;
	int err;

	err = gputap_source_create_group(probe->source, event->set, GPUTAP_SAMPLING_TIME,
					 &probe->group);
	for (i = 0; !err && i < event->metric_count; i++)
		err = gputap_group_find_metric(set, event->metrics[i], &metric) ?:
			      gputap_group_add_metric(probe->group, metric);
	return err ?: gputap_group_close(probe->group);
}

static int find_group(struct probe *probe, const struct event *event)
{
	const bool stall = event->kind == EVENT_STALL;
	int err;

	err = gputap_device_find_source(probe->device,
					stall ? GPUTAP_STALL_SOURCE : GPUTAP_OA_SOURCE,
					&probe->source);
	if (!err && !stall && !event->set)
		return find_any_set(probe);
	if (!err)
		err = gputap_source_find_group(probe->source,
					       stall ? GPUTAP_STALL_GROUP : event->set,
					       GPUTAP_SAMPLING_TIME, &probe->group);
	if (!err && event->metric_count)
		err = pick_metrics(probe, event);
	return probe_check(probe, err);
}

static int add_counter(struct probe *probe, const char *name)
{
	struct gputap_counter *counter;
	int err = gputap_counter_create(probe->device, name, &counter);
	size_t i;

	for (i = 0; !err && i < probe->meter_count; i++) {
		if (!strcmp(gputap_counter_info(probe->meters[i].counter)->name,
			    gputap_counter_info(counter)->name)) {
			gputap_counter_destroy(counter);
			return 0;
		}
	}
	if (err)
		return err;
	probe->meters = xalloc(reallocarray(probe->meters, i + 1, sizeof(*probe->meters)));
	probe->meters[probe->meter_count++] = (struct meter){ .counter = counter };
	return 0;
}

/* The name of a group stands for its counters. */
static int add_counters(struct probe *probe, const struct event *event)
{
	const bool overview = !strcasecmp(event->name, EVENT_OVERVIEW);
	const struct gputap_counter_info **infos;
	const char *group = overview ? NULL : event->name;
	uint32_t count = 0, i;
	int err;

	if (event_names_pmu(event))
		return add_counter(probe, event->name);
	err = gputap_device_counters(probe->device, group, &count, NULL);
	if (err)
		return overview ? err : add_counter(probe, event->name);

	infos = xalloc(calloc(count, sizeof(void *)));
	err = gputap_device_counters(probe->device, group, &count, infos);
	for (i = 0; !err && i < count; i++)
		if (!overview || infos[i]->flags & GPUTAP_COUNTER_DEFAULT)
			err = add_counter(probe, infos[i]->name);
	if (!err && !probe->meter_count)
		err = add_counter(probe, infos[0]->name);
	free(infos);
	return err;
}

int probe_prepare(struct probe *probe, const struct event *event)
{
	int err = *probe->address.text ? probe_open_device(probe) : 0;

	if (err || probe->group)
		return err;
	if (event->kind == EVENT_COUNTER)
		return probe_check(probe, add_counters(probe, event));

	err = find_group(probe, event) ?:
		      probe_check(probe, gputap_device_activate(probe->device, 1, &probe->group));
	if (err)
		probe->group = NULL;
	return err;
}
