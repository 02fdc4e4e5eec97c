// SPDX-License-Identifier: MIT
#include "base/util.h"
#include "output/recording.h"

void recording_add_stream(struct recording *recording, const struct gputap_stream_info *stream)
{
	if (recording->period_cycles && recording->clock_hz != stream->clock_hz)
		recording->clock_hz = 0;
	else if (!recording->period_cycles)
		recording->clock_hz = stream->clock_hz;
	if (!stream->period_cycles ||
	    (recording->period_cycles && recording->period_cycles != stream->period_cycles))
		recording->has_several_periods = true;
	recording->period_cycles = stream->period_cycles;
}

struct recording recording_of(const struct gputap_profile_info *info, enum gputap_unit unit)
{
	struct recording recording = { .duration_ns = info->duration_ns,
				       .command_line = info->command_line,
				       .release = info->release };
	size_t i;

	for (i = 0; i < info->stream_count; i++)
		if (info->streams[i]->info->unit == unit)
			recording_add_stream(&recording, info->streams[i]->info);
	return recording;
}

void write_recording(struct writer *writer, const struct recording *recording)
{
	const uint64_t cycles = recording->has_several_periods ? 0 : recording->period_cycles;
	const double cycle_ns = recording->clock_hz ? NSEC_PER_SEC / (double)recording->clock_hz :
						      0;
	struct fields fields = {};

	fields_add(&fields, "period_cycles", value_if(cycles, value_count(cycles)));
	fields_add(&fields, "period_ns",
		   value_if(cycles && cycle_ns, value_real((double)cycles * cycle_ns)));
	fields_add(&fields, "duration_ns",
		   value_if(recording->duration_ns, value_count(recording->duration_ns)));
	fields_add(&fields, "command_line", value_text(recording->command_line));
	fields_add(&fields, "release", value_text(recording->release));
	writer_members(writer, &fields);
}
