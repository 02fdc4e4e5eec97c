// SPDX-License-Identifier: MIT
/*
 * A slice for each timed launch, on a track for its queue, below one for its process. Perfetto takes
 * slices that overlap on one track for nested calls, so such a queue gets further tracks.
 */
#include <inttypes.h>

#include "base/map.h"
#include "output/export/perfetto-trace.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/text.h"

/* More than a GPU runs at once. */
#define MAX_LANES 64

struct lane {
	uint64_t track; /* 0 until it is needed */
	uint64_t busy_until_ns;
};

struct queue_key {
	const struct gputap_process *process;
	uint64_t number;
};

struct queue {
	uint64_t process_track;
	struct lane lanes[MAX_LANES];
};

static char *process_name(const struct gputap_profile_launch *launch)
{
	const struct gputap_process *process = launch->process;
	char *caption = process ? process_caption(process->command, process->pid) :
				  xstrdup(GPUTAP_UNKNOWN_NAME);
	char *name = xasprintf("%s%s%s", caption, *launch->host ? " on " : "", launch->host);

	free(caption);
	return name;
}

static uint64_t find_process_track(struct trace *trace, struct map *processes,
				   const struct gputap_profile_launch *launch)
{
	uint64_t *track;

	if (xalloc_check(
		    map_add(processes, &launch->process, sizeof(void *), sizeof(*track), &track)))
		*track = trace_add_track(trace, process_name(launch), NULL, 0);
	return *track;
}

/* The trace begins with the first capture, so it has only the rest of a launch that was running then. */
static uint64_t trace_time(int64_t ns)
{
	return ns < 0 ? 0 : (uint64_t)ns;
}

/* Launches come in order of their start. */
static uint64_t find_track(struct trace *trace, struct queue *queue,
			   const struct gputap_profile_launch *launch)
{
	struct lane *lane = queue->lanes;

	while (lane->busy_until_ns > trace_time(launch->from_ns) &&
	       lane < &queue->lanes[MAX_LANES - 1])
		lane++;
	if (!lane->track)
		lane->track = trace_add_track(trace,
					      xasprintf("queue %" PRIu32 "%s%s", launch->queue,
							*launch->device ? " of " : "",
							launch->device),
					      NULL, queue->process_track);
	lane->busy_until_ns = trace_time(launch->to_ns);
	return lane->track;
}

static void add_slice(const struct trace *trace, uint64_t track,
		      const struct gputap_profile_launch *launch)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_BEGIN;
	event.track_uuid = track;
	event.name = text_escape(launch->name);
	trace_add_event(trace, trace_time(launch->from_ns), &event);
	free(event.name);
	event.name = NULL;
	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_END;
	trace_add_event(trace, trace_time(launch->to_ns), &event);
}

void trace_add_launches(struct trace *trace)
{
	const struct gputap_profile_launch *launch;
	struct map processes = {}, queues = {};
	struct queue *queue;
	size_t i;

	for (i = 0; (launch = gputap_profile_launch(trace->profile, i)); i++) {
		const struct queue_key key = { launch->process, launch->queue };

		if (xalloc_check(map_add(&queues, &key, sizeof(key), sizeof(*queue), &queue)))
			queue->process_track = find_process_track(trace, &processes, launch);
		add_slice(trace, find_track(trace, queue, launch), launch);
	}
	map_free(&queues, NULL);
	map_free(&processes, NULL);
}
