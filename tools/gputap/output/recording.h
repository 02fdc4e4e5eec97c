/* SPDX-License-Identifier: MIT */
/* The members of a JSON document that say how its data was recorded. */
#ifndef GPUTAP_OUTPUT_RECORDING_H
#define GPUTAP_OUTPUT_RECORDING_H

#include "output/writer.h"

/* Each is 0 or NULL if it is unknown. */
struct recording {
	uint64_t period_cycles;
	uint64_t clock_hz;
	uint64_t duration_ns;
	const char *command_line;
	const char *release;
	bool has_several_periods;
};

/* Call it with each stream. The period stays known only if they agree. */
void recording_add_stream(struct recording *recording, const struct gputap_stream_info *stream);
/* The period is that of the profile's streams of @unit. */
struct recording recording_of(const struct gputap_profile_info *info, enum gputap_unit unit);
void write_recording(struct writer *writer, const struct recording *recording);

#endif /* GPUTAP_OUTPUT_RECORDING_H */
