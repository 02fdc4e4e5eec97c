/* SPDX-License-Identifier: MIT */
/* What the command tells the user about GPUs and a recorder's sources. */
#ifndef GPUTAP_SOURCE_MESSAGES_H
#define GPUTAP_SOURCE_MESSAGES_H

#include <gputap-capture.h>

#include "util/live/options.h"

#define DIRECT_MODE_LIMITS                                                                    \
	"direct mode has one reader, loses records when that pauses, and can crash Linux if " \
	"the GPU's driver is unbound meanwhile"

/*
 * Says how an open stream samples, and where that is not what the options ask for. @activity is
 * such as "recording", or NULL to say nothing of a stream that began as asked.
 */
void announce_stream(const struct gputap_recorder_source *source,
		     const struct frontend_options *options, const char *activity);
/* Says whose work the counters of @source leave out, if any. */
void announce_counters(const struct gputap_recorder_source *source);
void print_recorder_progress(const struct gputap_recorder *recorder, uint64_t elapsed_ns);
/* At the end: warns of loss, and explains each stream that gave nothing. */
void warn_about_sources(const struct gputap_recorder *recorder, const char *metrics_dir);

/* The counts of records and loss, summed over the sources. */
struct gputap_profile_counts sum_source_counts(const struct gputap_recorder *recorder);
/* Whether no source before the one at @index is of the same GPU. */
bool source_is_first_of_gpu(const struct gputap_recorder *recorder, size_t index);

const char *mode_name(enum gputap_mode mode);
/* Prints a line that names a GPU, on standard output. */
void print_device_heading(const struct gputap_device_info *info);

#endif /* GPUTAP_SOURCE_MESSAGES_H */
