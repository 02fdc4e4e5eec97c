/* SPDX-License-Identifier: MIT */
/* What the files for Perfetto share. */
#ifndef GPUTAP_OUTPUT_EXPORT_PERFETTO_TRACE_H
#define GPUTAP_OUTPUT_EXPORT_PERFETTO_TRACE_H

#include <gputap-capture.h>
#include <perfetto.pb-c.h>

#include "output/export/message-file.h"

struct trace {
	struct message_file *file;
	struct gputap_profile *profile;
	const struct gputap_profile_info *info;
	uint64_t track_count;
};

/*
 * Takes over @name, and returns the track's UUID. With a @unit of NULL, it is a track of events.
 * @parent is the track below which it is shown, or 0.
 */
uint64_t trace_add_track(struct trace *trace, char *name, const char *unit, uint64_t parent);
void trace_add_event(const struct trace *trace, uint64_t ns, Perfetto__TrackEvent *event);

/* perfetto-launches.c */
void trace_add_launches(struct trace *trace);

#endif /* GPUTAP_OUTPUT_EXPORT_PERFETTO_TRACE_H */
