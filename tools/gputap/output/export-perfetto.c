// SPDX-License-Identifier: MIT
/* A trace for Perfetto: a counter for each kernel, stall reason, metric and counter. */
#include <math.h>

#include "output/export-profile.h"
#include "output/format-text.h"
#include "util/alloc.h"

/* The fields of perfetto_trace.proto. */
enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_TRACK = 60
};
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_COUNTER = 8
};
enum {
	COUNTER_UNIT = 6
};
enum {
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_COUNT = 30,
	EVENT_REAL = 44
};
enum {
	TYPE_INSTANT = 3,
	TYPE_COUNTER = 4
};

struct trace {
	struct message *out;
	const struct timeline *timeline;
	uint64_t tracks;
};

/* Takes over @name. With no unit, it is a track of instants. */
static uint64_t add_track(struct trace *t, char *name, const char *unit)
{
	struct message packet = {}, track = {}, counter = {};

	put_number(&track, TRACK_UUID, ++t->tracks);
	put_text(&track, TRACK_NAME, name);
	if (unit) {
		put_text(&counter, COUNTER_UNIT, unit);
		put_message(&track, TRACK_COUNTER, &counter);
	}
	put_message(&packet, PACKET_TRACK, &track);
	put_message(t->out, TRACE_PACKET, &packet);
	free(name);
	return t->tracks;
}

static void add_event(struct trace *t, uint64_t track, uint64_t ns, unsigned int type,
		      struct message *event)
{
	struct message packet = {};

	put_number(event, EVENT_TYPE, type);
	put_number(event, EVENT_TRACK, track);
	put_number(&packet, PACKET_TIME, ns);
	put_number(&packet, PACKET_SEQUENCE, 1);
	put_message(&packet, PACKET_EVENT, event);
	put_message(t->out, TRACE_PACKET, &packet);
}

static void add_count(struct trace *t, uint64_t track, uint64_t bin, uint64_t count)
{
	struct message event = {};

	put_number(&event, EVENT_COUNT, count);
	add_event(t, track, bin * (t->timeline->bin_ns ?: 1), TYPE_COUNTER, &event);
}

/* A counter keeps its value until the next, so one that had samples gets a 0 when it has none. */
static void add_stalls(struct trace *t)
{
	const struct timeline *timeline = t->timeline;
	const struct cell *cell = timeline->cells, *end = cell + timeline->cell_count;
	const size_t kernels = timeline->stacks.count, total = kernels + GPUTAP_STALL_COUNTS;
	struct {
		uint64_t track, now, before;
	} *counters = xalloc(calloc(total, sizeof(*counters)));
	size_t bin, i;

	for (bin = 0; bin <= timeline->bins; bin++) {
		for (; cell < end && cell->bin == bin; cell++) {
			for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
				counters[cell->node].now += cell->counts[i];
				counters[kernels + i].now += cell->counts[i];
			}
		}
		for (i = 0; i < total; i++) {
			if (counters[i].now && !counters[i].track)
				counters[i].track = add_track(
					t,
					i < kernels ? xasprintf("kernel %s",
								timeline->stacks.nodes[i]->text) :
						      xasprintf("stall %s",
								gputap_stall_name(i - kernels)),
					"samples");
			if (counters[i].now || counters[i].before)
				add_count(t, counters[i].track, bin, counters[i].now);
			counters[i].before = counters[i].now;
			counters[i].now = 0;
		}
	}
	free(counters);
}

static void add_series(void *trace, const struct series *series)
{
	struct trace *t = trace;
	const uint64_t track = add_track(t, xasprintf("%s on %s", series->name, series->place),
					 series->unit);
	struct message event = {};
	size_t bin;

	for (bin = 0; bin < t->timeline->bins; bin++) {
		if (!isfinite(series->values[bin]))
			continue;
		put_real(&event, EVENT_REAL, series->values[bin]);
		add_event(t, track, bin * t->timeline->bin_ns, TYPE_COUNTER, &event);
	}
}

void encode_perfetto(struct message *out, const struct timeline *timeline)
{
	struct trace t = { .out = out, .timeline = timeline };
	const uint64_t track = add_track(
		&t, xasprintf("phases and loss (gputap export version %d)", REPORT_VERSION), NULL);
	struct message event = {};
	size_t i;

	for (i = 0; i < timeline->incident_count; i++) {
		put_text(&event, EVENT_NAME,
			 *timeline->incidents[i].text ? timeline->incidents[i].text :
							"end of phase");
		add_event(&t, track, timeline->incidents[i].from_ns, TYPE_INSTANT, &event);
	}
	add_stalls(&t);
	timeline_walk_series(timeline, add_series, &t);
}
