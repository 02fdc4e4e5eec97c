// SPDX-License-Identifier: MIT
/*
 * A trace for Perfetto, with a counter track for each kernel, stall reason, metric and counter.
 * Perfetto holds a track's value until the next one, so each value that ends must be replaced.
 */
#include <math.h>

#include "output/captions.h"
#include "output/export/encoders.h"
#include "output/export/perfetto-trace.h"
#include "output/writer.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/text.h"

/* The samples of a kernel or of a stall reason. */
struct sample_track {
	uint64_t uuid; /* 0 until it has had samples */
	uint64_t next_bin; /* the one after its latest value */
};

static void add_packet(const struct trace *trace, Perfetto__TracePacket *packet)
{
	Perfetto__Trace part = PERFETTO__TRACE__INIT;

	part.n_packet = 1;
	part.packet = &packet;
	message_file_add(trace->file, &part.base);
}

uint64_t trace_add_track(struct trace *trace, char *name, const char *unit, uint64_t parent)
{
	Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	track.uuid = ++trace->track_count;
	track.has_parent_uuid = parent != 0;
	track.parent_uuid = parent;
	/* A string of protobuf must be UTF-8. */
	track.name = text_escape(name);
	if (unit) {
		counter.unit_name = text_escape(unit);
		track.counter = &counter;
	}
	packet.track_descriptor = &track;
	add_packet(trace, &packet);
	free(counter.unit_name);
	free(track.name);
	free(name);
	return track.uuid;
}

void trace_add_event(const struct trace *trace, uint64_t ns, Perfetto__TrackEvent *event)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	packet.has_timestamp = true;
	packet.timestamp = ns;
	packet.has_trusted_packet_sequence_id = true;
	packet.trusted_packet_sequence_id = 1;
	packet.track_event = event;
	add_packet(trace, &packet);
}

/* @event has only its value set. */
static void add_value(const struct trace *trace, uint64_t track, uint64_t bin,
		      Perfetto__TrackEvent *event)
{
	event->type = PERFETTO__TRACK_EVENT__TYPE__TYPE_COUNTER;
	event->track_uuid = track;
	/* Imported samples have no times, but their one bin must still end after it begins. */
	trace_add_event(trace, bin * (trace->info->bin_ns ?: 1), event);
}

static void add_count(const struct trace *trace, uint64_t track, uint64_t bin, uint64_t count)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.has_counter_value = true;
	event.counter_value = (int64_t)count;
	add_value(trace, track, bin, &event);
}

static void add_real(const struct trace *trace, uint64_t track, uint64_t bin, double value)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.has_double_counter_value = true;
	event.double_counter_value = value;
	add_value(trace, track, bin, &event);
}

static void add_instant(const struct trace *trace, uint64_t track, uint64_t ns, const char *text)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_INSTANT;
	event.track_uuid = track;
	event.name = text_escape(text);
	trace_add_event(trace, ns, &event);
	free(event.name);
}

static void add_annotations(struct trace *trace)
{
	char *name = xasprintf("phases and loss (gputap export version %d)", OUTPUT_VERSION);
	const uint64_t track = trace_add_track(trace, name, NULL, 0);
	const struct gputap_annotation *annotation;
	size_t i;

	for (i = 0; (annotation = gputap_profile_annotation(trace->profile, i)); i++) {
		char *caption = annotation_caption(annotation);

		add_instant(trace, track, annotation->from_ns, *caption ? caption : "end of phase");
		free(caption);
	}
}

static void add_notes(struct trace *trace)
{
	struct vector notes = attribution_notes(trace->profile);
	const uint64_t track = vector_count(&notes) ?
				       trace_add_track(trace, xstrdup("notes"), NULL, 0) :
				       0;
	char *const *note;

	vector_for_each(note, &notes)
		add_instant(trace, track, 0, *note);
	vector_free_each(&notes);
}

static void end_samples(const struct trace *trace, const struct sample_track *track)
{
	if (track->uuid)
		add_count(trace, track->uuid, track->next_bin, 0);
}

/* Bins must come in rising order. A new track is called "@kind @name". */
static void add_samples(struct trace *trace, struct sample_track *track, const char *kind,
			const char *name, uint64_t bin, uint64_t samples)
{
	if (!samples)
		return;
	if (track->next_bin < bin)
		end_samples(trace, track);
	if (!track->uuid)
		track->uuid = trace_add_track(trace, xasprintf("%s %s", kind, name), "samples", 0);
	add_count(trace, track->uuid, bin, samples);
	track->next_bin = bin + 1;
}

static void add_kernels(struct trace *trace)
{
	const size_t count = trace->info->node_count;
	struct sample_track *tracks = xalloc(calloc(count + 1, sizeof(*tracks)));
	const struct gputap_cell *cell;
	size_t i;

	for (i = 0; (cell = gputap_profile_cell(trace->profile, i)); i++) {
		struct sample_track *track = &tracks[cell->node];
		const struct gputap_node *node = gputap_profile_node(trace->profile, cell->node);
		char *name = track->uuid ? NULL : node_caption(node);

		add_samples(trace, track, "kernel", name, cell->bin, cell->samples);
		free(name);
	}
	for (i = 0; i < count; i++)
		end_samples(trace, &tracks[i]);
	free(tracks);
}

static void add_stall_reason(struct trace *trace, enum gputap_stall stall)
{
	struct sample_track track = {};
	const struct gputap_cell *sum;
	size_t bin;

	for (bin = 0; (sum = gputap_profile_bin(trace->profile, bin)); bin++)
		add_samples(trace, &track, "stall", gputap_stall_name(stall), bin,
			    sum->counts[stall]);
	end_samples(trace, &track);
}

static void add_series(void *context, const struct gputap_series *series)
{
	const char *state = series->state == GPUTAP_TOTAL_IDLE ? " (idle)" : "";
	char *place = series_place(series);
	char *name = xasprintf("%s on %s%s", series->name, place, state);
	struct trace *trace = context;
	const uint64_t track = trace_add_track(trace, name, series->unit, 0);
	size_t bin;

	/* Of a run of bins with no value, the first is written, as NaN, to end the value before it. */
	for (bin = 0; bin < trace->info->bin_count; bin++)
		if (!isnan(series->values[bin]) || (bin && !isnan(series->values[bin - 1])))
			add_real(trace, track, bin, series->values[bin]);
	if (bin && !isnan(series->values[bin - 1]))
		add_real(trace, track, bin, NAN);
	free(place);
}

void encode_perfetto(struct gputap_profile *profile, struct message_file *file)
{
	struct trace trace = { .file = file,
			       .profile = profile,
			       .info = gputap_profile_info(profile) };
	unsigned int stall;

	add_annotations(&trace);
	add_notes(&trace);
	trace_add_launches(&trace);
	add_kernels(&trace);
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
		add_stall_reason(&trace, stall);
	xalloc_check(gputap_profile_series(profile, add_series, &trace));
}
